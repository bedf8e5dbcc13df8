// Memory that the ranks of one node all map: locks for each, and a segment for each.
#pragma once

#include <span>
#include <vector>

#include "core/comm/communicator.h"
#include "core/window/locks.h"
#include "platform/handles.h"

namespace ingot::rma {

class NodeMemory {
 public:
  // Collective over `node`. Segments start on pages of their own, unless they are `back_to_back`.
  // Every page is taken now, by its owner, and a failure is an error on each rank.
  NodeMemory(Communicator& node, int64_t own_bytes, bool back_to_back);

  Locks& LocksOf(int neighbour) const {
    return reinterpret_cast<Locks*>(memory_.data())[neighbour];
  }
  std::byte* SegmentOf(int neighbour) const { return memory_.data() + starts_[neighbour]; }

 private:
  platform::Mapping memory_;
  std::vector<int64_t> starts_;
};

}  // namespace ingot::rma
