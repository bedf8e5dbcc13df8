// Builds links, and follows their connections until they are established.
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
    link.connections.clear();
    link.main = nullptr;
    host_->broken.push_back({peer, std::move(status)});
  }
  return link;
}

absl::Status VerbsTransport::BuildLink(VerbsLink& link, const VerbsAddress& theirs) {
  const bool lower = job().Precedes(link.peer);
  const auto their_rank = static_cast<uint32_t>(job().NameOf(link.peer).rank);
  const std::vector<RailPair> pairs =
      lower ? PairRails(address_, theirs, TurnOf(job().rank, their_rank))
            : PairRails(theirs, address_, TurnOf(their_rank, job().rank));
  if (pairs.empty() || !ring::Shape::IsValidSize(theirs.ring_bytes)) {
    return absl::NotFoundError("no RDMA device here is on a fabric of its node");
  }
  link.ring_bytes = std::min(address_.ring_bytes, theirs.ring_bytes);
  // What fits however the next rail may announce it.
  link.max_record = ring::Shape(link.ring_bytes, true).max_payload();
  link.connections.resize(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    Connection& connection = link.connections[i];
    connection.link = &link;
    connection.index = i;
    connection.use_cm = pairs[i].use_cm;
    connection.rail = ports_.rails[lower ? pairs[i].lower : pairs[i].higher].get();
    connection.remote = theirs.rails[lower ? pairs[i].higher : pairs[i].lower];
    connection.pooled = connection.rail->address.has_pool != 0 && connection.remote.has_pool != 0;
    if (connection.pooled) link.max_record = std::min(link.max_record, BufferPool::kBufferBytes);
    link.rails.push_back(connection.rail);
  }
  link.main = &link.connections.front();
  return absl::OkStatus();
}

void VerbsTransport::OpenLink(VerbsLink& link) {
  if (link.stage == VerbsLink::Stage::kWaiting) waiting_.erase(link.place);
  link.stage = VerbsLink::Stage::kOpen;
  link.place = open_.insert(open_.end(), &link);
  PrepareMain(link);
}

void VerbsTransport::Vacate(VerbsLink& link) {
  CancelClosing(link);
  FreeRings(link);
  if (link.stage != VerbsLink::Stage::kClosed)
    (link.stage == VerbsLink::Stage::kWaiting ? waiting_ : open_).erase(link.place);
  link.stage = VerbsLink::Stage::kClosed;
}

void VerbsTransport::PrepareMain(VerbsLink& link) {
  Connection& main = *link.main;
  absl::Status status;
  if (!main.pooled) {
    status = MakeRings(link);
  } else if (OffersRing(link) && !MakeRings(link).ok()) {
    most_rings_ = rings_;
  }
  if (!main.rail->IsUp()) status = absl::UnavailableError(main.rail->name + " is down");
  status.ok() ? Watch(main) : Fail(main, status);
}

void VerbsTransport::FreeRings(VerbsLink& link) {
  if (std::exchange(link.polled, false)) polled_.Remove(&link);
  if (link.region) --rings_;
  link.region = nullptr;
  link.rings = {};
}

absl::Status VerbsTransport::MakeRings(VerbsLink& link) {
  const Connection& first = *link.main;
  // The ways to announce are listed fastest first.
  link.announce = std::max(first.rail->address.announce, first.remote.announce);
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
  ++rings_;
  return absl::OkStatus();
}

Link* VerbsTransport::Connect(int peer) {
  VerbsLink& link = LinkTo(peer);
  Want(link);
  return &link;
}

void VerbsTransport::Dial(Connection& connection) {
  if (connection.state == Connection::State::kAbandoned) return;
  Watch(connection);
  if (connection.use_cm) return cm_.Dial(connection);
  std::ranges::find_if(direct_, [&](const DirectConnector& each) {
    return &each.rail() == connection.rail;
  })->Dial(connection);
}

Connection* VerbsTransport::ConnectionFor(const Invitation& invitation, const Rail& rail) {
  const std::optional<int> peer = job().PeerOf(invitation.hello);
  if (!peer) return nullptr;
  VerbsLink& link = LinkTo(*peer);
  if (link.gone || invitation.connection >= link.connections.size()) return nullptr;
  Connection* connection = &link.connections[invitation.connection];
  if (connection->rail != &rail) return nullptr;
  // Epochs wrap.
  const auto epochs_ahead = static_cast<int16_t>(invitation.epoch - link.epoch);
  if (epochs_ahead < 0) return nullptr;
  if (epochs_ahead > 0) Close(link);
  link.epoch = invitation.epoch;
  if (!Admit(link)) return nullptr;
  if (link.IsBehind(invitation.generation)) Relink(link, invitation.generation);
  return connection != link.main || invitation.generation == link.generation ? connection : nullptr;
}

void VerbsTransport::Watch(Connection& connection) {
  if (connection.started != Clock::time_point()) return;
  connection.started = Clock::now();
  connecting_.push_back(&connection);
}

void VerbsTransport::Ready(Connection& connection) {
  if (connection.state == Connection::State::kReady ||
      connection.state == Connection::State::kAbandoned)
    return;
  VerbsLink& link = *connection.link;
  if (&connection == link.main && !std::exchange(link.peer_offers_ring, false)) FreeRings(link);
  const bool polls = &connection == link.main && link.region && link.announce == Announce::kPoll;
  // The promise is a queue pair's, and this one's path is not that of the one that the probe asked.
  if (polls && job().settings.verbs_announce == Announce::kAuto &&
      !WritesLandInOrder(connection.queue_pair)) {
    return Fail(connection, absl::UnavailableError(connection.rail->name +
                                                   " may reorder the bytes of this connection; set "
                                                   "INGOT_VERBS_ANNOUNCE=immediate"));
  }
  connection.state = Connection::State::kReady;
  connection.answered = Clock::now();
  if (&connection == link.main) {
    link.attempts = 0;
    link.ready_pass = passes_;
  }
  if (polls && !std::exchange(link.polled, true)) polled_.Add(&link);
  Resend(link);
  FindRailsForReads(link);
  IssueReads(link);
}

void VerbsTransport::ProgressConnections() {
  std::erase_if(connecting_, [](const Connection* connection) {
    return connection->state == Connection::State::kReady ||
           connection->state == Connection::State::kAbandoned;
  });

  for (Connection* connection : connecting_) {
    if (Clock::now() >= connection->next_try) Dial(*connection);
    if (connection == connection->link->main)
      rdma::WarnIfSilent(*host_, connection->link->peer, connection->rail->name,
                         connection->started, connection->warned);
  }
}

}  // namespace ingot::verbs
