// Where a datatype's bytes lie, as a tree that is as flat as the data allows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"

namespace ingot {

struct Layout {
  struct Node;

  // `count` copies of `element`, `stride` bytes apart.
  static Layout Repeat(int64_t count, int64_t stride, const Layout& element);
  static Layout Join(int64_t count, absl::FunctionRef<Layout(int64_t)> part_at);
  Layout Shifted(int64_t by) const { return {offset + by, size, node}; }

  bool dense() const { return node == nullptr; }

  int64_t offset = 0;
  int64_t size = 0;
  std::shared_ptr<const Node> node;  // Null for one run of bytes.
};

// A repetition if `parts` is empty, else a list.
struct Layout::Node {
  // A list may have millions of these.
  struct Part {
    int64_t offset;
    int64_t start;  // In packed bytes.
  };

  int64_t SizeAt(size_t i) const { return parts[i + 1].start - parts[i].start; }
  const Node* NodeAt(size_t i) const { return i < nested.size() ? nested[i].get() : nullptr; }
  Layout PartAt(size_t i) const {
    return {parts[i].offset, SizeAt(i), i < nested.size() ? nested[i] : nullptr};
  }

  int64_t stride = 0;
  Layout element;
  std::vector<Part> parts;                          // With one more, which starts at the end.
  std::vector<std::shared_ptr<const Node>> nested;  // Of each part, up to the last that has one.
};

// The walks visit the packed bytes [skip, skip + length) in order. They can start anywhere, so
// packing resumes with no saved state. `visit(place, bytes, count, stride)` gets `count` runs.
template <class Visit>
void WalkNode(const Layout::Node& node, int64_t base, int64_t skip, int64_t length, Visit& visit);

template <class Visit>
void Walk(const Layout& layout, int64_t base, int64_t skip, int64_t length, Visit& visit) {
  base += layout.offset;
  layout.dense() ? visit(base + skip, length, 1, 0)
                 : WalkNode(*layout.node, base, skip, length, visit);
}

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
void WalkNode(const Layout::Node& node, int64_t base, int64_t skip, int64_t length, Visit& visit) {
  if (node.parts.empty()) return WalkRepeated(node.element, node.stride, base, skip, length, visit);
  size_t index = skip == 0
                     ? 0
                     : std::ranges::upper_bound(node.parts, skip, {}, &Layout::Node::Part::start) -
                           node.parts.begin() - 1;
  for (skip -= node.parts[index].start; length > 0; ++index, skip = 0) {
    const int64_t place = base + node.parts[index].offset;
    const int64_t bytes = std::min(length, node.SizeAt(index) - skip);
    const Layout::Node* nested = node.NodeAt(index);
    nested == nullptr ? visit(place + skip, bytes, 1, 0)
                      : WalkNode(*nested, place, skip, bytes, visit);
    length -= bytes;
  }
}

}  // namespace ingot
