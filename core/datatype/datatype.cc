#include "core/datatype/datatype.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/base/error.h"

namespace ingot {
namespace {

struct Interval {
  // Adds [start, start + length), and its copies at every shift between `from` and `to`.
  void Cover(int64_t start, int64_t length, int64_t from, int64_t to) {
    const int64_t new_low = CheckedSum(start, std::min(from, to));
    const int64_t new_high = CheckedSum(CheckedSum(start, length), std::max(from, to));
    low = empty ? new_low : std::min(low, new_low);
    high = empty ? new_high : std::max(high, new_high);
    empty = false;
  }

  bool empty = true;
  int64_t low = 0;
  int64_t high = 0;
};

// Gathers the bounds and the signature of a new type from the items that it holds.
class Builder {
 public:
  // `count` items of `type`, whose displacements lie between `from` and `to`.
  void Add(const Datatype& type, int64_t count, int64_t from, int64_t to) {
    if (count == 0) return;
    Nest(type, *made_);
    if (type.resized) explicit_bounds_.Cover(type.lower_bound, type.extent, from, to);
    if (type.size() == 0) return;
    bounds_.Cover(type.lower_bound, type.extent, from, to);
    data_.Cover(type.true_lower_bound, type.true_extent, from, to);
    size_ = CheckedSum(size_, CheckedProduct(count, type.size()));
    Datatype& made = *made_;
    made.elements += count * type.elements;
    made.alignment = std::max(made.alignment, type.alignment);
    made.basic = made.members.empty() || made.basic == type.basic ? type.basic : nullptr;
    if (!made.members.empty() && made.members.back().type.get() == &type) {
      made.members.back().count += count;
    } else {
      made.members.push_back({count, &type});
    }
  }

  Ref<Datatype> Finish(Layout layout, bool padded) {
    Datatype& made = *made_;
    made.layout = std::move(layout);
    made.resized = !explicit_bounds_.empty;
    const Interval& bounds = made.resized ? explicit_bounds_ : bounds_;
    made.lower_bound = bounds.low;
    made.extent = CheckedSum(bounds.high, -bounds.low);
    if (padded && !made.resized)
      made.extent = CheckedSum(made.extent, -made.extent & (made.alignment - 1));
    made.true_lower_bound = data_.low;
    made.true_extent = CheckedSum(data_.high, -data_.low);
    made.gapless = made.layout.dense() && made.extent == made.size();
    return std::move(made_);
  }

 private:
  Ref<Datatype> made_ = Make<Datatype>();
  Interval bounds_;
  Interval explicit_bounds_;
  Interval data_;
  int64_t size_ = 0;  // Only to detect overflow.
};

}  // namespace

void Nest(const Datatype& inner, Datatype& outer) {
  Require(inner.depth < kDeepestType, MPI_ERR_TYPE, "datatypes may be nested at most ",
          kDeepestType, " deep; describe the data with a flatter constructor");
  outer.depth = std::max(outer.depth, inner.depth + 1);
}

Ref<Datatype> MakeBlocks(int64_t count, absl::FunctionRef<TypeBlock(int64_t)> block_at,
                         bool padded) {
  Builder builder;
  // Blocks of one length and type share their layout.
  absl::flat_hash_map<std::pair<int64_t, const Datatype*>, Layout> shapes;
  Layout layout = Layout::Join(count, [&](int64_t i) {
    const auto [items, displacement, type] = block_at(i);
    builder.Add(*type, items, displacement,
                CheckedSum(displacement, CheckedProduct(items - 1, type->extent)));
    if (items <= 1 || type->gapless)
      return Layout::Repeat(items, type->extent, type->layout).Shifted(displacement);
    const auto [shape, is_new] = shapes.try_emplace({items, type});
    if (is_new) shape->second = Layout::Repeat(items, type->extent, type->layout);
    return shape->second.Shifted(displacement);
  });
  return builder.Finish(std::move(layout), padded);
}

Ref<Datatype> MakeVector(int64_t count, int64_t block, int64_t stride_bytes, const Datatype& old) {
  const int64_t across = CheckedProduct(count - 1, stride_bytes);
  const int64_t within = CheckedProduct(block - 1, old.extent);
  Builder builder;
  builder.Add(old, CheckedProduct(count, block),
              CheckedSum(std::min<int64_t>(across, 0), std::min<int64_t>(within, 0)),
              CheckedSum(std::max<int64_t>(across, 0), std::max<int64_t>(within, 0)));
  if (count == 0) return builder.Finish({}, false);
  return builder.Finish(
      Layout::Repeat(count, stride_bytes, Layout::Repeat(block, old.extent, old.layout)), false);
}

Ref<Datatype> MakeResized(const Datatype& old, int64_t lower_bound, int64_t extent) {
  Ref<Datatype> made = MakeContiguous(1, old);
  made->resized = true;
  made->lower_bound = lower_bound;
  made->extent = extent;
  made->gapless = made->layout.dense() && extent == made->size();
  return made;
}

std::optional<int64_t> Datatype::ElementsIn(int64_t bytes) const {
  if (size() == 0) return 0;
  int64_t count = bytes / size() * elements;
  bytes %= size();
  for (const auto& [repeats, type] : members) {
    const int64_t here = std::min(bytes, repeats * type->size());
    const auto inside = type->ElementsIn(here);
    if (!inside) return std::nullopt;
    count += *inside;
    bytes -= here;
    if (bytes == 0) break;
  }
  return bytes == 0 ? std::optional(count) : std::nullopt;
}

int64_t Datatype::BytesOfElements(int64_t count) const {
  if (elements == 0) return 0;
  int64_t bytes = CheckedProduct(count / elements, size());
  count %= elements;
  for (const auto& [repeats, type] : members) {
    if (count == 0) break;
    const int64_t here = std::min(count, repeats * type->elements);
    bytes += type->BytesOfElements(here);
    count -= here;
  }
  return bytes;
}

}  // namespace ingot
