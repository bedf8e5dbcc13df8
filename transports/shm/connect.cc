// Opens the shared-memory transport, and passes segments between ranks.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/text.h"
#include "platform/limits.h"
#include "platform/local_socket.h"
#include "platform/memory.h"
#include "platform/network.h"
#include "transports/shm/shm.h"

namespace ingot::shm {
namespace {

constexpr size_t kMostStrangers = 1024;

std::string SocketName(uint64_t number) { return absl::StrCat("ingot-", absl::Hex(number)); }

// A rank's rings together stay near 2 MiB, up to 64 ranks on a node.
uint32_t RingBytes(const Job& job) {
  if (job.settings.shm_ring_size != Settings::kAuto) return job.settings.shm_ring_size;
  return std::clamp<uint32_t>(std::bit_floor<uint32_t>((2 << 20) / job.ranks_on_node), 32 << 10,
                              256 << 10);
}

absl::Status MapSegment(const Job& job, Fifo& fifo, int fd, ring::Shape shape) {
  auto memory = platform::Mapping::Shared(fd);
  if (!memory.ok()) return memory.status();
  if (memory->size() < sizeof(Segment) + shape.footprint()) {
    return absl::DataLossError("its shared memory is too small");
  }
  fifo.memory = *std::move(memory);
  fifo.segment = reinterpret_cast<Segment*>(fifo.memory.data());
  // With few ranks memory matters less than the page faults of a ring's first lap.
  for (size_t at = 0; job.ranks_on_node <= 4 && at < fifo.memory.size(); at += 4096)
    static_cast<void>(*reinterpret_cast<volatile char*>(fifo.memory.data() + at));
  return absl::OkStatus();
}

}  // namespace

Component ShmTransport::Open(TransportHost& host) {
  host_ = &host;
  const Job& job = host.job;
  shape_ = ring::Shape(RingBytes(job), false);
  // Oversubscribed ranks sleep so often that a fence per message is the cheaper side of the
  // bargain.
  address_ = {.host_id = job.host_id,
              .socket = Load<uint64_t>(RandomSecret().data()),
              .user = geteuid(),
              .remote_fence = !job.oversubscribed && platform::EnableRemoteFence()};

  auto listener = platform::ListenLocal(SocketName(address_.socket));
  absl::Status status = listener.status();
  const size_t segment_bytes = sizeof(Segment) + shape_.footprint();
  status.Update(platform::CreateSharedMemory(segment_bytes).status());
  status.Update(poller_.Open());
  if (!status.ok()) {
    return {.name = std::string(kName),
            .problem = {std::string(status.message()),
                        platform::CheckFileSize(segment_bytes).ok()
                            ? "allow anonymous shared memory and Unix sockets in the job's sandbox"
                            : "raise ulimit -f, or lower INGOT_SHM_RING_SIZE"}};
  }
  listener_ = *std::move(listener);
  poller_.Watch(listener_.get(), nullptr);
  platform::RaiseDescriptorLimit(size_t{2} * job.ranks_on_node + 512);

  char byte = 0;
  const bool direct =
      job.settings.shm_direct_copy &&
      platform::ReadProcess(getpid(), reinterpret_cast<uintptr_t>(&address_), &byte, 1);
  if (direct && job.ranks_on_node > 1) platform::AllowCopiesBySiblings();
  return {
      .name = std::string(kName),
      .usable = true,
      .devices = {{.name = "memory",
                   .facts = {{"ring", FormatBytes(RingBytes(job))},
                             {"large messages", direct ? "direct copy" : "through the ring"}}}}};
}

std::string ShmTransport::Address() const { return std::string(AsBytes(address_)); }

bool ShmTransport::Joins(const std::string& a, const std::string& b) {
  if (a.size() != sizeof(ShmAddress) || b.size() != sizeof(ShmAddress)) return false;
  const auto one = Load<ShmAddress>(a.data());
  const auto other = Load<ShmAddress>(b.data());
  return one.host_id == other.host_id && one.user == other.user;
}

ShmLink& ShmTransport::LinkTo(int peer) {
  auto place =
      std::ranges::lower_bound(links_, peer, {}, [](const auto& link) { return link->peer; });
  if (place == links_.end() || (*place)->peer != peer) {
    place = links_.insert(place, std::make_unique<ShmLink>());
    (*place)->peer = peer;
  }
  return **place;
}

Link* ShmTransport::Connect(int peer) {
  ShmLink& link = LinkTo(peer);
  if (link.out != nullptr) return &link;
  const absl::Status created = CreateSegment(link);
  const absl::StatusOr<bool> offered = created.ok() ? TryToOffer(link) : created;
  if (!offered.ok()) {
    Break(link, offered.status().message());
  } else if (!*offered) {
    unoffered_.push_back(&link);
  }
  return &link;
}

void ShmTransport::Forget(int peer) {
  std::erase_if(links_, [&](const std::unique_ptr<ShmLink>& link) {
    if (link->peer != peer) return false;
    incoming_.Remove(link.get());
    std::erase(unoffered_, link.get());
    for (Fifo* fifo : {link->in, link->out}) {
      if (fifo != nullptr) Close(*fifo);
    }
    fifos_.remove_if([&](const Fifo& fifo) { return fifo.link == link.get(); });
    return true;
  });
}

absl::Status ShmTransport::CreateSegment(ShmLink& link) {
  const std::string published = host_->address_of(link.peer, kName);
  if (!Joins(published, Address())) return absl::NotFoundError("it is not on this node");
  const auto address = Load<ShmAddress>(published.data());
  auto fd = platform::CreateSharedMemory(sizeof(Segment) + shape_.footprint());
  if (!fd.ok()) return fd.status();
  Fifo fifo{.remote_fence = address_.remote_fence != 0 && address.remote_fence != 0, .link = &link};
  if (absl::Status status = MapSegment(host_->job, fifo, fd->get(), shape_); !status.ok())
    return status;
  link.out = &fifos_.emplace_back(std::move(fifo));
  link.socket_name = address.socket;
  link.unoffered = *std::move(fd);
  return absl::OkStatus();
}

absl::StatusOr<bool> ShmTransport::TryToOffer(ShmLink& link) {
  Fifo& fifo = *link.out;
  if (!fifo.socket) {
    auto socket = platform::ConnectLocal(SocketName(link.socket_name));
    if (!socket.ok()) return socket.status();
    if (!*socket) return false;
    const auto process = platform::PeerOfSameUser(socket->get());
    if (!process) return absl::PermissionDeniedError("another user holds its socket");
    LearnProcess(link, *process);
    fifo.socket = *std::move(socket);
    poller_.Watch(fifo.socket.get(), &fifo);
  }
  const Offer offer{host_->job.HelloTo(link.peer), shape_.lines() * ring::kLine, fifo.remote_fence};
  auto sent =
      platform::SendDescriptor(fifo.socket.get(), &offer, sizeof offer, link.unoffered.get());
  if (sent.value_or(false)) {
    link.unoffered = {};
    // Only now, so that no send completes while its record has no way to the receiver.
    link.writer = ring::Writer(fifo.segment->ring(), shape_);
  }
  return sent;
}

void ShmTransport::LearnProcess(ShmLink& link, pid_t process) const {
  if (host_->job.settings.shm_direct_copy) link.process = process;
}

bool ShmTransport::ProgressSockets() {
  bool happened = false;
  for (void* token : poller_.Ready()) {
    happened = true;
    auto* fifo = static_cast<Fifo*>(token);
    if (fifo == nullptr) {
      AcceptAll();
    } else if (fifo->link != nullptr) {
      ReceiveWakeups(*fifo);
    }
  }
  // Silent ones are bounded in number, not in time: a rank of this job may be slow to offer.
  for (auto fifo = strangers_.begin(); fifo != strangers_.end();) {
    const auto current = fifo++;
    if (ReceiveOffer(*current)) {
      fifos_.splice(fifos_.end(), strangers_, current);
      happened = true;
    } else if (!current->socket || strangers_.size() > kMostStrangers) {
      Close(*current);
      strangers_.erase(current);
    }
  }
  happened |= 0 != std::erase_if(unoffered_, [&](ShmLink* link) {
                const auto offered = TryToOffer(*link);
                if (!offered.ok()) Break(*link, offered.status().message());
                return offered.value_or(true);
              });
  return happened;
}

void ShmTransport::AcceptAll() {
  for (size_t i = 0; i < kMostStrangers; ++i) {
    platform::UniqueFd socket = platform::Accept(listener_.get());
    if (!socket && errno == EMFILE) {
      host_->broken.push_back({-1, platform::ErrnoStatus("cannot accept a rank on this node")});
    }
    if (!socket) return;
    if (!platform::PeerOfSameUser(socket.get())) continue;
    Fifo& fifo = strangers_.emplace_back(Fifo{.socket = std::move(socket)});
    poller_.Watch(fifo.socket.get(), &fifo);
  }
}

// Closes the fifo if the offer is not from a known peer.
bool ShmTransport::ReceiveOffer(Fifo& fifo) {
  Offer offer{};
  platform::UniqueFd fd;
  const ssize_t got = platform::ReceiveDescriptor(fifo.socket.get(), &offer, sizeof offer, &fd);
  if (got < 0 && platform::ShouldRetry()) return false;
  const std::optional<int> peer =
      got == sizeof offer ? host_->job.PeerOf(offer.hello) : std::nullopt;
  if (!peer || !ring::Shape::IsValidSize(offer.ring_bytes) || LinkTo(*peer).in != nullptr) {
    Close(fifo);
    return false;
  }
  ShmLink& link = LinkTo(*peer);
  const ring::Shape shape(offer.ring_bytes, false);
  const absl::Status mapped =
      fd ? MapSegment(host_->job, fifo, fd.get(), shape)
         : absl::ResourceExhaustedError("no descriptor is free for its memory; raise ulimit -n");
  if (!mapped.ok()) {
    Break(link, mapped.message());
    Close(fifo);
    return false;
  }
  fifo.remote_fence = offer.remote_fence != 0;
  fifo.link = &link;
  link.in = &fifo;
  link.reader = ring::Reader(fifo.segment->ring(), shape);
  LearnProcess(link, platform::PeerOfSameUser(fifo.socket.get()).value_or(0));
  incoming_.Add(&link);
  return true;
}

void ShmTransport::ReceiveWakeups(Fifo& fifo) {
  char byte = 0;
  ssize_t got = 0;
  while ((got = recv(fifo.socket.get(), &byte, 1, 0)) > 0) continue;
  if (got < 0 && platform::ShouldRetry()) return;
  Close(fifo);
  Break(*fifo.link, "its process has ended");
}

void ShmTransport::Close(Fifo& fifo) {
  if (fifo.socket) poller_.Forget(fifo.socket.get());
  fifo.socket = {};
}

}  // namespace ingot::shm
