// Where a datatype's bytes lie, as a tree that is as flat as the data allows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace ingot {

struct Layout {
  struct Node;

  // `count` copies of `element`, `stride` bytes apart.
  static Layout Repeat(int64_t count, int64_t stride, const Layout& element);
  static Layout Join(const std::vector<Layout>& parts);
  Layout Shifted(int64_t by) const { return {offset + by, size, node}; }

  bool dense() const { return node == nullptr; }

  int64_t offset = 0;
  int64_t size = 0;
  std::shared_ptr<const Node> node;  // Null for one run of bytes.
};

// A repetition if `parts` is empty, else a list.
struct Layout::Node {
  int64_t stride = 0;
  Layout element;
  std::vector<Layout> parts;
  std::vector<int64_t> starts;  // Of each part, in packed bytes.
};

// The walks visit the packed bytes [skip, skip + length) in order. They can start anywhere, so
// packing resumes with no saved state. `visit(place, bytes, count, stride)` gets `count` runs.
template <class Visit>
void Walk(const Layout& layout, int64_t base, int64_t skip, int64_t length, Visit& visit);

template <class Visit>
void WalkRepeated(const Layout& element, int64_t stride, int64_t base, int64_t skip, int64_t length,
                  Visit& visit) {
  if (length == 0) return;
  base += skip / element.size * stride;
  if (const int64_t within = skip % element.size; within != 0) {
    const int64_t head = std::min(length, element.size - within);
    Walk(element, base, within, head, visit);
    length -= head;
    base += stride;
  }
  const int64_t whole = length / element.size;
  if (element.dense()) {
    if (whole != 0) visit(base + element.offset, element.size, whole, stride);
  } else {
    for (int64_t i = 0; i < whole; ++i) Walk(element, base + i * stride, 0, element.size, visit);
  }
  if (const int64_t tail = length % element.size; tail != 0) {
    Walk(element, base + whole * stride, 0, tail, visit);
  }
}

template <class Visit>
void Walk(const Layout& layout, int64_t base, int64_t skip, int64_t length, Visit& visit) {
  base += layout.offset;
  if (layout.dense()) return visit(base + skip, length, 1, 0);
  const Layout::Node& node = *layout.node;
  if (node.parts.empty()) return WalkRepeated(node.element, node.stride, base, skip, length, visit);
  size_t index =
      skip == 0 ? 0 : std::ranges::upper_bound(node.starts, skip) - node.starts.begin() - 1;
  for (skip -= node.starts[index]; length > 0; ++index, skip = 0) {
    const Layout& part = node.parts[index];
    const int64_t bytes = std::min(length, part.size - skip);
    if (part.dense()) {
      visit(base + part.offset + skip, bytes, 1, 0);
    } else {
      Walk(part, base, skip, bytes, visit);
    }
    length -= bytes;
  }
}

}  // namespace ingot
