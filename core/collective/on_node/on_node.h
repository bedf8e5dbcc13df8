// Collectives among all of a communicator's ranks on one node. A blocking one goes through their
// Area where that pays, and is then over when its plan is made. Otherwise each of these plans the
// algorithm of the same name, as it does for a team that shares no memory.
#pragma once

#include "core/collective/algorithms/algorithms.h"

namespace ingot::collective {

// Two ranks have nothing to gain over one message each way.
inline constexpr int kSmallestMeeting = 3;

// A meeting holds each rank until the last has come. So a small broadcast or reduction has one only
// if it is `within` a collective that does so anyway.

// moves.cc
void BarrierOnNode(const Team& team);
void BroadcastOnNode(const Team& team, const Buffer& buffer, int root, bool within);
void AllgatherOnNode(const Team& team, const Buffer& mine, const Buffer& whole,
                     const Partition& blocks);
// For a whole communicator. It returns false, having planned nothing, if no area serves.
bool TryExchangeOnNode(Schedule& schedule, Blocks out, Blocks in);
inline constexpr int64_t kLargestSharedBlock = 8192;

// reductions.cc
void ReduceOnNode(const Team& team, const Buffer& in, const Buffer& out, int root, bool within);
void AllreduceOnNode(const Team& team, const Buffer& in, const Buffer& out);
void ReduceScatterOnNode(const Team& team, const Buffer& in, const Buffer& mine,
                         const Partition& blocks);

}  // namespace ingot::collective
