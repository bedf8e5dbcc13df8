#include "core/ring/ring.h"

#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

namespace ingot::ring {
namespace {

struct alignas(kLine) Line {
  std::byte bytes[kLine];
};

class Memory {
 public:
  explicit Memory(Shape shape) : lines_(shape.footprint() / kLine) {}
  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }

 private:
  std::vector<Line> lines_;
};

std::byte Expected(uint32_t record, size_t index) { return std::byte((record * 31) + index * 7); }

void Fill(std::byte* payload, uint32_t record, size_t length) {
  for (size_t i = 0; i < length; ++i) payload[i] = Expected(record, i);
}

bool Holds(const Record& got, uint32_t record) {
  for (size_t i = 0; i < got.length; ++i) {
    if (got.payload[i] != Expected(record, i)) return false;
  }
  return true;
}

// The writer has an image of its own, as over RDMA. The parameter is the trailing mark.
class RingTest : public testing::TestWithParam<bool> {
 protected:
  void Deliver(Extent extent) {
    std::memcpy(ring_.data() + extent.offset, image_.data() + extent.offset, extent.bytes);
  }
  bool Empty() {
    Record record;
    return reader_.Peek(&record) == Arrival::kNothing;
  }

  Shape shape_{Shape::kSmallest, GetParam()};
  Memory image_{shape_};
  Memory ring_{shape_};
  Writer writer_{image_.data(), shape_};
  Reader reader_{ring_.data(), shape_};
  std::mt19937 random_{7};
};

TEST_P(RingTest, SmallRecordTakesOneLineAndCarriesACredit) {
  ASSERT_NE(writer_.Reserve(40), nullptr);
  const Extent extent = writer_.Publish(40, 1234);
  EXPECT_LE(extent.bytes, kLine);
  Deliver(extent);
  Record record;
  ASSERT_EQ(reader_.Peek(&record), Arrival::kRecord);
  EXPECT_EQ(record.credit, 1234);
}

TEST_P(RingTest, FullRingRefusesUntilCredited) {
  for (uint32_t i = 0; i < shape_.lines(); ++i) {
    ASSERT_NE(writer_.Reserve(1), nullptr);
    writer_.Publish(1);
  }
  EXPECT_EQ(writer_.Reserve(0), nullptr);
  writer_.Credit(shape_.lines() + 1);  // More than was ever sent.
  EXPECT_EQ(writer_.Reserve(0), nullptr);
  writer_.Credit(2);
  writer_.Credit(1);  // Stale.
  EXPECT_NE(writer_.Reserve(kLine), nullptr);
  EXPECT_EQ(writer_.Reserve(size_t{2} * kLine), nullptr);
}

TEST_P(RingTest, OldPayloadIsNeverTakenForAMark) {
  for (int round = 0; round < 20000; ++round) {
    const size_t length = random_() % 3 == 0 ? 8 : random_() % (shape_.max_payload() + 1);
    std::byte* payload = writer_.Reserve(length);
    ASSERT_NE(payload, nullptr);  // Credit that is held back never blocks an empty ring.
    for (size_t at = 0; at + kWord <= length; at += kWord) {
      const Header forged{0, 8, shape_.MarkOf(writer_.head() + random_() % 4 * shape_.lines())};
      std::memcpy(payload + at, &forged, kWord);
    }
    const Extent extent = writer_.Publish(length);
    ASSERT_TRUE(Empty());
    if (shape_.trailing_mark()) {
      Deliver({extent.offset, extent.bytes - kWord});
      ASSERT_TRUE(Empty());
    }
    Deliver(extent);
    Record record;
    ASSERT_EQ(reader_.Peek(&record), Arrival::kRecord);
    ASSERT_EQ(record.length, length);
    reader_.Consume(record);
    if (reader_.OwesCredit()) writer_.Credit(reader_.TakeCredit());
  }
}

TEST_P(RingTest, ImpossibleLengthIsMalformed) {
  const Header header{0, static_cast<uint16_t>(shape_.max_payload() + 1), shape_.MarkOf(0)};
  std::memcpy(ring_.data(), &header, kWord);
  Record record;
  EXPECT_EQ(reader_.Peek(&record), Arrival::kMalformed);
}

TEST_P(RingTest, ReplayResumesFromTheReadersCount) {
  uint32_t sent = 0;
  uint32_t received = 0;
  const auto drain = [&] {
    for (Record record; reader_.Peek(&record) == Arrival::kRecord; reader_.Consume(record)) {
      ASSERT_TRUE(Holds(record, received++));
    }
  };
  for (int round = 0; round < 500; ++round) {
    bool route_works = true;
    for (size_t length = random_() % 400; std::byte* payload = writer_.Reserve(length);) {
      Fill(payload, sent++, length);
      const Extent extent = writer_.Publish(length);
      route_works &= random_() % 8 != 0;
      if (route_works) Deliver(extent);
    }
    drain();
    writer_.Credit(reader_.TakeCredit());
    writer_.Replay([&](Extent extent) { Deliver(extent); });
    drain();
    ASSERT_EQ(received, sent);
  }
}

INSTANTIATE_TEST_SUITE_P(Marks, RingTest, testing::Bool());

TEST(SharedRing, RunsOfLinesMixWithLongerRecordsOverManyLaps) {
  const Shape shape(Shape::kSmallest, false);
  Memory memory(shape);
  Writer writer(memory.data(), shape);
  Reader reader(memory.data(), shape);
  LineRun run;
  std::mt19937 random(3);
  uint32_t sent = 0;
  uint32_t received = 0;
  uint32_t in_runs = 0;
  for (int round = 0; round < 2000; ++round) {
    for (uint32_t left = random() % 100; left > 0; --left, ++sent) {
      const size_t length = random() % (random() % 8 == 0 ? 300 : kLine - kWord + 1);
      if (length <= kLine - kWord && !run.empty()) {
        Fill(run.Reserve(), sent, length);
        run.Publish(run.Reserve(), length);
        continue;
      }
      writer.TakeBack(run);
      writer.Credit(reader.TakeCredit());
      if (writer.Reserve(length) == nullptr) break;
      Fill(writer.Reserve(length), sent, length);
      writer.Publish(length);
      run = writer.Lend();
    }
    for (Record record; reader.Peek(&record) == Arrival::kRecord && random() % 16 != 0;) {
      ASSERT_TRUE(Holds(record, received++));
      reader.Consume(record);
      const auto take = [&](const std::byte* payload, size_t length) {
        if (random() % 32 == 0) return false;
        EXPECT_TRUE(Holds({payload, static_cast<uint32_t>(length)}, received++));
        return true;
      };
      in_runs += reader.TakeLines(take, [&] { return random() % 32 != 0; });
    }
    ASSERT_LE(received, sent);
  }
  EXPECT_GE(received + shape.lines(), sent);
  EXPECT_GT(in_runs, received / 2);
}

TEST(SharedRing, TwoThreadsSeeEveryByteInOrder) {
  constexpr uint32_t kRecords = 100000;
  const Shape shape(Shape::kSmallest, false);
  Memory memory(shape);
  std::atomic<Position> credit = 0;
  const std::jthread producer([&] {
    Writer writer(memory.data(), shape);
    std::mt19937 lengths(1);
    for (uint32_t record = 0; record < kRecords; ++record) {
      const size_t length = lengths() % (shape.max_payload() + 1);
      while (writer.Reserve(length) == nullptr) {
        std::this_thread::yield();
        writer.Credit(credit.load(std::memory_order_acquire));
      }
      Fill(writer.Reserve(length), record, length);
      writer.Publish(length);
    }
  });
  Reader reader(memory.data(), shape);
  std::mt19937 lengths(1);
  uint32_t wrong = 0;
  for (uint32_t record = 0; record < kRecords; ++record) {
    Record got;
    while (reader.Peek(&got) != Arrival::kRecord) std::this_thread::yield();
    if (got.length != lengths() % (shape.max_payload() + 1) || !Holds(got, record)) ++wrong;
    reader.Consume(got);
    if (reader.OwesCredit()) credit.store(reader.TakeCredit(), std::memory_order_release);
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace ingot::ring
