#include "core/datatype/layout.h"

namespace ingot {

Layout Layout::Repeat(int64_t count, int64_t stride, const Layout& element) {
  if (count == 0 || element.size == 0) return {};
  if (count == 1) return element;
  if (element.dense() && stride == element.size) return {element.offset, count * element.size};
  return {0, count * element.size, std::make_shared<Node>(Node{stride, element})};
}

Layout Layout::Join(int64_t count, absl::FunctionRef<Layout(int64_t)> part_at) {
  Node list;
  list.parts.reserve(count + 1);
  int64_t size = 0;
  std::optional<int64_t> run_end;  // If the last part is dense.
  for (int64_t i = 0; i < count; ++i) {
    Layout part = part_at(i);
    if (part.size == 0) continue;
    if (!part.dense() || run_end != part.offset) list.parts.push_back({part.offset, size});
    size += part.size;
    run_end = part.dense() ? std::optional(part.offset + part.size) : std::nullopt;
    if (part.dense()) continue;
    list.nested.reserve(count);
    list.nested.resize(list.parts.size());
    list.nested.back() = std::move(part.node);
  }
  list.parts.push_back({0, size});
  if (list.parts.size() <= 2) return size == 0 ? Layout() : list.PartAt(0);
  if (2 * list.parts.size() < list.parts.capacity()) {
    list.parts.shrink_to_fit();
    list.nested.shrink_to_fit();
  }
  return {0, size, std::make_shared<Node>(std::move(list))};
}

}  // namespace ingot
