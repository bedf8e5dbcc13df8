// Two transports that delay and stall. The first also breaks, and the second then takes over.
#pragma once

#include <algorithm>
#include <cstring>
#include <list>

#include "tests/faults/world.h"
#include "transports/transport.h"

namespace ingot::test {

template <bool kBreaks>
class FaultyTransport : public WithoutRails {
 public:
  static constexpr absl::string_view kName = kBreaks ? "verbs" : "tcp";
  static constexpr BulkAbilities kBulk = {.reads = kBreaks, .writes = false};
  static constexpr size_t kEagerLimit = 3000;
  static constexpr bool kStages = false;

  Component Open(TransportHost& host) {
    host_ = &host;
    for (int peer = 0; peer < kRanks; ++peer) links_[peer].peer = peer;
    return {.name = std::string(kName), .usable = true};
  }
  static std::string Address() { return "here"; }
  static bool Joins(const std::string&, const std::string&) { return true; }
  Link* Connect(int peer) { return &links_[peer]; }

  void Forget(int peer) { closed_[peer] = true; }

  static size_t MaxRecord(Link*) { return kBreaks ? 512 : Channel::kLargest; }
  std::byte* Reserve(Link* link, size_t) {
    Channel& out = To(link->peer);
    if (closed_[link->peer] || out.sent - out.credited == Channel::kSlots) return nullptr;
    return out.slots[out.sent % Channel::kSlots].data;
  }
  void Publish(Link* link, size_t bytes) {
    Channel& out = To(link->peer);
    Channel::Slot& slot = out.slots[out.sent++ % Channel::kSlots];
    slot.bytes = bytes;
    slot.due = world->now + world->Below(20);
    if (world->Below(200) == 0) out.stalled_until = world->now + world->Below(1000);
  }
  static void Push(Link*) {}

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    if (kBreaks) ++world->now;
    for (Link& link : links_) {
      Channel& in = From(link.peer);
      if (closed_[link.peer]) continue;
      if (IsBroken(link.peer)) {
        // Only an end that waits for something finds out, and not at once.
        const bool waits = To(link.peer).sent != To(link.peer).credited ||
                           std::ranges::count(reads_, link.peer, &PendingRead::peer) != 0;
        if (waits && world->Below(30) == 0) Break(link.peer);
        continue;
      }
      for (Channel::Slot* slot = nullptr;
           in.delivered != in.sent && world->now >= in.stalled_until &&
           (slot = &in.slots[in.delivered % Channel::kSlots])->due <= world->now;) {
        world->Note(slot->bytes * kRanks + link.peer);
        ++in.delivered;
        deliver(&link, Bytes(slot->data, slot->bytes));
      }
      if (world->Below(8) == 0) in.credited = in.delivered;
    }
    reads_.remove_if([this](PendingRead& read) { return !IsBroken(read.peer) && Advance(read); });
    return false;
  }
  static bool Progress() { return false; }
  static void Arm(Wakeups&) {}
  static void Disarm() {}
  static bool Drained(Link*) { return true; }

  static MemoryHandle RegisterMemory(Link*, std::byte* data, size_t) {
    return {{.address = reinterpret_cast<uintptr_t>(data)}, world->Below(8) != 0 ? data : nullptr};
  }
  static void DeregisterMemory(const MemoryHandle&) {}
  void Read(Link* link, const Transfer& transfer) {
    closed_[link->peer] ? Write(link, transfer) : reads_.push_back({link->peer, transfer});
  }
  void Write(Link*, const Transfer& transfer) {
    host_->finished.push_back({transfer.cookie, false});
  }

  Unacknowledged Detach(int peer)
    requires kBreaks
  {
    Close(peer);
    const Channel& out = To(peer);
    Unacknowledged remains{From(peer).delivered, out.credited};
    for (uint32_t i = out.credited; i != out.sent; ++i, ++world->resent) {
      const Channel::Slot& slot = out.slots[i % Channel::kSlots];
      remains.records.emplace_back(reinterpret_cast<const char*>(slot.data), slot.bytes);
    }
    ++world->failovers;
    return remains;
  }

 private:
  struct PendingRead {
    int peer;
    Transfer transfer;
    uint64_t done = 0;
  };

  Channel& To(int peer) const { return world->channels[kBreaks][host_->job.rank][peer]; }
  Channel& From(int peer) const { return world->channels[kBreaks][peer][host_->job.rank]; }
  bool IsBroken(int peer) const { return kBreaks && world->now >= To(peer).breaks_at; }

  void Close(int peer) {
    closed_[peer] = true;
    reads_.remove_if([&](const PendingRead& read) {
      if (read.peer == peer) Write(nullptr, read.transfer);
      return read.peer == peer;
    });
  }
  void Break(int peer) {
    Close(peer);
    host_->broken.push_back({peer, absl::UnavailableError("a fault was injected"), "test0"});
  }

  bool Advance(PendingRead& read) {
    const Transfer& transfer = read.transfer;
    const uint64_t bytes = std::min(transfer.bytes - read.done, world->Below(3000));
    std::memcpy(
        transfer.local + read.done,
        reinterpret_cast<std::byte*>(transfer.remote.address + transfer.remote_offset + read.done),
        bytes);
    read.done += bytes;
    if (read.done < transfer.bytes) return false;
    host_->finished.push_back({transfer.cookie, true});
    return true;
  }

  TransportHost* host_ = nullptr;
  Link links_[kRanks];
  bool closed_[kRanks] = {};
  std::list<PendingRead> reads_;
};

}  // namespace ingot::test
