// Reads large messages out of the sender's buffer, and reads and writes windows.
#include <algorithm>

#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

using platform::PciDistance;

// Between sockets, an adapter reaches a device's memory far more slowly than the processor copies.
std::vector<Rail*> RailsNear(const DeviceMemory& memory, std::vector<Rail*> rails) {
  std::erase_if(rails, [&](const Rail* rail) {
    return rail->place.DistanceTo(*memory.place) == PciDistance::kFar;
  });
  return rails;
}

// No device gives out the key 0, so that marks a rail on which a buffer is not exposed.
std::bitset<kMaxRails> Unexposed(const VerbsLink& link, const Region& region) {
  std::bitset<kMaxRails> barred;
  for (const Connection& each : link.connections) barred[each.index] = region.keys[each.index] == 0;
  return barred;
}

MemoryHandle ExposureOf(const std::byte* data, Registration* registration,
                        const std::vector<Rail*>& rails) {
  if (registration == nullptr) return {};
  MemoryHandle memory{{.address = reinterpret_cast<uintptr_t>(data)}, registration};
  for (size_t i = 0; i < rails.size(); ++i) {
    if (const ibv_mr* region = registration->On(*rails[i])) memory.region.keys[i] = region->rkey;
  }
  return memory;
}

}  // namespace

MemoryHandle VerbsTransport::RegisterMemory(Link* link, std::byte* data, size_t bytes) {
  return ExposureOf(data, cache_.Acquire(data, bytes, Use::kSource, Own(link).rails),
                    Own(link).rails);
}

MemoryHandle VerbsTransport::RegisterDevice(Link* link, std::byte* data,
                                            const DeviceMemory& memory) {
  const std::vector<Rail*> near = RailsNear(memory, Own(link).rails);
  if (near.empty()) return {};
  return ExposureOf(data, device_registrations_.Acquire(memory, near), Own(link).rails);
}

void VerbsTransport::Read(Link* link, const Transfer& transfer) {
  StartOnHost(Own(link), {.transfer = transfer, .barred = Unexposed(Own(link), transfer.remote)});
}

MemoryHandle VerbsTransport::RegisterWindow(Link* link, std::byte* data, size_t bytes) {
  return ExposureOf(data, cache_.Acquire(data, bytes, Use::kWindow, Own(link).rails),
                    Own(link).rails);
}

void VerbsTransport::Write(Link* link, const Transfer& transfer) {
  StartOnHost(Own(link), {.transfer = transfer, .writes = true});
}

void VerbsTransport::StartOnHost(VerbsLink& link, PendingRead read) {
  Transfer& transfer = read.transfer;
  if (link.gone || link.rails.empty()) return EndTransfer(read, false);
  if (transfer.bytes > BounceBuffers::kBytes) {
    read.registration = cache_.Acquire(transfer.local, transfer.bytes,
                                       read.writes ? Use::kSource : Use::kTarget, link.rails);
  } else if (bounce_.all_taken()) {
    waiting_to_bounce_.emplace_back(&link, read);
    return;
  } else if (read.registration = bounce_.Register(cache_, link.rails);
             read.registration != nullptr) {
    read.bounced = std::exchange(transfer.local, bounce_.Take());
    if (read.writes) std::copy_n(read.bounced, transfer.bytes, transfer.local);
  }
  StartTransfer(link, read);
}

void VerbsTransport::StartWaitingToBounce() {
  for (; !waiting_to_bounce_.empty() && !bounce_.all_taken(); waiting_to_bounce_.pop_front())
    StartOnHost(*waiting_to_bounce_.front().first, waiting_to_bounce_.front().second);
}

// Of the rails that reach the source, only those nearest to the device are used.
void VerbsTransport::ReadToDevice(Link* link, const Transfer& transfer,
                                  const DeviceMemory& memory) {
  const std::bitset<kMaxRails> unexposed = Unexposed(Own(link), transfer.remote);
  const auto distance = [&](const Connection& each) {
    return unexposed[each.index] || each.state == Connection::State::kAbandoned ||
                   !Own(link).Stripes(each)
               ? PciDistance::kFar
               : each.rail->place.DistanceTo(*memory.place);
  };
  PciDistance least = PciDistance::kSameSocket;
  for (const Connection& each : Own(link).connections) least = std::min(least, distance(each));
  PendingRead read{.transfer = transfer};
  std::vector<Rail*> nearest;
  for (const Connection& each : Own(link).connections) {
    read.barred[each.index] = distance(each) != least;
    if (!read.barred[each.index]) nearest.push_back(each.rail);
  }
  if (!nearest.empty()) read.registration = device_registrations_.Acquire(memory, nearest);
  StartTransfer(Own(link), read);
}

void VerbsTransport::StartTransfer(VerbsLink& link, const PendingRead& read) {
  if (read.registration == nullptr || link.gone) return EndTransfer(read, false);
  (link.stage > VerbsLink::Stage::kOpen ? link.reads_after_closing : link.reads).push_back(read);
  Want(link);
  if (link.stage == VerbsLink::Stage::kOpen && read.transfer.bytes > rdma::kSmallestChunk) {
    for (Connection& connection : link.connections) {
      if (connection.state == Connection::State::kIdle && link.MayCarry(connection, read))
        Dial(connection);
    }
  }
  if (read.barred.any()) FindRailsForReads(link);
  IssueReads(link);
}

void VerbsTransport::EndTransfer(const PendingRead& read, bool moved) {
  if (read.bounced != nullptr) {
    if (moved && !read.writes) std::copy_n(read.transfer.local, read.transfer.bytes, read.bounced);
    bounce_.Return(read.transfer.local);
  }
  if (read.registration != nullptr) cache_.Release(read.registration);
  host_->finished.push_back({read.transfer.cookie, moved});
}

// A read that the main connection may not carry needs another, or else is left to the worker.
void VerbsTransport::FindRailsForReads(VerbsLink& link) {
  if (link.stage < VerbsLink::Stage::kOpen) return;
  link.reads.remove_if([&](const PendingRead& read) {
    if (!read.barred[link.main->index] || read.in_flight != 0) return false;
    for (Connection& connection : link.connections) {
      if (connection.state == Connection::State::kAbandoned || !link.MayCarry(connection, read))
        continue;
      connection.needed = true;
      if (connection.state == Connection::State::kIdle) Dial(connection);
      return false;
    }
    EndTransfer(read, false);
    return true;
  });
}

void VerbsTransport::IssueReads(VerbsLink& link) {
  if (link.wants_proof && link.main->state == Connection::State::kReady) Ping(*link.main);
  const auto load = [&link](const Connection& connection, const PendingRead& read) {
    return link.MayCarry(connection, read) ? connection.ReadLoad() : rdma::kFull;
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
  connection.Answer(!connection.chunks.empty());
  if (read == nullptr) {
    VerbsLink& link = *connection.link;
    // A peer that has closed the link lets go of its rails, which is no fault.
    if (link.wants_proof || link.closing_since) return;
    for (Connection& each : link.connections) each.WarnOfFaults(*host_, link.peer, each.rail->name);
    return;
  }
  ++connection.rail->reads.transfers;
  connection.rail->reads.bytes += bytes;
  if (--read->in_flight != 0 || read->issued < read->transfer.bytes) return;
  EndTransfer(*read, true);
  std::list<PendingRead>& reads = connection.link->reads;
  reads.erase(std::ranges::find_if(
      reads, [read = read](const PendingRead& each) { return &each == read; }));
}

}  // namespace ingot::verbs
