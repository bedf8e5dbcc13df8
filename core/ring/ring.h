// The single-producer, single-consumer ring of variable-length records.
//
// The ring lives in the receiver's memory. The writer fills an image of it, which on shared memory
// is the ring itself, and over RDMA a local copy whose bytes the transport writes to the same
// offsets on the far side. Neither end locks, allocates or does an atomic read-modify-write.
//
// A record starts on a cache line, with one word: its length, a credit for the opposite direction,
// and the mark of the current lap. The mark is what says that the record has arrived. A record is
// never split: at the end of the ring it runs on into a margin, and the lines that it would have
// taken at the start are skipped. So each record is one copy, or one work request.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace ingot::ring {

inline constexpr uint32_t kLine = 64;
inline constexpr uint32_t kWord = sizeof(uint64_t);

// Counts lines since the ring was made, modulo 2^32.
using Position = uint32_t;

// What both ends must agree on.
class Shape {
 public:
  static constexpr uint32_t kSmallest = 4096;
  static constexpr uint32_t kLargest = 1 << 20;

  static bool IsValidSize(uint64_t bytes) {
    return bytes >= kSmallest && bytes <= kLargest && std::has_single_bit(bytes);
  }

  Shape() = default;
  // A `trailing_mark` repeats the mark in each record's last word, for a device that delivers
  // bytes in order, and so the header first.
  Shape(uint32_t bytes, bool trailing_mark)
      : lines_(bytes / kLine),
        overhead_(trailing_mark ? 2 * kWord : kWord),
        lap_shift_(std::countr_zero(lines_)),
        max_payload_(largest_record() - overhead_) {}

  uint32_t lines() const { return lines_; }
  uint32_t overhead() const { return overhead_; }
  bool trailing_mark() const { return overhead_ != kWord; }
  uint32_t max_payload() const { return max_payload_; }
  // The memory that a ring or its image needs, zeroed and aligned to a line.
  size_t footprint() const { return size_t{lines_ - 1} * kLine + largest_record(); }

  uint32_t LinesFor(size_t payload) const { return (payload + overhead_ + kLine - 1) / kLine; }
  size_t OffsetOf(Position at) const { return size_t{at & (lines_ - 1)} * kLine; }
  // Never zero, and different in consecutive laps.
  uint16_t MarkOf(Position at) const { return (at >> lap_shift_) | 0x8000; }

 private:
  // A quarter of the ring at most, so a record always fits while a credit is held back.
  uint32_t largest_record() const { return std::min<uint32_t>(lines_ * kLine / 4, 32768); }

  uint32_t lines_ = 0;
  uint16_t overhead_ = kWord;
  uint16_t lap_shift_ = 0;
  uint32_t max_payload_ = 0;
};

// The mark comes last, so bytes that land in order complete it last.
struct Header {
  uint32_t credit;
  uint16_t length;
  uint16_t mark;
};
static_assert(sizeof(Header) == kWord);

inline std::atomic_ref<uint64_t> WordAt(std::byte* place) {
  return std::atomic_ref(*reinterpret_cast<uint64_t*>(place));
}

// Bytes of the image that must reach the same offset in the ring.
struct Extent {
  size_t offset;
  size_t bytes;
};

// Reserve and Publish in a few instructions, for records that each fit in one line.
class LineRun {
 public:
  LineRun() = default;
  LineRun(std::byte* first, uint32_t lines, uint16_t mark)
      : next_(first),
        end_(first + size_t{lines} * kLine),
        header_(std::bit_cast<uint64_t>(Header{0, 0, mark})) {}

  uint32_t lines() const { return static_cast<size_t>(end_ - next_) / kLine; }
  bool empty() const { return next_ == end_; }

  // Not for an empty run.
  std::byte* Reserve() const { return next_ + kWord; }
  void Publish(std::byte* reserved, size_t payload) {
    constexpr auto kPerByte = std::bit_cast<uint64_t>(Header{0, 1, 0});
    next_ = reserved - kWord + kLine;
    // Orders the payload before the mark, for the acquiring load in Reader::Peek.
    WordAt(reserved - kWord).store(header_ + payload * kPerByte, std::memory_order_release);
  }

