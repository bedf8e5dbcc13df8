// Notices dead connections, and carries on without them, as transports/rdma/failover.h describes.
#include <algorithm>

#include "transports/verbs/verbs.h"

namespace ingot::verbs {

// The rest waits for Progress, as this may be called in the middle of anything.
void VerbsTransport::Fail(Connection& connection, absl::Status cause) {
  if (std::exchange(connection.state, Connection::State::kAbandoned) ==
      Connection::State::kAbandoned)
    return;
  connection.fault = std::string(cause.message());
  failed_.push_back(&connection);
}

// Once its queue pair is gone, the connection touches no memory again.
void VerbsTransport::Retract(Connection& connection) {
  connection.DestroyQueuePair();
  for (const Connection::Chunk& chunk : std::exchange(connection.chunks, {})) {
    if (chunk.read == nullptr) continue;
    chunk.read->issued = std::min(chunk.read->issued, chunk.offset);
    --chunk.read->in_flight;
  }
  connection.state = Connection::State::kAbandoned;
  std::erase(connecting_, &connection);
  std::erase(failed_, &connection);
}

bool VerbsTransport::Recover() {
  if (failed_.empty()) return false;
  // A peer that closed the link has said so first.
  TakeCompletions();
  while (!failed_.empty()) {
    Connection& connection = *failed_.back();
    VerbsLink& link = *connection.link;
    Retract(connection);
    link.wants_proof = true;
    if (&connection != link.main) {
      IssueReads(link);
    } else if (link.heard_done) {
      CloseAndResume(link);
    } else if (link.HasAttemptLeft(link.connections.size())) {
      // The peer may have heard Done, and so have closed.
      if (link.stage == VerbsLink::Stage::kDone) BeginEpoch(link);
      Relink(link, link.generation + 1);
    } else {
      GiveUp(link);
      host_->broken.push_back({link.peer, rdma::FaultsOf(link.connections), connection.rail->name});
    }
  }
  return true;
}

void VerbsTransport::Salvage(VerbsLink& link) {
  Retract(*link.main);
  link.Unsend(link.region ? link.rings.Uncredited() : std::exchange(link.unacknowledged, {}));
  FreeRings(link);
  link.inbox.clear();
  link.unreported = 0;
}

void VerbsTransport::Relink(VerbsLink& link, uint16_t generation) {
  Salvage(link);
  CancelClosing(link);
  link.main = &link.connections[link.BeginGeneration(generation, link.connections.size())];
  Connection& connection = *link.main;
  Retract(connection);
  std::string fault = link.connections.size() == 1 ? connection.fault : "";
  connection.Renew();
  connection.earlier_fault = std::move(fault);
  PrepareMain(link);
  Dial(connection);
  IssueReads(link);
}

void VerbsTransport::GiveUp(VerbsLink& link) {
  if (link.main == nullptr || std::exchange(link.gone, true)) return;
  Salvage(link);
  for (Connection& connection : link.connections) Retract(connection);
  Vacate(link);
  for (const PendingRead& read : std::exchange(link.reads, {})) EndTransfer(read, false);
  waiting_to_bounce_.remove_if([&](const auto& each) {
    if (each.first == &link) EndTransfer(each.second, false);
    return each.first == &link;
  });
}

Unacknowledged VerbsTransport::Detach(int peer) {
  VerbsLink& link = LinkTo(peer);
  GiveUp(link);
  return link.TakeRemains();
}

void VerbsTransport::Forget(int peer) {
  const auto found = links_.find(peer);
  if (found == links_.end()) return;
  GiveUp(found->second);
  std::erase(with_news_, &found->second);
  links_.erase(found);
}

void VerbsTransport::Resend(VerbsLink& link) {
  link.Replay([&](size_t bytes) { return RoomFor(link, bytes); },
              [&](size_t bytes) { Publish(&link, bytes); });
}

// These failures may complete nothing. A port that goes down may be back within the retries.
void VerbsTransport::TakeDeviceEvents(ibv_context* context) {
  for (ibv_async_event event; ibv_get_async_event(context, &event) == 0;
       ibv_ack_async_event(&event)) {
    const ibv_event_type type = event.event_type;
    const bool of_all =
        type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_SRQ_ERR;
    if (!of_all && type != IBV_EVENT_QP_FATAL) continue;
    for (const auto& rail : ports_.rails) {
      for (const auto& [number, connection] : rail->connection_of_queue_pair) {
        if (rail->context == context && (of_all || connection->queue_pair == event.element.qp))
          Fail(*connection,
               absl::UnavailableError(rail->name + " reports: " + ibv_event_type_str(type)));
      }
    }
  }
}

void VerbsTransport::CheckLiveness() {
  const std::optional<Clock::duration> gap = checks_.Due();
  if (!gap) return;
  TakeCompletions();
  for (const auto& rail : ports_.rails) TakeDeviceEvents(rail->context);
  for (VerbsLink* link : open_) {
    for (Connection& connection : link->connections) {
      if (IsSilent(connection, *gap))
        Fail(connection, rdma::Silence(*host_, connection.rail->name));
    }
    FindRailsForReads(*link);
    Resend(*link);
    Acknowledge(*link, true);
  }
  ReviewRings();
}

bool VerbsTransport::IsSilent(Connection& connection, Clock::duration gap) {
  const VerbsLink& link = *connection.link;
  if (connection.state != Connection::State::kReady) {
    if (&connection != link.main)
      return connection.needed && (connection.dialled_for += gap) > rdma::PeerTimeout(*host_);
    // Where links are rationed, peers answer while they compute.
    const size_t rails = link.connections.size();
    const bool suspect = link.attempts != 0 || (rationed_ && job().settings.progress && rails > 1);
    return suspect && link.HasDialledTooLong(connection.dialled_for += gap, rails, *host_);
  }
  if (&connection == link.main && connection.chunks.empty() &&
      connection.IsQuiet(checks_.now(), *host_))
    Ping(connection);
  // A ping may wait behind sends for which a computing peer's pool has no room. The fabrics that
  // have pools report a dead link themselves.
  return !connection.pooled && connection.IsOverdue(checks_.now(), *host_);
}

void VerbsTransport::Ping(Connection& connection) {
  connection.Ask();
  if (connection.state != Connection::State::kReady || connection.room() < 4) return;
  connection.link->wants_proof = false;
  if (!connection.PostPing())
    Fail(connection, DeviceError("cannot post a read", connection.rail->name));
}

}  // namespace ingot::verbs
