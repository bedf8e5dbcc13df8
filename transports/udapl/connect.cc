// Builds links, and establishes their connections on first use. The lower rank wins a tie.
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "transports/rdma/warnings.h"
#include "transports/udapl/udapl.h"

namespace ingot::udapl {
namespace {

constexpr std::chrono::milliseconds kRedialAfter(100);

rdma::Closeness Compare(const AdapterAddress& a, const AdapterAddress& b) {
  using enum rdma::Closeness;
  if (a.ip.version != b.ip.version) return kApart;
  if (a.ip.SameAs(b.ip)) return kSamePort;
  return rdma::ShareSubnet(a.ip, b.ip) ? kSameSubnet : kRouted;
}

}  // namespace

std::string UdaplTransport::Address() const {
  std::string bytes;
  for (const Adapter& adapter : adapters_) absl::StrAppend(&bytes, AsBytes(adapter.address));
  return bytes;
}

bool UdaplTransport::Joins(const std::string& a, const std::string& b) {
  return !rdma::MatchRails(TakeAll<AdapterAddress>(a), TakeAll<AdapterAddress>(b), Compare).empty();
}

UdaplLink& UdaplTransport::LinkTo(int peer) {
  const auto [entry, is_new] = links_.try_emplace(peer);
  UdaplLink& link = entry->second;
  link.peer = peer;
  if (absl::Status status = is_new ? BuildLink(link) : absl::OkStatus(); !status.ok()) {
    link.connections.clear();
    link.main = nullptr;
    host_->broken.push_back({peer, std::move(status)});
  }
  return link;
}

absl::Status UdaplTransport::BuildLink(UdaplLink& link) {
  const auto ours = TakeAll<AdapterAddress>(Address());
  const auto theirs = TakeAll<AdapterAddress>(host_->address_of(link.peer, kName));
  const bool lower = host_->job.Precedes(link.peer);
  for (const auto& [i, j] :
       lower ? rdma::MatchRails(ours, theirs, Compare) : rdma::MatchRails(theirs, ours, Compare)) {
    link.connections.push_back(
        {.link = &link,
         .adapter = &*std::next(adapters_.begin(), static_cast<ptrdiff_t>(lower ? i : j)),
         .remote = theirs[lower ? j : i],
         .index = static_cast<uint8_t>(link.connections.size())});
  }
  if (link.connections.empty())
    return absl::NotFoundError("no adapter here is on a network of its node");
  link.main = &link.connections.front();
  return MakeRings(link);
}

absl::Status UdaplTransport::MakeRings(UdaplLink& link) {
  link.region = {};
  if (absl::Status status = link.rings.Allocate(kRingBytes, false); !status.ok()) return status;
  auto region = link.main->adapter->Register(link.rings.memory.data(), link.rings.memory.size(),
                                             Adapter::Use::kRing);
  if (!region.ok()) return region.status();
  link.region = *std::move(region);
  return absl::OkStatus();
}

Link* UdaplTransport::Connect(int peer) {
  UdaplLink& link = LinkTo(peer);
  if (link.main != nullptr) Want(*link.main);
  return &link;
}

// From now on, Progress dials whenever it is neither established nor on its way.
void UdaplTransport::Want(Connection& connection) {
  if (connection.started != Clock::time_point()) return;
  connection.started = Clock::now();
  connecting_.push_back(&connection);
}

absl::Status UdaplTransport::Prepare(Connection& connection, Handle& endpoint) {
  if (connection.completions == DAT_HANDLE_NULL) {
    const auto joined = connection.adapter->JoinDispatcher();
    if (!joined.ok()) return joined.status();
    connection.completions = *joined;
  }
  auto made = connection.adapter->NewEndpoint(
      connection.completions, std::min(connection.adapter->address.reads, connection.remote.reads));
  if (!made.ok()) return made.status();
  endpoint = *std::move(made);
  connection_of_endpoint_[endpoint.get()] = &connection;
  return absl::OkStatus();
}

// OFED's provider follows each completion to its endpoint, so one whose receives may yet be
// flushed is only set aside. Its adapter frees it.
void UdaplTransport::Discard(Connection& connection, Handle& endpoint) {
  if (!endpoint) return;
  connection_of_endpoint_.erase(endpoint.get());
  if (&endpoint == &connection.attempt) return failed_attempts_.push_back(std::move(endpoint));
  discarded_.push_back(endpoint.release());
}

// For the same reason none is freed until all are disconnected: a disconnection reads all of a
// dispatcher's completions, and an endpoint whose peer went first leaves some behind.
UdaplTransport::~UdaplTransport() {
  for (const auto& [endpoint, connection] : connection_of_endpoint_)
    dat_ep_disconnect(endpoint, DAT_CLOSE_ABRUPT_FLAG);
  for (DAT_EP_HANDLE endpoint : discarded_) dat_ep_disconnect(endpoint, DAT_CLOSE_ABRUPT_FLAG);
}

Invitation UdaplTransport::Invite(const Connection& connection) const {
  const UdaplLink& link = *connection.link;
  return {.hello = host_->job.HelloTo(link.peer),
          .key = link.region.remote_key,
          .address = reinterpret_cast<uintptr_t>(link.rings.memory.data()),
          .resume_at = link.resume_at,
          .generation = link.generation,
          .connection = connection.index};
}

// The connection that private data is for. Null unless it is from this job, and came by that
// adapter.
Connection* UdaplTransport::Heed(const void* data, DAT_COUNT bytes, const Adapter& adapter) {
  if (data == nullptr || bytes < DAT_COUNT{sizeof(Invitation)}) return nullptr;
  const auto invitation = Load<Invitation>(data);
  const std::optional<int> peer = host_->job.PeerOf(invitation.hello);
  if (!peer) return nullptr;
  UdaplLink& link = LinkTo(*peer);
  if (link.gone || invitation.connection >= link.connections.size() ||
      link.connections[invitation.connection].adapter != &adapter)
    return nullptr;
  if (link.IsBehind(invitation.generation)) Relink(link, invitation.generation);
  Connection* connection = &link.connections[invitation.connection];
  if (connection != link.main) return connection;
  if (invitation.generation != link.generation) return nullptr;
  // A call that its caller gave up may come after records have.
  if (!connection->heard) link.arriving = invitation.resume_at;
  link.remote_address = invitation.address;
  link.remote_key = invitation.key;
  return connection;
}

void UdaplTransport::Dial(Connection& connection) {
  if (connection.endpoint || connection.attempt || connection.abandoned ||
      Clock::now() < connection.next_try)
    return;
  if (!Survives(connection, Prepare(connection, connection.attempt))) return;
  sockaddr_storage to;
  connection.remote.ip.ToSocketAddress(0, &to);
  Invitation invitation = Invite(connection);
  const DAT_RETURN result =
      dat_ep_connect(connection.attempt.get(), reinterpret_cast<DAT_IA_ADDRESS_PTR>(&to),
                     connection.remote.qualifier, DAT_TIMEOUT_INFINITE, sizeof invitation,
                     &invitation, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
  Survives(connection, connection.adapter->Check(
                           result, "cannot connect to " + connection.remote.ip.ToString()));
}

void UdaplTransport::Answer(DAT_CR_HANDLE request, const Adapter& adapter) {
  DAT_CR_PARAM asked{};
  Connection* connection = dat_cr_query(request, DAT_CR_FIELD_ALL, &asked) == DAT_SUCCESS
                               ? Heed(asked.private_data, asked.private_data_size, adapter)
                               : nullptr;
  if (connection == nullptr || connection->endpoint || connection->abandoned ||
      (connection->attempt && host_->job.Precedes(connection->link->peer)) ||
      !Survives(*connection, Prepare(*connection, connection->endpoint)) ||
      !Survives(*connection, connection->PostReceives(rdma::kReceivesPerConnection))) {
    Reject(request);
    return;
  }
  Invitation invitation = Invite(*connection);
  // It fails if the caller has given up waiting, and it will then call again.
  if (dat_cr_accept(request, connection->endpoint.get(), sizeof invitation, &invitation) !=
      DAT_SUCCESS)
    Discard(*connection, connection->endpoint);
}

void UdaplTransport::Follow(const DAT_EVENT& event) {
  const DAT_CONNECTION_EVENT_DATA& data = event.event_data.connect_event_data;
  const auto found = connection_of_endpoint_.find(data.ep_handle);
  if (found == connection_of_endpoint_.end()) return;
  Connection& connection = *found->second;
  const bool dialled = data.ep_handle == connection.attempt.get();
  if (event.event_number != DAT_CONNECTION_EVENT_ESTABLISHED) {
    if (!dialled && connection.established) {
      Survives(connection, absl::UnavailableError("its connection on " + connection.adapter->name +
                                                  " has ended"));
      return;
    }
    // A rejection settles a tie, and a request times out if the peer is computing: neither is
    // final.
    Discard(connection, dialled ? connection.attempt : connection.endpoint);
    connection.next_try = Clock::now() + kRedialAfter;
    return;
  }
  if (dialled) {
    if (Heed(data.private_data, data.private_data_size, *connection.adapter) != &connection) {
      Survives(connection, absl::PermissionDeniedError("another program answered at " +
                                                       connection.remote.ip.ToString()));
      return;
    }
    // If there is one, it answered a call that its caller had given up.
    Discard(connection, connection.endpoint);
    connection.endpoint = std::move(connection.attempt);
    connection.heard = true;
  }
  connection.established = true;
  connection.answered = Clock::now();
  // The other end sends nothing before this, so only now are receives needed.
  if (dialled && Survives(connection, connection.PostReceives(rdma::kReceivesPerConnection)))
    Survives(connection, connection.PostSend(rdma::News::kCredit));
  Resume(*connection.link);
}

bool UdaplTransport::Progress() {
  bool happened = false;
  // Their last events are taken before a new endpoint can have the same handle.
  failed_attempts_.clear();
  DAT_EVENT event;
  for (const Adapter& adapter : adapters_) {
    for (; dat_evd_dequeue(adapter.connections.get(), &event) == DAT_SUCCESS; happened = true)
      Follow(event);
  }
  for (const Adapter& adapter : adapters_) {
    for (; dat_evd_dequeue(adapter.requests.get(), &event) == DAT_SUCCESS; happened = true)
      Answer(event.event_data.cr_arrival_event_data.cr_handle, adapter);
  }
  CheckLiveness();
  happened |= Recover();
  std::erase_if(connecting_, [](const Connection* connection) {
    return connection->established || connection->abandoned;
  });
  for (Connection* connection : connecting_) {
    Dial(*connection);
    if (connection == connection->link->main)
      rdma::WarnIfSilent(*host_, connection->link->peer, connection->adapter->name,
                         connection->started, connection->warned);
  }
  return happened || !with_news_.empty();
}

}  // namespace ingot::udapl
