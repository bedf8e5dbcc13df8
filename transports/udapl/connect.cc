// Builds links, and connects their lanes on first use. The lower rank wins a tie.
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "transports/rdma/warnings.h"
#include "transports/udapl/udapl.h"

namespace ingot::udapl {
namespace {

constexpr uint32_t kRingBytes = 32 << 10;
static_assert(kRingBytes <= rdma::kLargestChunk, "an endpoint writes no more at once");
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
    link.lanes.clear();
    host_->broken.push_back({peer, std::move(status)});
  }
  return link;
}

absl::Status UdaplTransport::BuildLink(UdaplLink& link) {
  if (absl::Status status = link.rings.Allocate(kRingBytes, false); !status.ok()) return status;
  const auto ours = TakeAll<AdapterAddress>(Address());
  const auto theirs = TakeAll<AdapterAddress>(host_->address_of(link.peer, kName));
  const bool lower = host_->job.rank < link.peer;
  for (const auto& [i, j] :
       lower ? rdma::MatchRails(ours, theirs, Compare) : rdma::MatchRails(theirs, ours, Compare)) {
    link.lanes.push_back(
        {.link = &link,
         .adapter = &*std::next(adapters_.begin(), static_cast<ptrdiff_t>(lower ? i : j)),
         .remote = theirs[lower ? j : i],
         .index = static_cast<uint8_t>(link.lanes.size())});
  }
  if (link.lanes.empty()) return absl::NotFoundError("no adapter here is on a network of its node");
  auto region = link.lanes.front().adapter->Register(link.rings.memory.data(),
                                                     link.rings.memory.size(), Adapter::Use::kRing);
  if (!region.ok()) return region.status();
  link.region = *std::move(region);
  return absl::OkStatus();
}

Link* UdaplTransport::Connect(int peer) {
  UdaplLink& link = LinkTo(peer);
  if (!link.lanes.empty()) Want(link.lanes.front());
  return &link;
}

// From now on, Progress dials whenever the lane has no connection and none on its way.
void UdaplTransport::Want(Lane& lane) {
  if (lane.started != Clock::time_point()) return;
  lane.started = Clock::now();
  connecting_.push_back(&lane);
  Dial(lane);
}

absl::Status UdaplTransport::Prepare(Lane& lane, Handle& endpoint) {
  if (lane.completions == DAT_HANDLE_NULL) {
    const auto joined = lane.adapter->JoinDispatcher();
    if (!joined.ok()) return joined.status();
    lane.completions = *joined;
  }
  auto made = lane.adapter->NewEndpoint(lane.completions,
                                        std::min(lane.adapter->address.reads, lane.remote.reads));
  if (!made.ok()) return made.status();
  endpoint = *std::move(made);
  lane_of_endpoint_[endpoint.get()] = &lane;
  absl::Status status;
  for (uint32_t i = 0; i < rdma::kReceivesPerLane; ++i)
    status.Update(lane.PostReceive(endpoint.get()));
  return status;
}

// OFED's provider follows each completion to its endpoint, so one whose receives may yet be
// flushed is only set aside. Its adapter frees it.
void UdaplTransport::Discard(Handle& endpoint) {
  if (!endpoint) return;
  lane_of_endpoint_.erase(endpoint.get());
  discarded_.push_back(endpoint.release());
}

// For the same reason none is freed until all are disconnected: a disconnection reads all of a
// dispatcher's completions, and an endpoint whose peer went first leaves some behind.
UdaplTransport::~UdaplTransport() {
  for (const auto& [endpoint, lane] : lane_of_endpoint_)
    dat_ep_disconnect(endpoint, DAT_CLOSE_ABRUPT_FLAG);
  for (DAT_EP_HANDLE endpoint : discarded_) dat_ep_disconnect(endpoint, DAT_CLOSE_ABRUPT_FLAG);
}

Invitation UdaplTransport::Invite(const Lane& lane) const {
  const UdaplLink& link = *lane.link;
  return {host_->job.HelloTo(link.peer), link.region.remote_key,
          reinterpret_cast<uintptr_t>(link.rings.memory.data()), lane.index};
}

