// The two rings between a pair of ranks that reach each other by RDMA writes. One block of
// registered memory holds the credit words, the incoming ring, and the image of the outgoing one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>

#include "core/base/bytes.h"
#include "core/ring/ring.h"
#include "platform/handles.h"
#include "transports/transport.h"

namespace ingot::rdma {

// What an announcement says, as its immediate data or as the length of its send.
enum class News : uint8_t { kNone, kRecord, kCredit, kStop, kDone };
// The length of every receive.
inline constexpr uint32_t kLongestNews = 8;
static_assert(static_cast<uint32_t>(News::kDone) <= kLongestNews);

// Each announcement takes a receive, and iWARP ends a connection that finds none. So every
// connection brings enough of them for all the records and credits that its peer can have in
// flight.
inline constexpr uint32_t kRecordWindow = 20;
inline constexpr uint32_t kRecordsPerCredit = kRecordWindow / 4;
inline constexpr uint32_t kReceivesPerConnection = 31;
static_assert(kReceivesPerConnection >= kRecordWindow + kRecordWindow / kRecordsPerCredit + 4 + 3,
              "a window draws credits by its count, and one for each quarter of the ring; one more "
              "opens the connection, and two close it");

// Bytes of this rank's block that must reach an offset in the peer's.
struct Write {
  const std::byte* from;
  size_t remote_offset;
  size_t bytes;
  News news;
};

class RingPair {
 public:
  // With `polled`, arrival is read from memory, and nothing is announced.
  absl::Status Allocate(uint32_t ring_bytes, bool polled) {
    const ring::Shape shape(ring_bytes, polled);
    auto block = platform::Mapping::Private(sizeof(CreditWords) + 2 * shape.footprint());
    if (!block.ok()) return block.status();
    *this = {};
    memory = *std::move(block);
    reader = ring::Reader(memory.data() + sizeof(CreditWords), shape);
    writer_ = ring::Writer(image(shape), shape);
    return absl::OkStatus();
  }

  std::byte* Reserve(size_t bytes) {
    // Polled records take no receives, so only the ring limits them.
    if (!polled())
      return static_cast<int32_t>(record_ends_[oldest_] - writer_.credited()) > 0
                 ? nullptr
                 : writer_.Reserve(bytes);
    if (std::byte* room = writer_.Reserve(bytes)) return room;
    TakeCreditWord();  // A ring that carries nothing back may have been set aside.
    return writer_.Reserve(bytes);
  }

  Write Publish(size_t bytes) {
    const ring::Extent extent = writer_.Publish(bytes, reader.TakeCredit());
    unreported_ = 0;
    record_ends_[oldest_] = writer_.head();
    oldest_ = (oldest_ + 1) % kRecordWindow;
    return {image(writer_.shape()) + extent.offset, sizeof(CreditWords) + extent.offset,
            extent.bytes, News::kRecord};
  }

  // Takes out the records that have no credit, oldest first. Nothing can be published afterwards.
  std::list<std::string> Uncredited() {
    std::list<std::string> records;
    const ring::Shape shape = writer_.shape();
    std::exchange(writer_, {}).Replay([&](const ring::Extent& extent) {
      const std::byte* record = image(shape) + extent.offset;
      records.emplace_back(reinterpret_cast<const char*>(record + ring::kWord),
                           Load<ring::Header>(record).length);
    });
    return records;
  }

  void Hear(News news) { announced_ += news == News::kRecord ? 1 : 0; }

  // Calls `deliver(Bytes)` for each record that has arrived. Returns how many, or -1 for a
  // malformed one.
  template <class Deliver>
  int Drain(Deliver deliver) {
    const uint32_t most = polled() ? kRecordWindow : announced_;
    announced_ = 0;
    uint32_t count = 0;
    for (ring::Record record; count < most; ++count) {
      const ring::Arrival arrival = reader.Peek(&record);
      if (polled() && arrival == ring::Arrival::kNothing) break;
      if (arrival != ring::Arrival::kRecord) [[unlikely]]
        return -1;
      writer_.Credit(record.credit);
      deliver(Bytes(record.payload, record.length));
      reader.Consume(record);
      ++unreported_;
    }
    TakeCreditWord();
    return static_cast<int>(count);
  }

  bool OwesCredit() const {
    return (!polled() && unreported_ >= kRecordsPerCredit) || reader.OwesCredit();
  }

  Write Credit() {
    unreported_ = 0;
    // An earlier write may still read this word. It then carries the newer count, which is as true.
    std::atomic_ref(credits().to_send)
        .store(Encode(reader.TakeCredit()), std::memory_order_release);
    return {reinterpret_cast<std::byte*>(&credits().to_send), offsetof(CreditWords, received),
            sizeof(uint64_t), News::kCredit};
  }

  platform::Mapping memory;
  ring::Reader reader;

 private:
  struct alignas(ring::kLine) CreditWords {
    uint64_t received;
    uint64_t to_send;
  };

  // A count and its complement, so that a torn write is recognised.
  static uint64_t Encode(ring::Position count) { return uint64_t{~count} << 32 | count; }

  bool polled() const { return writer_.shape().trailing_mark(); }
  CreditWords& credits() const { return *reinterpret_cast<CreditWords*>(memory.data()); }
  std::byte* image(const ring::Shape& shape) const {
    return memory.data() + sizeof(CreditWords) + shape.footprint();
  }

  void TakeCreditWord() {
    // Pairs with the device's write of the peer's `to_send`.
    const uint64_t word = std::atomic_ref(credits().received).load(std::memory_order_acquire);
    // Each value is used once: after 2^32 lines an old one would look new.
    if (word == last_credit_word_ || word != Encode(word)) return;
    last_credit_word_ = word;
    writer_.Credit(word);
  }

  ring::Writer writer_;
  uint32_t announced_ = 0;   // Records that are known to have arrived, and are not yet read.
  uint32_t unreported_ = 0;  // Records that were read since the last credit was sent.
  uint64_t last_credit_word_ = 0;
  // Where each of the latest records ends, to keep those in flight within the window.
  uint32_t oldest_ = 0;
  std::array<ring::Position, kRecordWindow> record_ends_{};
};

}  // namespace ingot::rdma
