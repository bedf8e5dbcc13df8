// Reads large messages out of the sender's buffer, and reads and writes windows.
#include <algorithm>

#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

MemoryHandle ExposureOf(const std::byte* data, Registration* registration,
                        const std::vector<Rail*>& rails) {
  if (registration == nullptr) return {};
  MemoryHandle memory{{.address = reinterpret_cast<uintptr_t>(data)}, registration};
  for (size_t i = 0; i < rails.size(); ++i)
    memory.region.keys[i] = registration->On(*rails[i])->rkey;
  return memory;
}

}  // namespace

MemoryHandle VerbsTransport::RegisterMemory(Link* link, std::byte* data, size_t bytes) {
  return ExposureOf(data, cache_.Acquire(data, bytes, Use::kSource, Own(link).rails),
                    Own(link).rails);
}

MemoryHandle VerbsTransport::RegisterDevice(Link* link, std::byte* data,
                                            const DeviceMemory& memory) {
  return ExposureOf(data, device_registrations_.Acquire(memory, Own(link).rails), Own(link).rails);
}

void VerbsTransport::Read(Link* link, const Transfer& transfer) {
  StartTransfer(Own(link), transfer,
                cache_.Acquire(transfer.local, transfer.bytes, Use::kTarget, Own(link).rails));
}

MemoryHandle VerbsTransport::RegisterWindow(Link* link, std::byte* data, size_t bytes) {
  return ExposureOf(data, cache_.Acquire(data, bytes, Use::kWindow, Own(link).rails),
                    Own(link).rails);
}

void VerbsTransport::Write(Link* link, const Transfer& transfer) {
  StartTransfer(Own(link), transfer,
                cache_.Acquire(transfer.local, transfer.bytes, Use::kSource, Own(link).rails),
                true);
}

void VerbsTransport::ReadToDevice(Link* link, const Transfer& transfer,
                                  const DeviceMemory& memory) {
  StartTransfer(Own(link), transfer, device_registrations_.Acquire(memory, Own(link).rails));
}

void VerbsTransport::StartTransfer(VerbsLink& link, const Transfer& transfer,
                                   Registration* registration, bool writes) {
  if (registration == nullptr || link.gone) {
    if (registration != nullptr) cache_.Release(registration);
    host_->finished.push_back({transfer.cookie, false});
    return;
  }
  link.reads.push_back({transfer, registration, writes});
  for (Connection& connection : link.connections) {
    if (connection.state == Connection::State::kIdle && transfer.bytes > rdma::kSmallestChunk &&
        link.Stripes(connection))
      Dial(connection);
  }
  IssueReads(link);
}

void VerbsTransport::IssueReads(VerbsLink& link) {
  if (link.wants_proof && link.main->state == Connection::State::kReady) Ping(*link.main);
  const auto load = [&link](const Connection& connection) -> size_t {
    // A credit must always find room for its two requests, besides a write's two.
    return connection.state == Connection::State::kReady && connection.room() >= 4 &&
                   link.Stripes(connection)
               ? connection.chunks.size()
               : kReadsPerConnection;
  };
  rdma::Stripe(link.reads, link.connections, load,
               [this](Connection& connection, PendingRead& read, uint64_t bytes) {
                 const bool posted = connection.PostRead(read, bytes);
                 if (!posted)
                   Fail(connection, DeviceError("cannot post a read", connection.rail->name));
                 return posted;
               });
}

void VerbsTransport::CompleteRead(Connection& connection) {
  const auto [read, offset, bytes] = connection.chunks.front();
  connection.chunks.erase(connection.chunks.begin());
  connection.heard = Clock::now();
  connection.asked = connection.chunks.empty() ? Clock::time_point() : connection.heard;
  if (read == nullptr) {
    if (!connection.link->wants_proof) WarnOfFaults(*connection.link);
    return;
  }
  ++connection.rail->reads.transfers;
  connection.rail->reads.bytes += bytes;
  if (--read->in_flight != 0 || read->issued < read->transfer.bytes) return;
  cache_.Release(read->registration);
  host_->finished.push_back({read->transfer.cookie, true});
  std::list<PendingRead>& reads = connection.link->reads;
  reads.erase(std::ranges::find_if(
      reads, [read = read](const PendingRead& each) { return &each == read; }));
}

}  // namespace ingot::verbs