 private:
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  uint64_t header_ = 0;
};

class Writer {
 public:
  Writer() = default;  // Has no room, ever.
  Writer(std::byte* image, Shape shape) : image_(image), shape_(shape) {}

  const Shape& shape() const { return shape_; }
  Position head() const { return head_; }
  Position credited() const { return credited_; }

  // Room for a payload of up to max_payload() bytes, or null until more credit arrives.
  std::byte* Reserve(size_t payload) {
    if (head_ - credited_ + shape_.LinesFor(payload) > shape_.lines()) return nullptr;
    return image_ + shape_.OffsetOf(head_) + kWord;
  }

  // The line so far past the head, or null if the reader may still be using it.
  std::byte* FreeLineAhead(uint32_t lines) const {
    return head_ + lines - credited_ < shape_.lines() ? image_ + shape_.OffsetOf(head_ + lines)
                                                      : nullptr;
  }

  // Completes the reserved record. `credit` rides along, for the ring that runs the other way.
  Extent Publish(size_t payload, Position credit = 0) {
    const Extent extent = ExtentAt(head_, payload);
    const auto header = std::bit_cast<uint64_t>(
        Header{credit, static_cast<uint16_t>(payload), shape_.MarkOf(head_)});
    std::byte* record = image_ + extent.offset;
    if (shape_.trailing_mark()) {
      WordAt(record + extent.bytes - kWord).store(header, std::memory_order_relaxed);
    }
    // Orders the payload before the mark, for the acquiring load in Reader::Peek.
    WordAt(record).store(header, std::memory_order_release);
    head_ += shape_.LinesFor(payload);
    return extent;
  }

  // Lends the free lines of this lap, where there is no trailing mark. Nothing else may be called
  // until TakeBack, which leaves the run empty.
  LineRun Lend() {
    const uint32_t lap_left = shape_.lines() - shape_.OffsetOf(head_) / kLine;
    const uint32_t lines = std::min(lap_left, shape_.lines() - (head_ - credited_));
    const LineRun run(image_ + shape_.OffsetOf(head_), lines, shape_.MarkOf(head_));
    head_ += lines;
    return run;
  }
  void TakeBack(LineRun& run) { head_ -= std::exchange(run, {}).lines(); }

  // Takes the reader's count of consumed lines. A stale or impossible count is ignored.
  void Credit(Position consumed) {
    if (consumed - credited_ <= head_ - credited_) credited_ = consumed;
  }

  // Calls `resend(Extent)` for each record that has no credit yet, oldest first. They are intact
  // in the image, so after Credit with the reader's count a channel can resume by another route.
  template <class Resend>
  void Replay(Resend resend) const {
    for (Position at = credited_; at != head_;) {
      const auto header = std::bit_cast<Header>(
          WordAt(image_ + shape_.OffsetOf(at)).load(std::memory_order_relaxed));
      resend(ExtentAt(at, header.length));
      at += shape_.LinesFor(header.length);
    }
  }

 private:
  Extent ExtentAt(Position at, size_t payload) const {
    return {shape_.OffsetOf(at),
            shape_.trailing_mark() ? size_t{shape_.LinesFor(payload)} * kLine : kWord + payload};
  }

  std::byte* image_ = nullptr;
  Shape shape_;
  Position head_ = 0;
  Position credited_ = 0;
};

struct Record {
  const std::byte* payload;
  uint32_t length;
  Position credit;
};

enum class Arrival { kNothing, kRecord, kMalformed };

class Reader {
 public:
  Reader() = default;
  Reader(std::byte* ring, Shape shape) : ring_(ring), shape_(shape) {}

  Position consumed() const { return tail_; }

