#include "core/datatype/wire.h"

#include "core/base/error.h"

namespace ingot {
namespace {

// A layout is its offset, then one of: its size; kRepeated, a count, a stride and a layout;
// kListed, a count and that many layouts.
constexpr int64_t kRepeated = -1;
constexpr int64_t kListed = -2;

void DescribeLayout(const Layout& layout, std::vector<int64_t>& out) {
  out.push_back(layout.offset);
  if (layout.dense()) return out.push_back(layout.size);
  const Layout::Node& node = *layout.node;
  if (node.parts.empty()) {
    out.insert(out.end(), {kRepeated, layout.size / node.element.size, node.stride});
    return DescribeLayout(node.element, out);
  }
  out.insert(out.end(), {kListed, std::ssize(node.parts) - 1});
  for (size_t i = 0; i + 1 < node.parts.size(); ++i) DescribeLayout(node.PartAt(i), out);
}

class Rebuilder {
 public:
  explicit Rebuilder(std::span<const int64_t> words) : words_(words) {}

  Ref<Datatype> Type(int depth) {
    const TypeBlock block = Block(depth);
    return MakeBlocks({&block, 1});
  }

 private:
  int64_t Next() {
    Require(!words_.empty(), MPI_ERR_TYPE, "a datatype's description is cut short");
    return std::exchange(words_, words_.subspan(1)).front();
  }

  TypeBlock Block(int depth) {
    const int64_t offset = Next();
    const int64_t form = Next();
    if (form >= 0) return {form, offset, &Predefined(MPI_BYTE)};
    const int64_t count = Next();
    Require(form >= kListed && count > 0 && depth < kDeepestType, MPI_ERR_TYPE,
            "a datatype's description is malformed");
    if (form == kRepeated) {
      const int64_t stride = Next();
      made_.push_back(MakeVector(count, 1, stride, *Type(depth + 1)));
    } else {
      std::vector<TypeBlock> parts;
      while (std::ssize(parts) < count) parts.push_back(Block(depth + 1));
      made_.push_back(MakeBlocks(parts));
    }
    return {1, offset, made_.back().get()};
  }

  std::span<const int64_t> words_;
  std::vector<Ref<Datatype>> made_;
};

}  // namespace

std::vector<int64_t> DescribeItems(int64_t count, const Datatype& type) {
  std::vector<int64_t> description;
  DescribeLayout(Layout::Repeat(count, type.extent, type.layout), description);
  return description;
}

Ref<Datatype> RebuildItems(std::span<const int64_t> description) {
  return Rebuilder(description).Type(0);
}

}  // namespace ingot
