// Bounds the memory that a receiver spends on messages for which it has no receive yet.
//
// An eager message spends credits, which the receiver returns while it has memory to spare. With
// none left a sender uses rendezvous, and keeps the data. Each RTS costs the receiver an envelope,
// so past a number of open ones the sender holds its sends back, in order within each context. It
// announces the range of their tags, and a receiver that waits for one of those pulls the next
// batch. So a program that receives out of order still completes, past the bound if it must.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/pt2pt/peer.h"

namespace ingot {

class Worker;

class FlowControl {
 public:
  explicit FlowControl(Worker& worker) : worker_(worker) {}

  // The receiving side.

  [[gnu::always_inline]] void OnEager(Peer& peer, uint64_t bytes, int64_t messages = 1) {
    peer.until_credit -= static_cast<int64_t>(bytes) + messages * kMessageOverhead;
    if (peer.until_credit <= 0 && !peer.starved) [[unlikely]]
      ReturnCredits(peer);
  }
  // For each unexpected message that is stored, and for each that is freed.
  void OnStored(const Message& message) { stored_bytes_ += message.cost(); }
  void OnFreed(const Message& message);

  void Forget(const Peer& peer);

  bool peers_hold_sends() const { return !held_for_us_.empty(); }
  // Pulls held sends that a posted receive might match, and says whether there were any.
  bool PullWanted();
  // The same, but often enough only that its cost for each poll is constant.
  bool PullWantedNowAndThen() { return --polls_until_look_ <= 0 && PullWanted(); }
  bool PullFor(const Envelope& selector, int from, uint64_t batch = kSmallestBatch);

  // The sending side.

  // Takes the first of the peer's sends out of line, if it has to wait.
  static bool Hold(Peer& peer, Request& send, bool needs_rts);
  // Puts a held send back at the head of the line, if one may go.
  static void Release(Peer& peer);
  static void Withdraw(Request& send);

  void OnControl(Peer& peer, const ControlRecord& record);

 private:
  static constexpr uint64_t kSmallestBatch = 64;

  struct Holder {
    Peer* peer;
    HeldTags tags;
  };

  [[gnu::noinline]] void ReturnCredits(Peer& peer);

  Worker& worker_;
  int64_t stored_bytes_ = 0;
  absl::flat_hash_map<ContextId, std::vector<Holder>> held_for_us_;
  int64_t polls_until_look_ = 0;
  std::vector<Peer*> starved_;
};

}  // namespace ingot
