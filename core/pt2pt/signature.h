// Which collective a message belongs to. Its envelope says so, and so it can match no other.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/call.h"
#include "core/pt2pt/records.h"

namespace ingot {

struct Signature {
  // Number 0 is for messages of no collective.
  static constexpr auto kNames = std::to_array<std::string_view>({"",
                                                                  "(the library's own)",
                                                                  "Barrier",
                                                                  "Bcast",
                                                                  "Gather",
                                                                  "Gatherv",
                                                                  "Scatter",
                                                                  "Scatterv",
                                                                  "Allgather",
                                                                  "Allgatherv",
                                                                  "Alltoall",
                                                                  "Alltoallv",
                                                                  "Alltoallw",
                                                                  "Reduce",
                                                                  "Allreduce",
                                                                  "Reduce_scatter",
                                                                  "Reduce_scatter_block",
                                                                  "Scan",
                                                                  "Exscan",
                                                                  "Neighbor_allgather",
                                                                  "Neighbor_allgatherv",
                                                                  "Neighbor_alltoall",
                                                                  "Neighbor_alltoallv",
                                                                  "Neighbor_alltoallw"});
  static constexpr uint8_t kInternal = 1;

  static_assert(kNames.size() <= context::kKinds);

  // The kind travels in the context, and the detail in the source, above any rank.
  static constexpr int kDetailShift = 22;

  static consteval uint8_t KindOf(std::string_view name) {
    const auto kind = std::ranges::find(kNames, name) - kNames.begin();
    return kNames.at(kind).empty() ? 0 : kind;
  }
  static Signature Of(const Envelope& envelope) {
    return {context::KindOf(envelope.context),
            static_cast<uint16_t>(envelope.source >> kDetailShift)};
  }

  bool operator==(const Signature&) const = default;

  // For a root or an operation. A few pairs of those fold to the same bits.
  void Mix(uint32_t argument) { detail = (detail * 31 + argument) % 512; }

  // `sender` is a rank in its own group.
  Envelope Sign(ContextId id, int sender, int number) const {
    return {context::WithKind(id, kind), sender | detail << kDetailShift, number};
  }

  uint8_t kind = kInternal;
  uint16_t detail = 0;
};

// The last collectives that a rank has begun.
struct CollectiveHistory {
  struct Entry {
    ContextId context;
    const char* call;
    int number;
    Signature signature;
  };

  // Returns true each time that half of the entries are new.
  bool Add(ContextId id, int number, Signature signature) {
    entries[count++ % entries.size()] = {id, current_call, number, signature};
    return count % (entries.size() / 2) == 0;
  }

  std::array<Entry, 256> entries{};
  uint32_t count = 0;
};

}  // namespace ingot
