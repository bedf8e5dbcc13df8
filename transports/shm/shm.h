// The transport between ranks on one node.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "core/ring/poll_set.h"
#include "core/ring/ring.h"
#include "platform/handles.h"
#include "platform/memory.h"
#include "platform/poller.h"
#include "transports/shm/segment.h"
#include "transports/transport.h"

namespace ingot::shm {

struct ShmLink;

// One direction of a link. Its socket carries wake-ups, and closes when the peer ends.
struct Fifo {
  Segment* segment = nullptr;
  bool remote_fence = false;
  platform::UniqueFd socket;
  platform::Mapping memory;
  ShmLink* link = nullptr;  // Null until an accepted socket has made its offer.
};

struct ShmLink : Link {
  ring::LineRun run;  // On loan from the writer, except from Reserve to Publish.
  ring::Writer writer;
  ring::Reader reader;
  Fifo* out = nullptr;
  Fifo* in = nullptr;

  bool blocked = false;  // The last Reserve that needed credit failed.
  pid_t process = 0;     // 0 where direct copies are denied.
  uint64_t socket_name = 0;
  platform::UniqueFd unoffered;  // The outgoing segment, until its offer has been sent.
};

class ShmTransport : public WithoutRails {
 public:
  static constexpr bool kStages = false;
  static constexpr absl::string_view kName = "shm";
  static constexpr BulkAbilities kBulk = {.reads = true, .writes = true};
  // Up to here two copies through the ring, which overlap, beat one that has to pin pages.
  static constexpr size_t kEagerLimit = 32768;
  static constexpr bool kTransfersOutliveLinks = true;  // The peer makes its own copies.

  Component Open(TransportHost& host);
  std::string Address() const;
  static bool Joins(const std::string& a, const std::string& b);
  Link* Connect(int peer);
  void Forget(int peer);

  // Pieces of this size let the receiver copy one out while the sender copies the next in.
  size_t MaxRecord(Link*) const {
    return std::min<size_t>(shape_.max_payload(), 8192 + kLineRecord);
  }

  std::byte* Reserve(Link* link, size_t bytes) {
    Own(link).writer.TakeBack(Own(link).run);
    std::byte* room = Own(link).writer.Reserve(bytes);
    return room != nullptr ? room : ReserveWithCredit(Own(link), bytes);
  }
  static void Publish(Link* link, size_t bytes) {
    ring::Writer& writer = Own(link).writer;
    const ring::Position before = writer.head();
    writer.Publish(bytes);
    // The receiver has the lines ahead from the last lap. Taking them back now, for another record
    // like this one, keeps that from waiting for each in turn.
    const uint32_t lines = std::min(writer.head() - before, kMostLinesTaken);
    for (uint32_t i = 1; i <= lines; ++i) {
      if (std::byte* line = writer.FreeLineAhead(i)) platform::PrefetchToWrite(line);
    }
    Own(link).run = writer.Lend();
  }
  static bool HasLine(Link* link) { return !Own(link).run.empty(); }
  static std::byte* ReserveLine(Link* link) { return Own(link).run.Reserve(); }
  static void PublishLine(Link* link, std::byte* reserved, size_t bytes) {
    Own(link).run.Publish(reserved, bytes);
    // The receiver's processor fetches past the line that it polls, and stores miss one at a time.
    platform::PrefetchToWrite(reserved + kLinesInBurst * ring::kLine);
    Push(link);
  }
  static void Push(Link* link) {
    Fifo& fifo = *Own(link).out;
    WakeIfAsleep(fifo, fifo.segment->receiver_sleeps);
  }

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    return Poll(deliver, [](Link*) { return true; });
  }
  template <class Deliver, class AfterLine>
  bool Poll(Deliver&& deliver, AfterLine after_line) {
    return incoming_.Poll([&](ShmLink& link) { return Drain(link, deliver, after_line); });
  }
  static Bytes Peek(Link* link) {
    ring::Record record;
    if (Own(link).in == nullptr || Own(link).reader.Peek(&record) != ring::Arrival::kRecord)
      return {};
    return {record.payload, record.length};
  }
  static void Consume(Link* link, Bytes record) {
    Own(link).reader.Consume({.length = static_cast<uint32_t>(record.size())});
    CreditIfOwed(Own(link));
  }
  template <class Take, class More>
  [[gnu::always_inline]] static uint32_t TakeLines(Link* link, Take take, More more) {
    const uint32_t count = Own(link).reader.TakeLines(take, more);
    CreditIfOwed(Own(link));
    return count;
  }
  // The peer polls the line that a reply would go in, so it takes as long to get as a record takes
  // to come. Asking for it now overlaps that with all that happens before the reply is written.
  static void ExpectReply(Link* link) {
    if (HasLine(link)) platform::PrefetchToWrite(ReserveLine(link));
  }
  bool Progress();
  void Arm(Wakeups& wakeups);
  void Disarm();
  static bool Drained(Link*) { return true; }

