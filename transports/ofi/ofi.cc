#include "transports/ofi/ofi.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "transports/ofi/probe.h"
#include "transports/rdma/warnings.h"

namespace ingot::ofi {
namespace {

constexpr size_t kReceiveBuffers = 64;
constexpr size_t kSendBuffers = 128;
constexpr uint16_t kMostInFlight = 16;
// A packet costs far more than a record. So with this many unfinished, small records gather until
// the next poll.
constexpr uint16_t kPromptPackets = 2;
constexpr size_t kMostSparePackets = 16;
constexpr size_t kLengthBytes = sizeof(uint64_t);

size_t Footprint(size_t record) { return kLengthBytes + (record + 7) / 8 * 8; }

}  // namespace

Component OfiTransport::Open(TransportHost& host) {
  host_ = &host;
  Component found = Probe(host.job, endpoint_);
  if (const absl::Status status = found.usable ? MakeBuffers() : absl::OkStatus(); !status.ok()) {
    found.usable = false;
    found.problem = {std::string(status.message()), "raise the limit with 'ulimit -l unlimited'"};
  }
  return found;
}

absl::Status OfiTransport::MakeBuffers() {
  auto memory = platform::Mapping::Private((kSendBuffers + kReceiveBuffers) * kPacketBytes);
  if (!memory.ok()) return memory.status();
  buffers_ = *std::move(memory);
  if (endpoint_.registers_local_buffers()) {
    auto region = endpoint_.Register({buffers_.data(), buffers_.size()}, FI_SEND | FI_RECV);
    if (!region.ok()) return region.status();
    region_ = *std::move(region);
  }
  operations_.resize(kSendBuffers + kReceiveBuffers);
  for (size_t i = 0; i < operations_.size(); ++i) {
    const bool sends = i < kSendBuffers;
    operations_[i] = {.kind = sends ? Operation::Kind::kSend : Operation::Kind::kReceive,
                      .buffer = buffers_.data() + i * kPacketBytes};
    (sends ? idle_sends_ : idle_receives_).push_back(&operations_[i]);
  }
  PostReceives();
  return absl::OkStatus();
}

// What two ends must have in common, a null, and then the endpoint's name.
std::string OfiTransport::Address() const {
  const fi_info& info = endpoint_.info();
  const absl::string_view provider = info.fabric_attr->prov_name;
  return absl::StrCat(provider, " ", info.addr_format, " ",
                      provider == "shm" ? host_->job.host_id : 0, absl::string_view("", 1),
                      endpoint_.name());
}

bool OfiTransport::Joins(const std::string& a, const std::string& b) {
  return !a.empty() && std::strcmp(a.c_str(), b.c_str()) == 0;
}

Link* OfiTransport::Connect(int peer) {
  const auto [entry, is_new] = links_.try_emplace(peer);
  OfiLink& link = entry->second;
  if (!is_new) return &link;
  link.peer = peer;
  link.hello = host_->job.HelloTo(peer);
  const std::string theirs = host_->address_of(peer, kName);
  const auto address = endpoint_.Insert(theirs.substr(theirs.find('\0') + 1));
  address.ok() ? void(link.address = *address) : Break(link, address.status());
  return &link;
}

void OfiTransport::Forget(int peer) {
  const auto entry = links_.extract(peer);
  if (entry.empty()) return;
  const auto orphan = [&](Operation& operation) {
    if (operation.link == &entry.mapped()) operation.link = &forgotten_;
  };
  std::ranges::for_each(operations_, orphan);
  std::ranges::for_each(reads_, orphan);
  std::erase(waiting_, &entry.mapped());
  std::erase_if(early_, [&](const auto& packet) { return packet.first.first == peer; });
}

std::byte* OfiTransport::Reserve(Link* link, size_t bytes) {
  OfiLink& own = Own(link);
  if (own.address == FI_ADDR_NOTAVAIL) return nullptr;
  if (own.staged && own.staged->used + Footprint(bytes) > kPacketBytes && !Send(own))
    return nullptr;
  if (!own.staged) {
    if (spare_packets_.empty()) spare_packets_.push_back(std::make_unique<Packet>());
    own.staged = std::move(spare_packets_.back());
    spare_packets_.pop_back();
    own.staged->used = sizeof(PacketHeader);
    if (!std::exchange(own.waiting, true)) waiting_.push_back(&own);
  }
  return own.staged->bytes + own.staged->used + kLengthBytes;
}

void OfiTransport::Publish(Link* link, size_t bytes) {
  Packet& packet = *Own(link).staged;
  Store(packet.bytes + packet.used, uint64_t{bytes});
  packet.used += Footprint(bytes);
}

void OfiTransport::Push(Link* link) {
  OfiLink& own = Own(link);
  if (own.staged && (own.in_flight < kPromptPackets || own.staged->used > kPacketBytes / 4))
    Send(own);
}

// Returns whether nothing is left staged.
bool OfiTransport::Send(OfiLink& link) {
  if (!link.staged) return true;
  if (idle_sends_.empty() || link.in_flight == kMostInFlight) return false;
  Packet& packet = *link.staged;
  Operation& operation = *idle_sends_.back();
  operation.link = &link;
  Store(packet.bytes, PacketHeader{link.hello, link.sent});
  std::memcpy(operation.buffer, packet.bytes, packet.used);
  const ssize_t code = fi_send(endpoint_.get(), operation.buffer, packet.used,
                               DescriptorOf(region_), link.address, &operation);
  if (code != 0) {
    if (code != -FI_EAGAIN) Break(link, Check(code, "cannot send"));
    return false;
  }
  idle_sends_.pop_back();
  ++link.sent;
  ++link.in_flight;
  link.refused_since = {};
  if (spare_packets_.size() < kMostSparePackets) spare_packets_.push_back(std::move(link.staged));
  link.staged = nullptr;
  return true;
}

void OfiTransport::PostReceives() {
  for (; !idle_receives_.empty(); idle_receives_.pop_back()) {
    Operation& operation = *idle_receives_.back();
    const ssize_t code = fi_recv(endpoint_.get(), operation.buffer, kPacketBytes,
                                 DescriptorOf(region_), FI_ADDR_UNSPEC, &operation);
    if (code == 0) continue;
    if (code != -FI_EAGAIN) host_->broken.push_back({-1, Check(code, "cannot post a receive")});
    return;
  }
}

bool OfiTransport::PollEndpoint(Deliverer deliver) {
  // Only now, so that it does not delay the answer to what the last poll found.
  PostReceives();
  std::erase_if(waiting_, [this](OfiLink* link) { return !(link->waiting = !Send(*link)); });
  if (reads_to_issue_) IssueReads();
  fi_cq_msg_entry entries[32];
  const ssize_t count = fi_cq_read(endpoint_.completions(), entries, std::size(entries));
  for (ssize_t i = 0; i < count; ++i)
    Complete(*static_cast<Operation*>(entries[i].op_context), entries[i].len, deliver);
  if (count == -FI_EAVAIL) {
    TakeError();
  } else if (count < 0 && count != -FI_EAGAIN && count != -FI_EINTR) {
    host_->broken.push_back({-1, Check(count, "libfabric's completion queue has failed")});
  }
  return count > 0 || count == -FI_EAVAIL;
}

void OfiTransport::Complete(Operation& operation, size_t bytes, Deliverer deliver) {
  switch (operation.kind) {
    case Operation::Kind::kSend:
      --operation.link->in_flight;
      return idle_sends_.push_back(&operation);
    case Operation::Kind::kReceive:
      Receive({operation.buffer, std::min(bytes, kPacketBytes)}, deliver);
      return idle_receives_.push_back(&operation);
    case Operation::Kind::kRead:
      return CompleteRead(static_cast<PendingRead&>(operation), true);
  }
}

void OfiTransport::TakeError() {
  fi_cq_err_entry error{};
  if (fi_cq_readerr(endpoint_.completions(), &error, 0) != 1) return;
  auto* operation = static_cast<Operation*>(error.op_context);
  const absl::Status cause = Check(-std::max(error.err, 1), "libfabric reports");
  if (operation == nullptr) return host_->broken.push_back({-1, cause});
  if (operation->kind == Operation::Kind::kRead)
    return CompleteRead(static_cast<PendingRead&>(*operation), false);
  // A receive fails for a stranger's packet, or for one whose sender gets an error too.
  if (operation->kind == Operation::Kind::kSend) Break(*operation->link, cause);
  Complete(*operation, 0, [](Link*, Bytes) {});
}

void OfiTransport::Receive(Bytes packet, Deliverer deliver) {
  if (packet.size() < sizeof(PacketHeader)) return;
  const auto [hello, number] = Load<PacketHeader>(packet.data());
  const int from = host_->job.PeerOf(hello).value_or(-1);
  if (from < 0) return;
  OfiLink& link = Own(Connect(from));
  if (packet.size() % 8 != 0) return Break(link, absl::DataLossError("it sent a malformed packet"));
  if (number != link.received) {
    std::vector<uint64_t>& copy = early_[{from, number}];
    copy.resize(packet.size() / 8);
    std::memcpy(copy.data(), packet.data(), packet.size());
    return;
  }
  Unpack(link, packet, deliver);
  while (const auto next = early_.extract({from, link.received}))
    Unpack(link, std::as_bytes(std::span(next.mapped())), deliver);
}

void OfiTransport::Unpack(OfiLink& link, Bytes packet, Deliverer deliver) {
  ++link.received;
  for (Bytes rest = packet.subspan(sizeof(PacketHeader)); !rest.empty();) {
    const auto length = Load<uint64_t>(rest.data());
    if (length > rest.size() - kLengthBytes)
      return Break(link, absl::DataLossError("it sent a malformed record"));
    deliver(&link, rest.subspan(kLengthBytes, length));
    rest = rest.subspan(Footprint(length));
  }
}

// A provider refuses sends until the peer has answered, which it does only within MPI.
bool OfiTransport::Progress() {
  for (OfiLink* link : waiting_) {
    if (!link->staged) continue;
    if (link->refused_since == Clock::time_point()) link->refused_since = Clock::now();
    rdma::WarnIfSilent(*host_, link->peer, endpoint_.info().domain_attr->name, link->refused_since,
                       link->warned);
  }
  return false;
}

void OfiTransport::Break(OfiLink& link, absl::Status cause) {
  if (&link == &forgotten_) return;
  link.address = FI_ADDR_NOTAVAIL;
  link.staged = nullptr;
  host_->broken.push_back({link.peer, std::move(cause)});
}

}  // namespace ingot::ofi