  Arrival Peek(Record* record) const {
    std::byte* start = ring_ + shape_.OffsetOf(tail_);
    // Pairs with the releasing store in Writer::Publish, or with the device's write.
    const auto header = std::bit_cast<Header>(WordAt(start).load(std::memory_order_acquire));
    if (header.mark != shape_.MarkOf(tail_)) return Arrival::kNothing;
    if (header.length > shape_.max_payload()) [[unlikely]]
      return Arrival::kMalformed;
    if (shape_.trailing_mark()) {
      std::byte* last = start + size_t{shape_.LinesFor(header.length)} * kLine - kWord;
      // Pairs with the device's write of the record's last word.
      const auto trailer = std::bit_cast<Header>(WordAt(last).load(std::memory_order_acquire));
      if (trailer.mark != header.mark) return Arrival::kNothing;
    }
    *record = {start + kWord, header.length, header.credit};
    return Arrival::kRecord;
  }

  // Peek and Consume for a run of records that each fit in one line, where there is no trailing
  // mark. It ends before the first that `take(payload, length)` declines, once `more()` is false,
  // or sooner. Returns how many were taken.
  template <class Take, class More>
  [[gnu::always_inline]] uint32_t TakeLines(Take take, More more) {
    // Within one lap the mark is the same, and the lines are consecutive.
    const uint16_t mark = shape_.MarkOf(tail_);
    std::byte* const begin = ring_ + shape_.OffsetOf(tail_);
    std::byte* const end = ring_ + size_t{shape_.lines()} * kLine;
    std::byte* line = begin;
    for (; line != end && more(); line += kLine) {
      // Pairs with the releasing store in Writer::Publish.
      const auto header = std::bit_cast<Header>(WordAt(line).load(std::memory_order_acquire));
      if (header.mark != mark || header.length > kLine - kWord) break;
      if (!take(line + kWord, size_t{header.length})) break;
    }
    const auto count = static_cast<uint32_t>((line - begin) / kLine);
    tail_ += count;
    return count;
  }

  // Gives up the record that Peek returned.
  void Consume(const Record& record) {
    if (record.length + shape_.overhead() <= kLine) [[likely]]
      return void(++tail_);
    const uint32_t lines = shape_.LinesFor(record.length);
    Scrub(lines);
    tail_ += lines;
  }

  // Whether so much has been consumed in silence that the writer must be told.
  bool OwesCredit() const { return tail_ - reported_ >= shape_.lines() / 4; }

  // The count to send to the writer, with release ordering or through the device.
  Position TakeCredit() { return reported_ = tail_; }

 private:
  // In the next lap a mark may be looked for in any line of this record. Payload that happens to
  // look like that mark is erased now. The lines are in the cache, and are almost never written.
  [[gnu::noinline]] void Scrub(uint32_t lines) {
    const uint32_t before_end =
        std::min<uint32_t>(lines, shape_.lines() - shape_.OffsetOf(tail_) / kLine);
    ScrubRun(tail_, before_end);
    ScrubRun(tail_ + before_end, lines - before_end);
    if (!shape_.trailing_mark()) return;
    // The margin is not reused in every lap, so there any mark may come next.
    const size_t end = shape_.OffsetOf(tail_) + size_t{lines} * kLine;
    for (size_t line = size_t{shape_.lines()} * kLine; line < end; line += kLine) {
      WordAt(ring_ + line + kLine - kWord).store(0, std::memory_order_relaxed);
    }
  }

  // Of lines in one lap.
  void ScrubRun(Position first, uint32_t lines) {
    std::byte* const begin = ring_ + shape_.OffsetOf(first);
    const uint16_t next_mark = shape_.MarkOf(first + shape_.lines());
#pragma GCC unroll 4
    for (size_t i = 0; i < lines; ++i) EraseIfMarked(begin + i * kLine, next_mark);
    for (size_t i = 0; shape_.trailing_mark() && i < lines; ++i)
      EraseIfMarked(begin + i * kLine + kLine - kWord, next_mark);
  }

  static void EraseIfMarked(std::byte* word, uint16_t mark) {
    if (std::bit_cast<Header>(WordAt(word).load(std::memory_order_relaxed)).mark == mark)
        [[unlikely]] {
      WordAt(word).store(0, std::memory_order_relaxed);
    }
  }

  std::byte* ring_ = nullptr;
  Shape shape_;
  Position tail_ = 0;
  Position reported_ = 0;
};

}  // namespace ingot::ring
