// usage: suite [GOOGLETEST FLAG...] [--threads] [--light]
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "tests/mpi/support.h"

namespace ingot::test {

bool light = false;

namespace {

uint64_t Word(uint64_t seed, size_t at) {
  return (seed * 0x9e3779b97f4a7c15 + at + 1) * 0xd6e8feb86659fd93;
}

// The other ranks would wait for one that has left its test, so a failure ends the job.
class Referee : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "rank %d: %s:%d: %s\n", RankIn(), result.file_name(), result.line_number(),
                 result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  void OnTestEnd(const testing::TestInfo&) override { MPI_Barrier(MPI_COMM_WORLD); }
};

}  // namespace

void Fill(std::span<uint8_t> bytes, uint64_t seed) {
  size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8) {
    const uint64_t word = Word(seed, at);
    std::memcpy(&bytes[at], &word, 8);
  }
  for (; at < bytes.size(); ++at) bytes[at] = Word(seed, at / 8 * 8) >> (at % 8 * 8);
}

testing::AssertionResult Holds(std::span<const uint8_t> bytes, uint64_t seed) {
  for (size_t at = 0; at < bytes.size(); at += 8) {
    const uint64_t word = Word(seed, at);
    const bool same = at + 8 <= bytes.size()
                          ? std::memcmp(&bytes[at], &word, 8) == 0
                          : std::memcmp(&bytes[at], &word, bytes.size() - at) == 0;
    if (!same)
      return testing::AssertionFailure() << "wrong near byte " << at << " of " << bytes.size();
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Guarded::HoldsOnly(size_t used, uint64_t seed) const {
  const std::span<const uint8_t> all = memory_;
  const auto painted = [](uint8_t byte) { return byte == kPaint; };
  if (!std::ranges::all_of(all.first(offset_), painted) ||
      !std::ranges::all_of(all.subspan(offset_ + used), painted)) {
    return testing::AssertionFailure()
           << "bytes outside the " << used << " of the message were written";
  }
  return Holds(all.subspan(offset_, used), seed);
}

}  // namespace ingot::test

int main(int argc, char** argv) {
  const auto given = [&](std::string_view flag) {
    return std::find(argv, argv + argc, flag) != argv + argc;
  };
  ingot::test::light = given("--light");
  int provided = 0;
  MPI_Init_thread(&argc, &argv, given("--threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (ingot::test::RankIn() != 0) {
    delete listeners.Release(listeners.default_result_printer());
    delete listeners.Release(listeners.default_xml_generator());
  }
  listeners.Append(new ingot::test::Referee);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return testing::UnitTest::GetInstance()->test_to_run_count() > 0 ? status : 1;
}