  static MemoryHandle RegisterMemory(Link* link, std::byte* data, size_t) {
    return {{.address = reinterpret_cast<uintptr_t>(data)},
            Own(link).process != 0 ? data : nullptr};
  }
  static void DeregisterMemory(const MemoryHandle&) {}
  static bool Copy(Link* link, std::byte* local, uint64_t remote, size_t bytes, bool writing);
  void Read(Link* link, const Transfer& transfer) { Move(link, transfer, false); }
  void Write(Link* link, const Transfer& transfer) { Move(link, transfer, true); }
  static bool RetractShare(Link* link, uint64_t id) { return TakeShare(Own(link).out, id); }
  static bool ClaimShare(Link* link, uint64_t id) { return TakeShare(Own(link).in, id); }

 private:
  // Keeps one busy sender from starving the others.
  static constexpr int kRecordsPerPoll = 64;

  static constexpr size_t kLinesInBurst = 4;
  static constexpr uint32_t kMostLinesTaken = 132;

  static ShmLink& Own(Link* link) { return *static_cast<ShmLink*>(link); }

  static bool TakeShare(Fifo* fifo, uint64_t id) {
    if (fifo == nullptr) return false;
    // It decides only who copies. The records that follow order the data.
    for (uint64_t last = fifo->segment->share.load(std::memory_order_relaxed); last < id;) {
      if (fifo->segment->share.compare_exchange_weak(last, id, std::memory_order_relaxed))
        return true;
    }
    return false;
  }

  static void WakeIfAsleep(Fifo& fifo, std::atomic<uint32_t>& sleeps) {
    // Orders the record or credit before the look at the flag; pairs with the fence in Arm.
    if (fifo.remote_fence) [[likely]] {
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    }
    if (sleeps.load(std::memory_order_relaxed) != 0) [[unlikely]]
      Wake(fifo, sleeps);
  }
  static void Wake(Fifo& fifo, std::atomic<uint32_t>& sleeps);

  static void CreditIfOwed(ShmLink& link) {
    if (!link.reader.OwesCredit()) [[likely]]
      return;
    // Orders the reads of the records before their reuse; pairs with ReserveWithCredit.
    link.in->segment->credit.store(link.reader.TakeCredit(), std::memory_order_release);
    WakeIfAsleep(*link.in, link.in->segment->sender_sleeps);
  }

  template <class Deliver, class AfterLine>
  bool Drain(ShmLink& link, Deliver& deliver, AfterLine& after_line) {
    int count = 0;
    bool hungry = true;
    for (ring::Record record; hungry && count < kRecordsPerPoll; ++count) {
      const ring::Arrival arrival = link.reader.Peek(&record);
      if (arrival == ring::Arrival::kNothing) break;
      if (arrival == ring::Arrival::kMalformed) [[unlikely]] {
        Break(link, "it sent a malformed record");
        break;
      }
      hungry = deliver(&link, Bytes(record.payload, record.length));
      Consume(&link, Bytes(record.payload, record.length));
      if (hungry && record.length <= kLineRecord) hungry = after_line(&link);
      if (!hungry) ExpectReply(&link);
    }
    return count != 0;
  }

  std::byte* ReserveWithCredit(ShmLink& link, size_t bytes);
  void Move(Link* link, const Transfer& transfer, bool writing);
  void Break(ShmLink& link, absl::string_view cause);

  // In connect.cc.
  ShmLink& LinkTo(int peer);
  absl::Status CreateSegment(ShmLink& link);
  absl::StatusOr<bool> TryToOffer(ShmLink& link);
  bool ProgressSockets();
  void AcceptAll();
  bool ReceiveOffer(Fifo& fifo);
  void ReceiveWakeups(Fifo& fifo);
  void LearnProcess(ShmLink& link, pid_t process) const;
  void Close(Fifo& fifo);

  ring::PollSet<ShmLink> incoming_;
  TransportHost* host_ = nullptr;
  ShmAddress address_{};
  ring::Shape shape_;
  platform::UniqueFd listener_;
  platform::Poller poller_;
  std::vector<std::unique_ptr<ShmLink>> links_;  // Sorted by peer.
  std::list<Fifo> fifos_;
  std::list<Fifo> strangers_;  // Accepted, and yet to make a valid offer.
  std::vector<ShmLink*> unoffered_;
};

}  // namespace ingot::shm
