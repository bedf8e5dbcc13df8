// Builds links, and follows their lanes until they are connected.
#include <algorithm>

#include "transports/rdma/warnings.h"
#include "transports/verbs/verbs.h"

namespace ingot::verbs {

VerbsLink& VerbsTransport::LinkTo(int peer) {
  const auto [entry, is_new] = links_.try_emplace(peer);
  VerbsLink& link = entry->second;
  if (!is_new) return link;
  link.peer = peer;
  const auto theirs = VerbsAddress::Parse(host_->address_of(peer, kName));
  if (absl::Status status = BuildLink(link, theirs.value_or(VerbsAddress())); !status.ok()) {
    link.lanes.clear();
    link.main = nullptr;
    host_->broken.push_back({peer, std::move(status)});
  }
  return link;
}

absl::Status VerbsTransport::BuildLink(VerbsLink& link, const VerbsAddress& theirs) {
  const bool lower = job().rank < link.peer;
  const std::vector<RailPair> pairs =
      lower ? PairRails(address_, theirs) : PairRails(theirs, address_);
  if (pairs.empty() || !ring::Shape::IsValidSize(theirs.ring_bytes)) {
    return absl::NotFoundError("no RDMA device here is on a fabric of its node");
  }
  link.ring_bytes = std::min(address_.ring_bytes, theirs.ring_bytes);
  link.lanes.resize(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    Lane& lane = link.lanes[i];
    lane.link = &link;
    lane.index = i;
    lane.use_cm = pairs[i].use_cm;
    lane.rail = ports_.rails[lower ? pairs[i].lower : pairs[i].higher].get();
    lane.remote = theirs.rails[lower ? pairs[i].higher : pairs[i].lower];
    link.rails.push_back(lane.rail);
  }
  link.main = &link.lanes.front();
  return MakeRings(link);
}

absl::Status VerbsTransport::MakeRings(VerbsLink& link) {
  const Lane& first = *link.main;
  // The ways to announce are listed fastest first.
  link.announce = std::max(first.rail->address.announce, first.remote.announce);
  link.region = nullptr;
  if (absl::Status status = link.rings.Allocate(link.ring_bytes, link.announce == Announce::kPoll);
      !status.ok())
    return status;
  const platform::Mapping& memory = link.rings.memory;
  // Never with relaxed ordering, which would let a record's mark overtake its bytes.
  do {
    link.region.reset(
        ibv_reg_mr(first.rail->domain.get(), memory.data(), memory.size(),
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ));
  } while (!link.region && cache_.Evict());
  if (!link.region) return DeviceError("cannot register a ring", first.rail->name);
  return absl::OkStatus();
}

Link* VerbsTransport::Connect(int peer) {
  VerbsLink& link = LinkTo(peer);
  if (link.main != nullptr && link.main->state == Lane::State::kIdle) Dial(*link.main);
  return &link;
}

void VerbsTransport::Dial(Lane& lane) {
  if (!lane.link->region) return;
  Watch(lane);
  if (lane.use_cm) return cm_.Dial(lane);
  std::ranges::find_if(direct_, [&](const DirectConnector& each) {
    return &each.rail() == lane.rail;
  })->Dial(lane);
}

Lane* VerbsTransport::LaneFor(const Invitation& invitation, const Rail& rail) {
  if (!job().Accepts(invitation.hello)) return nullptr;
  VerbsLink& link = LinkTo(invitation.hello.from);
  if (link.gone || invitation.lane >= link.lanes.size()) return nullptr;
  Lane* lane = &link.lanes[invitation.lane];
  if (lane->rail != &rail) return nullptr;
  // Generations wrap.
  if (static_cast<int16_t>(invitation.generation - link.generation) > 0)
    Relink(link, invitation.generation);
  // Without its memory the link has nothing to invite the peer to.
  if (!link.region) return nullptr;
  return lane != link.main || invitation.generation == link.generation ? lane : nullptr;
}

void VerbsTransport::Watch(Lane& lane) {
  if (lane.started != Clock::time_point()) return;
  lane.started = Clock::now();
  connecting_.push_back(&lane);
}

void VerbsTransport::Ready(Lane& lane) {
  if (lane.state == Lane::State::kReady || lane.state == Lane::State::kAbandoned) return;
  VerbsLink& link = *lane.link;
  // The promise is a queue pair's, and this one's path is not that of the one that the probe asked.
  if (&lane == link.main && link.announce == Announce::kPoll &&
      job().settings.verbs_announce == Announce::kAuto && !WritesLandInOrder(lane.queue_pair)) {
    return Fail(lane, absl::UnavailableError(lane.rail->name +
                                             " may reorder the bytes of this connection; set "
                                             "INGOT_VERBS_ANNOUNCE=immediate"));
  }
  lane.state = Lane::State::kReady;
  lane.heard = Clock::now();
  if (&lane == link.main) {
    link.attempts = 0;
    if (link.announce == Announce::kPoll && !std::exchange(link.polled, true)) polled_.Add(&link);
  }
  Resend(link);
  IssueReads(link);
}

void VerbsTransport::ProgressConnections() {
  std::erase_if(connecting_, [](const Lane* lane) {
    return lane->state == Lane::State::kReady || lane->state == Lane::State::kAbandoned;
  });

  for (Lane* lane : connecting_) {
    if (Clock::now() >= lane->next_try) Dial(*lane);
    if (lane == lane->link->main)
      rdma::WarnIfSilent(*host_, lane->link->peer, lane->rail->name, lane->started, lane->warned);
  }
}

}  // namespace ingot::verbs
