#include <algorithm>
#include <cerrno>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "transports/verbs/connector.h"

namespace ingot::verbs {
namespace {

constexpr int kResolveMs = 2000;
constexpr int kNoListener = 8;  // InfiniBand's "invalid service ID".
constexpr std::chrono::milliseconds kFirstPause(100);
// A longer time between two failures was spent outside MPI.
constexpr std::chrono::seconds kLongestTry(5);

}  // namespace

// A copy, because an id cannot be destroyed while its event is unacknowledged.
struct CmConnector::Event {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  rdma_cm_id* listener;
  std::optional<Invitation> invitation;
};

void CmConnector::Dial(Connection& connection) {
  connection.DestroyQueuePair();
  connection.state = Connection::State::kDialling;
  connection.next_try = Clock::time_point::max();
  rdma_cm_id* id = nullptr;
  if (rdma_create_id(ports_.events.get(), &id, &connection, RDMA_PS_TCP) == 0)
    connection.id.reset(id);
  if (connection.id) connection.rail->SetTrafficClass(id);
  sockaddr_storage from;
  sockaddr_storage to;
  connection.rail->address.ip.ToSocketAddress(0, &from);
  connection.remote.ip.ToSocketAddress(connection.remote.cm_port, &to);
  if (!connection.id || rdma_resolve_addr(id, reinterpret_cast<sockaddr*>(&from),
                                          reinterpret_cast<sockaddr*>(&to), kResolveMs) != 0) {
    owner_.Fail(connection, DeviceError("cannot resolve " + connection.remote.ip.ToString(),
                                        connection.rail->name));
  }
}

void CmConnector::HandleEvents() {
  for (rdma_cm_event* raw = nullptr; rdma_get_cm_event(ports_.events.get(), &raw) == 0;) {
    Event event{raw->event, raw->status, raw->id, raw->listen_id};
    if (raw->param.conn.private_data != nullptr &&
        raw->param.conn.private_data_len >= sizeof(Invitation)) {
      event.invitation = Load<Invitation>(raw->param.conn.private_data);
    }
    rdma_ack_cm_event(raw);
    if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
      Accept(event);
    } else if (event.id->context != nullptr) {
      Advance(*static_cast<Connection*>(event.id->context), event);
    }
  }
}

absl::Status CmConnector::Propose(Connection& connection,
                                  int (*propose)(rdma_cm_id*, rdma_conn_param*)) {
  uint8_t timeout = connection.rail->ack_timeout;
  rdma_set_option(connection.id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout,
                  sizeof timeout);
  if (absl::Status status = connection.CreateQueuePair(); !status.ok()) return status;
  const Invitation invitation = connection.Invite(owner_.job());
  const uint8_t reads = std::min(connection.rail->address.reads, connection.remote.reads);
  rdma_conn_param terms{.private_data = &invitation,
                        .private_data_len = sizeof invitation,
                        .responder_resources = reads,
                        .initiator_depth = reads,
                        .retry_count = kRetries,
                        .rnr_retry_count = 7};
  if (propose(connection.id.get(), &terms) == 0) return absl::OkStatus();
  return absl::AbortedError(DeviceError("cannot connect", connection.rail->name).message());
}

void CmConnector::Accept(const Event& event) {
  Owned<rdma_cm_id> id(event.id);
  const Rail& rail = **std::ranges::find_if(
      ports_.rails, [&](const auto& each) { return each->listener.get() == event.listener; });
  Connection* connection =
      event.invitation ? owner_.ConnectionFor(*event.invitation, rail) : nullptr;
  if (connection == nullptr || connection->state == Connection::State::kReady ||
      connection->state == Connection::State::kAbandoned ||
      (connection->state == Connection::State::kDialling && connection->id &&
       owner_.job().Precedes(connection->link->peer))) {
    rdma_reject(id.get(), nullptr, 0);
    return;
  }
  // This replaces this rank's own attempt, or an earlier request that its sender has given up.
  connection->DestroyQueuePair();
  owner_.Watch(*connection);
  connection->state = Connection::State::kAccepting;
  connection->next_try = Clock::time_point::max();
  connection->id = std::move(id);
  connection->id->context = connection;
  connection->Heed(*event.invitation);
  const absl::Status status = Propose(*connection, rdma_accept);
  if (absl::IsAborted(status)) {
    Retry(*connection, {.type = RDMA_CM_EVENT_UNREACHABLE});
  } else if (!status.ok()) {
    owner_.Fail(*connection, status);
  }
}

