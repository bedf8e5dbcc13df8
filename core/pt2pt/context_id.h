// The bits of a context id, which keeps one kind of traffic from matching any other:
//
//   63..61  a Space     60..40  the rank that drew it, plus one     39..8  that rank's serial
//   number
//    7..2   the kind of collective, if any                           1..0  the Traffic
//
// One rank draws an id and tells the others, so no search for a free one is needed. Ranks repeat
// between jobs, so one that has met another job counts on from a random point of those 53 bits.
#pragma once

#include <cstdint>

namespace ingot {

using ContextId = uint64_t;

// The kinds of traffic on one communicator.
enum Traffic : ContextId { kPointToPoint, kCollective, kSetUp, kBetweenGroups };

namespace context {

// What an id is used for. One id may be used in several spaces at once.
enum class Space : ContextId {
  kCommunicator,
  kAgreement,       // ULFM's agreements, which outlive a revocation, under the communicator's id.
  kMeeting,         // Ranks with no communicator in common, under a hash.
  kPartitionTerms,  // The first message of a partitioned send.
  kActiveMessages,  // Operations for the target of a window.
  kDevicePipeline,  // One large message on a device, under its rendezvous id.
  kShutdown,
  kNode,  // A communicator's ranks on one node, under its id.
};

inline constexpr int kSpaceShift = 61;
inline constexpr int kRankShift = 40;
inline constexpr int kIdShift = 8;
inline constexpr int kKindShift = 2;
inline constexpr int kKinds = 1 << (kIdShift - kKindShift);

inline constexpr ContextId kWorld = 0;

// The number from which a rank's serial numbers count.
constexpr uint64_t FirstOf(int rank) { return uint64_t(rank + 1) << (kRankShift - kIdShift); }

constexpr ContextId In(Space space, ContextId id) {
  return static_cast<ContextId>(space) << kSpaceShift | id;
}
// Makes an id from any number, of which it keeps the low 53 bits.
constexpr ContextId From(Space space, uint64_t number) {
  return In(space, number << kIdShift & ((ContextId{1} << kSpaceShift) - 1));
}
constexpr Space SpaceOf(ContextId id) { return static_cast<Space>(id >> kSpaceShift); }

constexpr ContextId WithKind(ContextId id, uint8_t kind) {
  return id | ContextId{kind} << kKindShift;
}
constexpr uint8_t KindOf(ContextId id) { return (id >> kKindShift) % kKinds; }
// With neither kind nor Traffic, as a communicator has it.
constexpr ContextId BaseOf(ContextId id) { return id >> kIdShift << kIdShift; }

// For a communicator whose ranks have yet to agree on one.
inline constexpr ContextId kUndecided = From(Space::kShutdown, 1);

// The id of the communicator whose fate this traffic shares.
constexpr ContextId OwnerOf(ContextId id) {
  const Space space = SpaceOf(id);
  const bool borrowed =
      space == Space::kNode || space == Space::kPartitionTerms || space == Space::kActiveMessages;
  return BaseOf(borrowed ? id ^ In(space, 0) : id);
}

// Whether its tags are the program's own.
constexpr bool IsPointToPoint(ContextId id) {
  return id == BaseOf(id) && SpaceOf(id) == Space::kCommunicator;
}

}  // namespace context
}  // namespace ingot
