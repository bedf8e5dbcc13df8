// A rank's link to itself, so that the worker needs no special case. It is always linked.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "core/ring/ring.h"
#include "transports/transport.h"

namespace ingot::self {

class SelfTransport : public WithoutRails {
 public:
  static constexpr bool kStages = false;
  static constexpr absl::string_view kName = "self";
  static constexpr BulkAbilities kBulk = {.reads = true, .writes = false};
  // Generous, as programs send to themselves before they receive more often than they should.
  static constexpr size_t kEagerLimit = 1 << 20;

  Component Open(TransportHost& host) {
    host_ = &host;
    return {.name = std::string(kName), .usable = true};
  }
  static std::string Address() { return ""; }
  static bool Joins(const std::string&, const std::string&) { return false; }

  Link* Connect(int peer) {
    if (memory_.empty()) {
      const ring::Shape shape(kRingBytes, false);
      memory_.resize(shape.footprint() / ring::kWord);
      writer_ = ring::Writer(reinterpret_cast<std::byte*>(memory_.data()), shape);
      reader_ = ring::Reader(reinterpret_cast<std::byte*>(memory_.data()), shape);
      link_.peer = peer;
    }
    return &link_;
  }

  static void Forget(int) {}

  size_t MaxRecord(Link*) const { return writer_.shape().max_payload(); }
  std::byte* Reserve(Link*, size_t bytes) { return writer_.Reserve(bytes); }
  void Publish(Link*, size_t bytes) { writer_.Publish(bytes); }
  static void Push(Link*) {}

  bool empty() const { return writer_.head() == reader_.consumed(); }

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    if (empty()) return false;
    for (ring::Record record; reader_.Peek(&record) == ring::Arrival::kRecord;) {
      deliver(&link_, Bytes(record.payload, record.length));
      reader_.Consume(record);
    }
    writer_.Credit(reader_.TakeCredit());
    return true;
  }
  static bool Progress() { return false; }
  static void Arm(Wakeups&) {}
  static void Disarm() {}
  static bool Drained(Link*) { return true; }

  static MemoryHandle RegisterMemory(Link*, std::byte* data, size_t) {
    return {{.address = reinterpret_cast<uintptr_t>(data)}, data};
  }
  static void DeregisterMemory(const MemoryHandle&) {}
  void Read(Link*, const Transfer& transfer) {
    std::memmove(
        transfer.local,
        reinterpret_cast<const std::byte*>(transfer.remote.address + transfer.remote_offset),
        transfer.bytes);
    host_->finished.push_back({transfer.cookie, true});
  }
  void Write(Link*, const Transfer& transfer) {
    host_->finished.push_back({transfer.cookie, false});
  }

 private:
  static constexpr uint32_t kRingBytes = 32768;

  TransportHost* host_ = nullptr;
  ring::Writer writer_;
  ring::Reader reader_;
  Link link_;
  std::vector<uint64_t> memory_;
};

}  // namespace ingot::self
