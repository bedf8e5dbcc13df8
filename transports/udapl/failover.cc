// Notices dead connections, and carries on without them, as transports/rdma/failover.h describes.
#include "transports/udapl/udapl.h"

namespace ingot::udapl {

// The rest waits for Progress, as this may be called in the middle of anything.
bool UdaplTransport::Survives(Connection& connection, const absl::Status& status) {
  if (status.ok() || std::exchange(connection.abandoned, true)) return status.ok();
  connection.fault = std::string(status.message());
  failed_.push_back(&connection);
  return false;
}

// Once it is disconnected, an endpoint touches no memory again.
void UdaplTransport::Retract(Connection& connection) {
  if (connection.endpoint) dat_ep_disconnect(connection.endpoint.get(), DAT_CLOSE_ABRUPT_FLAG);
  Discard(connection, connection.endpoint);
  Discard(connection, connection.attempt);
  for (const Connection::Posted& each : std::exchange(connection.posted, {})) {
    if (each.read == nullptr || each.complete) continue;
    each.read->issued = std::min(each.read->issued, each.offset);
    --each.read->in_flight;
  }
  connection.abandoned = true;
  std::erase(connecting_, &connection);
  std::erase(failed_, &connection);
}

bool UdaplTransport::Recover() {
  const bool any = !failed_.empty();
  while (!failed_.empty()) {
    Connection& connection = *failed_.back();
    UdaplLink& link = *connection.link;
    Retract(connection);
    link.wants_proof = true;
    if (&connection != link.main) {
      Resume(link);
    } else if (link.HasAttemptLeft(link.connections.size())) {
      Relink(link, link.generation + 1);
    } else {
      GiveUp(link);
      host_->broken.push_back(
          {link.peer, rdma::FaultsOf(link.connections), connection.adapter->name});
    }
  }
  return any;
}

void UdaplTransport::Relink(UdaplLink& link, uint16_t generation) {
  Retract(*link.main);
  link.Unsend(link.rings.Uncredited());
  link.main = &link.connections[link.BeginGeneration(generation, link.connections.size())];
  Connection& connection = *link.main;
  Retract(connection);
  std::string fault = link.connections.size() == 1 ? connection.fault : "";
  connection = {.link = &link,
                .adapter = connection.adapter,
                .remote = connection.remote,
                .index = connection.index,
                .completions = connection.completions};
  connection.earlier_fault = std::move(fault);
  if (Survives(connection, MakeRings(link))) Want(connection);
}

void UdaplTransport::GiveUp(UdaplLink& link) {
  if (link.main == nullptr || std::exchange(link.gone, true)) return;
  for (Connection& connection : link.connections) Retract(connection);
  link.Unsend(link.rings.Uncredited());
  for (const PendingRead& read : std::exchange(link.reads, {})) {
    may_pin_ += read.registration.pinned;
    host_->finished.push_back({read.transfer.cookie, false});
  }
}

Unacknowledged UdaplTransport::Detach(int peer) {
  UdaplLink& link = LinkTo(peer);
  GiveUp(link);
  return link.TakeRemains();
}

void UdaplTransport::Forget(int peer) {
  const auto found = links_.find(peer);
  if (found == links_.end()) return;
  GiveUp(found->second);
  std::erase(with_news_, &found->second);
  links_.erase(found);
}

void UdaplTransport::CheckLiveness() {
  const std::optional<Clock::duration> gap = checks_.Due();
  if (!gap) return;
  TakeCompletions();
  for (auto& [peer, link] : links_) {
    for (Connection& connection : link.connections) {
      if (IsSilent(connection, *gap))
        Survives(connection, rdma::Silence(*host_, connection.adapter->name));
    }
  }
}

bool UdaplTransport::IsSilent(Connection& connection, Clock::duration gap) {
  const UdaplLink& link = *connection.link;
  if (!connection.ready()) {
    return &connection == link.main && link.attempts != 0 && !link.gone &&
           link.HasDialledTooLong(connection.dialled_for += gap, link.connections.size(), *host_);
  }
  if (&connection == link.main && connection.reads == 0 &&
      connection.IsQuiet(checks_.now(), *host_))
    Ping(connection);
  return connection.IsOverdue(checks_.now(), *host_);
}

void UdaplTransport::Ping(Connection& connection) {
  connection.Ask();
  if (connection.room() < 3) return;
  connection.link->wants_proof = false;
  Survives(connection, connection.PostPing());
}

}  // namespace ingot::udapl