void CmConnector::Advance(Connection& connection, const Event& event) {
  if (connection.state == Connection::State::kReady) {
    if (event.type == RDMA_CM_EVENT_DISCONNECTED || event.type == RDMA_CM_EVENT_DEVICE_REMOVAL) {
      owner_.Fail(connection, absl::UnavailableError("the connection on " + connection.rail->name +
                                                     " has closed"));
    }
    return;
  }
  absl::Status status;
  switch (event.type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      if (rdma_resolve_route(event.id, kResolveMs) != 0) {
        status = DeviceError("cannot find a route to " + connection.remote.ip.ToString(),
                             connection.rail->name);
      }
      break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      status = Propose(connection, rdma_connect);
      break;
    case RDMA_CM_EVENT_ESTABLISHED:
      if (connection.state == Connection::State::kAccepting) break;
      if (!event.invitation ||
          owner_.ConnectionFor(*event.invitation, *connection.rail) != &connection) {
        status = absl::PermissionDeniedError("another program answered at " +
                                             connection.remote.ip.ToString());
        break;
      }
      connection.Heed(*event.invitation);
      if (!connection.PostSend(News::kCredit))
        status = DeviceError("cannot send", connection.rail->name);
      if (status.ok()) owner_.Ready(connection);
      break;
    default:
      Retry(connection, event);
  }
  if (absl::IsAborted(status)) {
    // Soft-iWARP makes its TCP connection within the call. The peer's kernel answers that even
    // while the peer computes, so a timeout there is the network's.
    Retry(connection, {.type = RDMA_CM_EVENT_CONNECT_ERROR,
                       .status = errno == ETIMEDOUT ? -EHOSTUNREACH : -errno});
  } else if (!status.ok()) {
    owner_.Fail(connection, status);
  }
}

// A rejection settles a tie, and a request times out if the peer is computing, so neither is
// final. Only the network's own failures are, once they have lasted.
void CmConnector::Retry(Connection& connection, const Event& event) {
  const bool no_path = event.type == RDMA_CM_EVENT_ADDR_ERROR ||
                       event.type == RDMA_CM_EVENT_ROUTE_ERROR || event.status == -EHOSTUNREACH ||
                       event.status == -ENETUNREACH;
  const Settings& settings = owner_.job().settings;
  const bool replacing = connection.link->attempts != 0;
  // The peer had a listener on every rail, so if one is missing it has ended.
  if (replacing && event.type == RDMA_CM_EVENT_REJECTED && event.status == kNoListener)
    return owner_.Fail(connection,
                       absl::UnavailableError("it no longer listens on " + connection.rail->name));
  const Clock::time_point now = Clock::now();
  const Clock::duration tried =
      now - std::max(connection.started, std::exchange(connection.last_failed, now));
  connection.pathless_for =
      no_path ? connection.pathless_for + std::min<Clock::duration>(tried, kLongestTry)
              : Clock::duration();
  if (connection.pathless_for >
      std::chrono::seconds(replacing ? settings.peer_timeout_s : settings.connect_timeout_s)) {
    return owner_.Fail(
        connection,
        absl::UnavailableError(absl::StrCat(
            "cannot reach ", connection.remote.ip.ToString(), " from ", connection.rail->name,
            "; check the fabric, or choose with INGOT_VERBS_DEVICES or INGOT_TRANSPORTS")));
  }
  connection.DestroyQueuePair();
  connection.state = Connection::State::kDialling;
  // Ranks that failed together must not all try again together.
  const Clock::duration pause = kFirstPause * (1 << std::min(connection.retries++, 3));
  connection.next_try =
      now + pause / 2 + Clock::duration(Load<uint64_t>(RandomSecret().data()) % pause.count());
}

}  // namespace ingot::verbs
