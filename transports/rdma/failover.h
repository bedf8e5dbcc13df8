// What the RDMA transports need in order to notice a dead connection, and carry on without it.
//
// A connection that only read gives its chunks back. When the connection with the ring fails, the
// link starts its next generation, on the next rail: new rings, a new connection, and then every
// record that had no credit. Records are numbered, so the receiver drops those that it has had.
// Generations only rise and an invitation names its own, so both ends settle on the same one.
#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/clock.h"
#include "transports/transport.h"

namespace ingot::rdma {

inline Clock::duration PeerTimeout(const TransportHost& host) {
  return std::chrono::seconds(host.job.settings.peer_timeout_s);
}

inline absl::Status Silence(const TransportHost& host, const std::string& rail) {
  return absl::UnavailableError(
      absl::StrCat(rail, " has had no answer within ", host.job.settings.peer_timeout_s, " s"));
}

// Paces the checks on a transport's connections.
class CheckTimer {
 public:
  // If a check is due, the time since the last, less what this rank spent outside MPI.
  std::optional<Clock::duration> Due() {
    const Clock::time_point now = Clock::now();
    if (now - last_ < kEvery) return std::nullopt;
    return std::min<Clock::duration>(now - std::exchange(last_, now), kLongestGap);
  }
  Clock::time_point now() const { return last_; }

 private:
  static constexpr std::chrono::milliseconds kEvery{100};
  static constexpr std::chrono::milliseconds kLongestGap{600};

  Clock::time_point last_;
};

// The start of a connection. iWARP never reports a dead link, and no fabric does while a rank only
// receives. So the ring's connection reads a byte now and then, which the peer's adapter answers
// even if the peer computes.
struct Liveness {
  bool IsQuiet(Clock::time_point now, const TransportHost& host) const {
    return now - answered > PeerTimeout(host) / 3;
  }
  bool IsOverdue(Clock::time_point now, const TransportHost& host) const {
    return asked != Clock::time_point() && now - asked > PeerTimeout(host) * 2 / 3;
  }
  void Ask() {
    if (asked == Clock::time_point()) asked = Clock::now();
  }
  void Answer(bool more_are_owed) {
    answered = Clock::now();
    asked = more_are_owed ? answered : Clock::time_point();
  }

  // A peer that has died looks like a failed rail too, so this is called once it has answered.
  void WarnOfFaults(const TransportHost& host, int peer, const std::string& rail) {
    if (const std::string earlier = std::exchange(earlier_fault, ""); !earlier.empty()) {
      host.warn(rail + " again",
                absl::StrCat(host.name_of(host.job.rank), " has connected again to ",
                             host.name_of(peer), ": ", earlier));
    }
    if (fault.empty() || std::exchange(fault_told, true)) return;
    host.warn(rail, absl::StrCat(host.name_of(host.job.rank), " carries on without ", rail, " to ",
                                 host.name_of(peer), ": ", fault));
  }

  Clock::time_point answered;  // When a read last completed.
  Clock::time_point asked;     // Since when an answer is owed, if one is.
  Clock::duration dialled_for{};
  std::string fault;
  std::string earlier_fault;  // Why the only rail was dialled again.
  bool fault_told = false;
};

template <class Connections>
absl::Status FaultsOf(const Connections& connections) {
  std::vector<std::string> faults;
  for (const Liveness& each : connections) {
    if (!each.earlier_fault.empty() && each.earlier_fault != each.fault)
      faults.push_back(each.earlier_fault);
    if (!each.fault.empty()) faults.push_back(each.fault);
  }
  return absl::UnavailableError(absl::StrJoin(faults, "; "));
}

// The start of a link. Records are counted over all its generations.
struct ResumableLink : Link {
  // Counts a record that has arrived, and says whether it is still to be delivered.
  bool TakeArrival() {
    if (arriving++ != received) [[unlikely]]
      return false;
    ++received;
    return true;
  }

  // Generations wrap.
  bool IsBehind(uint16_t other) const { return static_cast<int16_t>(other - generation) > 0; }

  // Each other rail is tried once. If there is none, the same one is; but not for ever, as a path
  // with too small an MTU connects every time.
  bool HasAttemptLeft(size_t rails) const {
    return rails == 1 ? attempts == 0 && generation < 4 : attempts + 1U < rails;
  }

  // The peer may only be computing, so the last way to it is not given up for silence, unless that
  // way has just failed.
  bool HasDialledTooLong(Clock::duration dialled_for, size_t rails,
                         const TransportHost& host) const {
    const bool again = rails == 1;
    const bool fallback = host.has_fallback(peer);
    return dialled_for > (again && fallback ? kRedialPatience : PeerTimeout(host)) &&
           (again || fallback || HasAttemptLeft(rails));
  }

  // Takes back the latest records that were sent, to send them again.
  void Unsend(std::list<std::string> records) {
    sent -= records.size();
    replay.splice(replay.begin(), records);
  }

  // Once all that may have been lost has been taken back. Returns the rail that is to have the
  // ring.
  size_t BeginGeneration(uint16_t next, size_t rails) {
    ++attempts;
    generation = next;
    resume_at = sent;
    return generation % rails;
  }

  template <class RoomFor, class Publish>
  void Replay(RoomFor room_for, Publish publish) {
    for (; !replay.empty(); replay.pop_front()) {
      const std::string& record = replay.front();
      std::byte* room = room_for(record.size());
      if (room == nullptr) return;
      record.copy(reinterpret_cast<char*>(room), record.size());
      publish(record.size());
    }
  }

  Unacknowledged TakeRemains() { return {received, sent, std::exchange(replay, {})}; }

  // How long the only rail gets to answer again, where another transport could take over.
  static constexpr std::chrono::seconds kRedialPatience{2};

  uint32_t sent = 0;
  uint32_t received = 0;
  uint32_t arriving = 0;   // The number of the next record from the peer.
  uint32_t resume_at = 0;  // The number of the first record that this generation carries.
  uint16_t generation = 0;
  uint16_t attempts = 0;  // Generations since the ring last worked.
  bool gone = false;
  bool wants_proof = false;  // That the peer lives, before a fault is told.
  std::list<std::string> replay;
};

}  // namespace ingot::rdma
