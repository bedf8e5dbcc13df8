// Peers in other jobs. A link to one lasts until either process finalizes, whatever becomes of
// their communicators, so the two never have to agree on closing it.
#include "core/base/bytes.h"
#include "core/pt2pt/eager.h"

namespace ingot {
namespace {

// Long enough for what has been sent to land, with no help from its receiver.
constexpr std::chrono::milliseconds kTimeToLand(200);
constexpr std::chrono::milliseconds kPromptBye(2);

}  // namespace

int Worker::AddPeer(const Introduction& introduction, std::string address) {
  const bool had_met_others = table_.has_met_others();
  const int index = table_.Add(introduction, std::move(address));
  if (!job_.IsForeign(index)) return index;
  peers_.resize(table_.size());
  if (!had_met_others) contexts_ = Load<uint64_t>(RandomSecret().data());
  supervisor_.OnPeersChanged();
  return index;
}

void Worker::RemoveForeigners(absl::FunctionRef<bool(int)> in_use) {
  DrainTransports();
  Housekeep();
  for (int rank = job_.size; rank < table_.size(); ++rank) {
    std::unique_ptr<Peer>& peer = peers_[rank];
    if (in_use(rank) || (peer != nullptr && !job_.roster->given_up.contains(rank))) continue;
    if (peer != nullptr) {
      DiscardUnexpected([&](const Message& message) { return message.peer == peer.get(); });
      flow_control_.Forget(*peer);
    }
    ForgetInTransports(rank);
    std::erase(departed_, rank);
    peer = nullptr;
    table_.Remove(rank);
  }
}

void Worker::OnBye(Peer& peer) {
  Expect(job_.IsForeign(peer.rank) && !peer.heard_bye, peer);
  peer.heard_bye = Clock::now();
  departed_.push_back(peer.rank);
  if (!std::exchange(peer.said_bye, true)) SendControl(peer, {.kind = Kind::kBye});
}

// Most links break by themselves first, as the peer exits.
void Worker::GiveUpDeparted() {
  for (const int rank : std::exchange(departed_, {})) {
    const Peer& peer = *peers_[rank];
    const bool answered = peer.controls.empty() && Clock::now() - *peer.heard_bye > kTimeToLand;
    if (!IsLost(rank) && !(answered && Lose(rank, "", false))) departed_.push_back(rank);
  }
}

// One that was disconnected owes no answer, and may be busy for a long time.
void Worker::PartFromForeigners() {
  for (const Clock::time_point began = Clock::now(); table_.has_met_others();) {
    Housekeep();
    while (Progress()) continue;
    bool parted = true;
    for (int rank = job_.size; rank < table_.size(); ++rank) {
      Peer* peer = peers_[rank].get();
      if (peer == nullptr || IsLost(rank)) continue;
      if (peer->sends.empty() && peer->open_rts == 0 && !std::exchange(peer->said_bye, true))
        SendControl(*peer, {.kind = Kind::kBye});
      parted &= (peer->heard_bye && peer->controls.empty()) ||
                (!table_.IsConnected(rank) && Clock::now() - began > kTimeToLand);
    }
    if (parted) return;
    poll(nullptr, 0, Clock::now() - began < kPromptBye ? 0 : 1);
    LibraryLock::Yield();
  }
}

}  // namespace ingot
