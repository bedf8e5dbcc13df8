#include "core/datatype/layout.h"

namespace ingot {

Layout Layout::Repeat(int64_t count, int64_t stride, const Layout& element) {
  if (count == 0 || element.size == 0) return {};
  if (count == 1) return element;
  if (element.dense() && stride == element.size) return {element.offset, count * element.size};
  return {0, count * element.size, std::make_shared<Node>(Node{stride, element})};
}

Layout Layout::Join(const std::vector<Layout>& parts) {
  Node list;
  int64_t size = 0;
  for (const Layout& part : parts) {
    if (part.size == 0) continue;
    Layout* last = list.parts.empty() ? nullptr : &list.parts.back();
    if (last != nullptr && last->dense() && part.dense() &&
        last->offset + last->size == part.offset) {
      last->size += part.size;
    } else {
      list.parts.push_back(part);
      list.starts.push_back(size);
    }
    size += part.size;
  }
  if (list.parts.size() <= 1) return list.parts.empty() ? Layout() : list.parts.front();
  return {0, size, std::make_shared<Node>(std::move(list))};
}

}  // namespace ingot
