// Notices dead connections, and carries on without them.
//
// A connection that only read gives its chunks back. When the connection with the ring fails, the
// link starts its next generation, on the next rail: new rings, a new connection, and then every
// record that had no credit. Records are numbered, so the receiver drops those that it has had.
// Generations only rise and an invitation names its own, so both ends settle on the same one.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

constexpr std::chrono::milliseconds kCheckEvery(100);
// A longer gap between checks is time that this rank spent outside MPI.
constexpr std::chrono::milliseconds kLongestGap(600);

// How long the only rail gets to answer again, where another transport could take over.
constexpr std::chrono::seconds kRedialPatience(2);

// Each other rail is tried once. If there is none, the same one is; but not for ever, as a path
// with too small an MTU connects every time.
bool HasAttemptLeft(const VerbsLink& link) {
  if (link.connections.size() == 1) return link.attempts == 0 && link.generation < 4;
  return link.attempts + 1 < link.connections.size();
}

bool PortIsUp(const Rail& rail) {
  ibv_port_attr port{};
  return ibv_query_port(rail.context, rail.port, &port) == 0 && port.state == IBV_PORT_ACTIVE;
}

}  // namespace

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
  const bool any = !failed_.empty();
  while (!failed_.empty()) {
    Connection& connection = *failed_.back();
    VerbsLink& link = *connection.link;
    Retract(connection);
    link.wants_proof = true;
    if (&connection != link.main) {
      IssueReads(link);
    } else if (HasAttemptLeft(link)) {
      Relink(link, link.generation + 1);
    } else {
      std::vector<std::string> faults;
      for (const Connection& each : link.connections) {
        if (!each.earlier_fault.empty() && each.earlier_fault != each.fault)
          faults.push_back(each.earlier_fault);
        if (!each.fault.empty()) faults.push_back(each.fault);
      }
      GiveUp(link);
      host_->broken.push_back(
          {link.peer, absl::UnavailableError(absl::StrJoin(faults, "; ")), connection.rail->name});
    }
  }
  return any;
}

void VerbsTransport::Salvage(VerbsLink& link) {
  Retract(*link.main);
  std::vector<std::string> kept = link.rings.Uncredited();
  link.sent -= kept.size();
  link.replay.insert(link.replay.begin(), kept.begin(), kept.end());
}

void VerbsTransport::Relink(VerbsLink& link, uint16_t generation) {
  Salvage(link);
  ++link.attempts;
  link.generation = generation;
  link.resume_at = link.sent;
  Connection& connection = *(link.main = &link.connections[generation % link.connections.size()]);
  Retract(connection);
  std::string fault = link.connections.size() == 1 ? connection.fault : "";
  connection.Renew();
  connection.earlier_fault = std::move(fault);
  absl::Status status = MakeRings(link);
  if (!PortIsUp(*connection.rail))
    status = absl::UnavailableError(connection.rail->name + " is down");
  status.ok() ? Dial(connection) : Fail(connection, status);
  IssueReads(link);
}

void VerbsTransport::GiveUp(VerbsLink& link) {
  if (link.main == nullptr || std::exchange(link.gone, true)) return;
  Salvage(link);
  for (Connection& connection : link.connections) Retract(connection);
  for (const PendingRead& read : std::exchange(link.reads, {})) {
    cache_.Release(read.registration);
    host_->finished.push_back({read.transfer.cookie, false});
  }
}

Unacknowledged VerbsTransport::Detach(int peer) {
  VerbsLink& link = LinkTo(peer);
  GiveUp(link);
  return {link.received, link.sent, std::exchange(link.replay, {})};
}

void VerbsTransport::Resend(VerbsLink& link) {
  for (; !link.replay.empty(); link.replay.pop_front()) {
    const std::string& record = link.replay.front();
    std::byte* room = RoomFor(link, record.size());
    if (room == nullptr) return;
    record.copy(reinterpret_cast<char*>(room), record.size());
    Publish(&link, record.size());
  }
}

// A peer that has died looks like a failed rail too, so nothing is said until it has answered.
void VerbsTransport::WarnOfFaults(VerbsLink& link) {
  for (Connection& connection : link.connections) {
    if (const std::string earlier = std::exchange(connection.earlier_fault, ""); !earlier.empty()) {
      host_->warn(connection.rail->name + " again",
                  absl::StrCat(host_->name_of(job().rank), " has connected again to ",
                               host_->name_of(link.peer), ": ", earlier));
    }
    if (connection.fault.empty() || std::exchange(connection.fault_told, true)) continue;
    host_->warn(
        connection.rail->name,
        absl::StrCat(host_->name_of(job().rank), " carries on without ", connection.rail->name,
                     " to ", host_->name_of(link.peer), ": ", connection.fault));
  }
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

// iWARP never reports a dead link, and no fabric does while a rank only receives. So the ring's
// connection reads a byte now and then, which the peer's adapter answers even if the peer computes.
void VerbsTransport::CheckLiveness() {
  const Clock::time_point now = Clock::now();
  if (now - last_checked_ < kCheckEvery) return;
  const auto gap = std::min<Clock::duration>(now - std::exchange(last_checked_, now), kLongestGap);
  const int64_t seconds = job().settings.peer_timeout_s;
  const Clock::duration timeout = std::chrono::seconds(seconds);
  TakeCompletions();
  for (const auto& rail : ports_.rails) TakeDeviceEvents(rail->context);
  for (auto& [peer, link] : links_) {
    for (Connection& connection : link.connections) {
      bool silent = false;
      if (connection.state == Connection::State::kReady) {
        if (&connection == link.main && connection.chunks.empty() &&
            now - connection.heard > timeout / 3)
          Ping(connection);
        silent =
            connection.asked != Clock::time_point() && now - connection.asked > timeout * 2 / 3;
      } else if (&connection == link.main && link.attempts != 0 && !link.gone) {
        // The peer may only be computing, so the last way to it is not given up for silence, unless
        // that way has just failed.
        const bool again = link.connections.size() == 1;
        const bool fallback = host_->has_fallback(peer);
        silent =
            (connection.dialled_for += gap) > (again && fallback ? kRedialPatience : timeout) &&
            (again || fallback || HasAttemptLeft(link));
      }
      if (silent) {
        Fail(connection, absl::UnavailableError(absl::StrCat(
                             connection.rail->name, " has had no answer within ", seconds, " s")));
      }
    }
    Resend(link);
  }
}

void VerbsTransport::Ping(Connection& connection) {
  if (connection.asked == Clock::time_point()) connection.asked = Clock::now();
  if (connection.state != Connection::State::kReady || connection.room() < 4) return;
  connection.link->wants_proof = false;
  if (!connection.PostPing())
    Fail(connection, DeviceError("cannot post a read", connection.rail->name));
}

}  // namespace ingot::verbs
