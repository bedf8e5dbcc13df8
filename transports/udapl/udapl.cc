#include "transports/udapl/udapl.h"

#include "absl/strings/str_cat.h"
#include "platform/memory.h"

namespace ingot::udapl {

Component UdaplTransport::Open(TransportHost& host) {
  host_ = &host;
  // The other half is left for rings, which have no slower way to fall back on.
  may_pin_ = platform::LockedMemoryLimit().value_or(UINT64_MAX) / 2;
  return Probe(host.job, &adapters_);
}

std::byte* UdaplTransport::RoomFor(UdaplLink& link, size_t bytes) {
  const bool can_post =
      link.main != nullptr && link.main->ready() && link.main->room() >= kRoomForRecord;
  return can_post ? link.rings.Reserve(bytes) : nullptr;
}

void UdaplTransport::Publish(Link* link, size_t bytes) {
  Connection& connection = *Own(link).main;
  ++Own(link).sent;
  Survives(connection, connection.PostWrite(Own(link).rings.Publish(bytes)));
}

bool UdaplTransport::TakeCompletions() {
  bool any = false;
  for (const Adapter& adapter : adapters_) {
    for (const Adapter::Dispatcher& dispatcher : adapter.dispatchers) {
      for (DAT_EVENT event; dat_evd_dequeue(dispatcher.handle.get(), &event) == DAT_SUCCESS;
           any = true)
        Complete(event.event_data.dto_completion_event_data);
    }
  }
  return any;
}

bool UdaplTransport::PollAdapters(absl::FunctionRef<void(Link*, Bytes)> deliver) {
  const bool any = TakeCompletions() || !with_news_.empty();
  // Delivering never adds to this list: only Complete does.
  for (UdaplLink* link : with_news_) {
    link->has_news = false;
    if (link->gone) continue;
    const int count = link->rings.Drain([&](Bytes record) {
      if (link->TakeArrival()) deliver(link, record);
    });
    if (count < 0)
      host_->broken.push_back({link->peer, absl::DataLossError("it sent a malformed record")});
    Resume(*link);
  }
  with_news_.clear();
  return any;
}

void UdaplTransport::Complete(const DAT_DTO_COMPLETION_EVENT_DATA& completion) {
  const auto found = connection_of_endpoint_.find(completion.ep_handle);
  if (found == connection_of_endpoint_.end() || found->second->abandoned) return;
  Connection& connection = *found->second;
  UdaplLink& link = *connection.link;
  if (completion.status != DAT_DTO_SUCCESS) {
    // Until it is established, the connection's events decide what becomes of an endpoint.
    if (connection.established && completion.ep_handle == connection.endpoint.get())
      Survives(connection,
               absl::UnavailableError(absl::StrCat(
                   connection.adapter->name, " reports completion status ", completion.status)));
    return;
  }
  if (completion.user_cookie.as_64 == Connection::kReceive) {
    connection.heard = true;
    link.rings.Hear(static_cast<rdma::News>(completion.transfered_length));
    // Before the record is read and credited, so that the peer never finds too few.
    Survives(connection, connection.PostReceives(1));
  } else if (const Connection::Posted done = connection.Complete(completion.user_cookie.as_64);
             done.bytes != 0) {
    CompleteRead(connection, done);
  }
  if (!std::exchange(link.has_news, true)) with_news_.push_back(&link);
}

void UdaplTransport::CompleteRead(Connection& connection, const Connection::Posted& done) {
  UdaplLink& link = *connection.link;
  if (done.read == nullptr) {
    if (link.wants_proof) return;
    for (Connection& each : link.connections)
      each.WarnOfFaults(*host_, link.peer, each.adapter->name);
    return;
  }
  connection.adapter->reads.transfers += 1;
  connection.adapter->reads.bytes += done.bytes;
  if (--done.read->in_flight != 0 || done.read->issued < done.read->transfer.bytes) return;
  host_->finished.push_back({done.read->transfer.cookie, true});
  may_pin_ += done.read->registration.pinned;
  link.reads.erase(std::ranges::find_if(
      link.reads, [&](const PendingRead& each) { return &each == done.read; }));
}

// Posts what was waiting for room or for a connection.
void UdaplTransport::Resume(UdaplLink& link) {
  const auto can_post = [](const Connection& connection, uint32_t requests) {
    return connection.ready() && connection.room() >= requests;
  };
  Connection& main = *link.main;
  if (main.ready()) link.attempts = 0;
  if (link.rings.OwesCredit() && can_post(main, 2))
    Survives(main, main.PostWrite(link.rings.Credit()));
  link.Replay([&](size_t bytes) { return RoomFor(link, bytes); },
              [&](size_t bytes) { Publish(&link, bytes); });
  if (link.wants_proof && main.ready()) Ping(main);
  rdma::Stripe(
      link.reads, link.connections,
      [&](const Connection& connection, const PendingRead&) {
        return can_post(connection, 3) && connection.reads < kReadsPerConnection ? connection.reads
                                                                                 : rdma::kFull;
      },
      [&](Connection& connection, PendingRead& read, uint64_t bytes) {
        return Survives(connection, connection.PostRead(read, bytes));
      });
}

// Nothing here can tell when memory is unmapped, so a buffer is registered for each message.
std::optional<Registration> UdaplTransport::Register(UdaplLink& link, std::byte* data, size_t bytes,
                                                     Adapter::Use use) {
  Registration registration{.pinned = bytes * link.connections.size()};
  if (registration.pinned > may_pin_) return std::nullopt;
  for (const Connection& connection : link.connections) {
    auto region = connection.adapter->Register(data, bytes, use);
    if (!region.ok()) return std::nullopt;
    registration.regions.push_back(*std::move(region));
  }
  may_pin_ -= registration.pinned;
  return registration;
}

MemoryHandle UdaplTransport::RegisterMemory(Link* link, std::byte* data, size_t bytes) {
  auto registration = Register(Own(link), data, bytes, Adapter::Use::kSource);
  if (!registration) return {};
  auto kept = std::make_unique<Registration>(*std::move(registration));
  MemoryHandle memory{{.address = reinterpret_cast<uintptr_t>(data)}, kept.get()};
  std::ranges::transform(kept->regions, memory.region.keys.begin(), &MemoryRegion::remote_key);
  exposed_[memory.handle] = std::move(kept);
  return memory;
}

void UdaplTransport::DeregisterMemory(const MemoryHandle& memory) {
  may_pin_ += exposed_.extract(memory.handle).mapped()->pinned;
}

void UdaplTransport::Read(Link* link, const Transfer& transfer) {
  UdaplLink& own = Own(link);
  std::optional<Registration> registration;
  if (!own.gone)
    registration = Register(own, transfer.local, transfer.bytes, Adapter::Use::kTarget);
  if (!registration) return host_->finished.push_back({transfer.cookie, false});
  own.reads.push_back({transfer, *std::move(registration)});
  for (Connection& connection : own.connections) {
    if (transfer.bytes > rdma::kSmallestChunk) Want(connection);
  }
  Resume(own);
}

// DAT 1.2 has no descriptor to wait on, so a sleeper looks again soon.
void UdaplTransport::Arm(Wakeups& wakeups) const {
  wakeups.Within(std::chrono::milliseconds(links_.empty() ? 10 : 1));
}

std::vector<RailTraffic> UdaplTransport::ReadsByRail() const {
  std::vector<RailTraffic> traffic;
  for (const Adapter& adapter : adapters_) {
    if (adapter.reads.transfers != 0) traffic.push_back(adapter.reads);
  }
  return traffic;
}

}  // namespace ingot::udapl
