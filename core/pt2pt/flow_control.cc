#include "core/pt2pt/flow_control.h"

#include <algorithm>

#include "core/pt2pt/worker.h"

namespace ingot {
namespace {

// The envelopes then take the receiver about as much memory as the credits allow for data.
bool MayOpenRts(const Peer& peer) { return peer.open_rts < peer.credit_batch / 64; }

}  // namespace

void FlowControl::ReturnCredits(Peer& peer) {
  peer.starved = stored_bytes_ > worker_.job().settings.unexpected_limit;
  if (peer.starved) return starved_.push_back(&peer);
  const int64_t spent = peer.credit_batch - std::exchange(peer.until_credit, peer.credit_batch);
  worker_.SendControl(peer, {.kind = Kind::kCredit, .bytes = static_cast<uint64_t>(spent)});
}

void FlowControl::OnFreed(const Message& message) {
  stored_bytes_ -= message.cost();
  if (starved_.empty() || stored_bytes_ > worker_.job().settings.unexpected_limit) return;
  for (Peer* peer : std::exchange(starved_, {})) ReturnCredits(*peer);
}

void FlowControl::Forget(const Peer& peer) {
  std::erase(starved_, &peer);
  for (auto& [context, holders] : held_for_us_)
    std::erase_if(holders, [&](const Holder& holder) { return holder.peer == &peer; });
  absl::erase_if(held_for_us_, [](const auto& entry) { return entry.second.empty(); });
}

bool FlowControl::PullFor(const Envelope& selector, int from, uint64_t batch) {
  const auto found = held_for_us_.find(selector.context);
  if (found == held_for_us_.end()) return false;
  // Each holder announces again what it still holds after the batch.
  const size_t pulled = std::erase_if(found->second, [&](const Holder& holder) {
    if ((from >= 0 && from != holder.peer->rank) || !holder.tags.Covers(selector.tag)) return false;
    ControlRecord pull{.kind = Kind::kPull, .bytes = batch};
    pull.held = holder.tags;
    worker_.SendControl(*holder.peer, pull);
    return true;
  });
  if (found->second.empty()) held_for_us_.erase(found);
  return pulled != 0;
}

bool FlowControl::PullWanted() {
  if (held_for_us_.empty()) return false;
  const std::vector<Request*> receives = worker_.PendingReceives();
  polls_until_look_ = std::ssize(receives);
  bool any = false;
  for (const Request* receive : receives)
    any |= PullFor(receive->envelope, receive->from,
                   std::max<uint64_t>(receives.size(), kSmallestBatch));
  return any;
}

bool FlowControl::Hold(Peer& peer, Request& send, bool needs_rts) {
  const auto [context, source, tag] = send.envelope;
  const auto found = peer.held.find(context);
  const bool behind_others = found != peer.held.end() && !found->second.sends.empty();
  if (!behind_others && (!needs_rts || MayOpenRts(peer))) return false;
  Peer::Held& held = peer.held[context];
  if (!behind_others) held = {.tags = {context, tag, tag}};
  held.announced &= held.tags.lowest <= tag && tag <= held.tags.highest;
  held.tags = {context, std::min(held.tags.lowest, tag), std::max(held.tags.highest, tag)};
  peer.sends.Remove(&send);
  held.sends.Append(&send);
  send.stage = Request::Stage::kHeld;
  peer.ReviewImmediateLimit();
  return true;
}

void FlowControl::Release(Peer& peer) {
  for (auto& [context, held] : peer.held) {
    Request* send = held.sends.first();
    if (send == nullptr || (held.pulled == 0 && !MayOpenRts(peer))) continue;
    if (held.pulled != 0) --held.pulled;
    Withdraw(*send);
    send->stage = Request::Stage::kReleased;
    return peer.sends.Prepend(send);
  }
}

void FlowControl::Withdraw(Request& send) {
  Peer::Held& held = send.peer->held.at(send.envelope.context);
  held.sends.Remove(&send);
  if (held.sends.empty()) held = {.tags = {send.envelope.context, 1, 0}};
}

void FlowControl::OnControl(Peer& peer, const ControlRecord& record) {
  if (record.kind == Kind::kCredit) {
    worker_.Expect(record.bytes <= static_cast<uint64_t>(4 * peer.credit_batch - peer.credits),
                   peer);
    peer.credits += static_cast<int64_t>(record.bytes);
  } else if (record.kind == Kind::kHolding) {
    std::vector<Holder>& holders = held_for_us_[record.held.context];
    std::erase_if(holders, [&](const Holder& holder) { return holder.peer == &peer; });
    if (record.held.lowest <= record.held.highest) holders.push_back({&peer, record.held});
    if (holders.empty()) held_for_us_.erase(record.held.context);
  } else if (const auto found = peer.held.find(record.held.context); found != peer.held.end()) {
    found->second.pulled = std::max(found->second.pulled, record.bytes);
    found->second.announced = false;
    worker_.Flush(peer);
  }
}

}  // namespace ingot