// The lane that private data is for. Null unless it is from this job, and came by that adapter.
Lane* UdaplTransport::Heed(const void* data, DAT_COUNT bytes, const Adapter& adapter) {
  if (data == nullptr || bytes < DAT_COUNT{sizeof(Invitation)}) return nullptr;
  const auto invitation = Load<Invitation>(data);
  if (!host_->job.Accepts(invitation.hello)) return nullptr;
  UdaplLink& link = LinkTo(invitation.hello.from);
  if (invitation.lane >= link.lanes.size() || link.lanes[invitation.lane].adapter != &adapter)
    return nullptr;
  link.remote_address = invitation.address;
  link.remote_key = invitation.key;
  return &link.lanes[invitation.lane];
}

void UdaplTransport::Dial(Lane& lane) {
  if (lane.endpoint || lane.attempt || lane.abandoned || Clock::now() < lane.next_try) return;
  if (!Survives(lane, Prepare(lane, lane.attempt))) return;
  sockaddr_storage to;
  lane.remote.ip.ToSocketAddress(0, &to);
  Invitation invitation = Invite(lane);
  const DAT_RETURN result =
      dat_ep_connect(lane.attempt.get(), reinterpret_cast<DAT_IA_ADDRESS_PTR>(&to),
                     lane.remote.qualifier, DAT_TIMEOUT_INFINITE, sizeof invitation, &invitation,
                     DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
  Survives(lane, lane.adapter->Check(result, "cannot connect to " + lane.remote.ip.ToString()));
}

void UdaplTransport::Answer(DAT_CR_HANDLE request, const Adapter& adapter) {
  DAT_CR_PARAM asked{};
  Lane* lane = dat_cr_query(request, DAT_CR_FIELD_ALL, &asked) == DAT_SUCCESS
                   ? Heed(asked.private_data, asked.private_data_size, adapter)
                   : nullptr;
  if (lane == nullptr || lane->endpoint || lane->abandoned ||
      (lane->attempt && host_->job.rank < lane->link->peer) ||
      !Survives(*lane, Prepare(*lane, lane->endpoint))) {
    Reject(request);
    return;
  }
  Invitation invitation = Invite(*lane);
  // It fails if the caller has given up waiting, and it will then call again.
  if (dat_cr_accept(request, lane->endpoint.get(), sizeof invitation, &invitation) != DAT_SUCCESS)
    Discard(lane->endpoint);
}

void UdaplTransport::Follow(const DAT_EVENT& event) {
  const DAT_CONNECTION_EVENT_DATA& data = event.event_data.connect_event_data;
  const auto found = lane_of_endpoint_.find(data.ep_handle);
  if (found == lane_of_endpoint_.end()) return;
  Lane& lane = *found->second;
  const bool dialled = data.ep_handle == lane.attempt.get();
  if (event.event_number != DAT_CONNECTION_EVENT_ESTABLISHED) {
    if (!dialled && lane.established) {
      Survives(lane,
               absl::UnavailableError("its connection on " + lane.adapter->name + " has ended"));
      return;
    }
    // A rejection settles a tie, and a request times out if the peer is computing: neither is
    // final.
    Discard(dialled ? lane.attempt : lane.endpoint);
    lane.next_try = Clock::now() + kRedialAfter;
    return;
  }
  if (dialled) {
    if (Heed(data.private_data, data.private_data_size, *lane.adapter) != &lane) {
      Survives(lane, absl::PermissionDeniedError("another program answered at " +
                                                 lane.remote.ip.ToString()));
      return;
    }
    Discard(lane.endpoint);  // If there is one, it answered a call that its caller had given up.
    lane.endpoint = std::move(lane.attempt);
    lane.heard = true;
  }
  lane.established = true;
  if (dialled) Survives(lane, lane.PostSend(rdma::News::kCredit));
  Resume(*lane.link);
}

bool UdaplTransport::Progress() {
  bool happened = false;
  for (const Adapter& adapter : adapters_) {
    DAT_EVENT event;
    for (; dat_evd_dequeue(adapter.connections.get(), &event) == DAT_SUCCESS; happened = true)
      Follow(event);
    for (; dat_evd_dequeue(adapter.requests.get(), &event) == DAT_SUCCESS; happened = true)
      Answer(event.event_data.cr_arrival_event_data.cr_handle, adapter);
  }
  std::erase_if(connecting_, [](const Lane* lane) { return lane->established || lane->abandoned; });
  for (Lane* lane : connecting_) {
    Dial(*lane);
    if (lane->index == 0)
      rdma::WarnIfSilent(*host_, lane->link->peer, lane->adapter->name, lane->started,
                         lane->warned);
  }
  return happened;
}

}  // namespace ingot::udapl
