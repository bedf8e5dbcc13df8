// A buffer's address comes back with other pages behind it. A stale registration would move the
// old pages' bytes.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

#include "tests/mpi/support.h"

namespace ingot::test {
namespace {

constexpr size_t kBytes = 256 << 10;

uint8_t* Map(void* at = nullptr) {
  return static_cast<uint8_t*>(mmap(at, kBytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED : 0),
                                    -1, 0));
}

void Trade(uint8_t* out, uint8_t* in, uint64_t seed) {
  Fill({out, kBytes}, seed + RankIn());
  MPI_Sendrecv(out, kBytes, MPI_BYTE, Next(), 0, in, kBytes, MPI_BYTE, Previous(), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  ASSERT_TRUE(Holds({in, kBytes}, seed + Previous()));
}

void TradeAround(const std::function<void(uint8_t*)>& disturb) {
  uint8_t* buffers[] = {Map(), Map()};
  for (uint64_t round = 0; round < 3; ++round) {
    Trade(buffers[0], buffers[1], round * 100);
    for (uint8_t* buffer : buffers) disturb(buffer);
  }
  for (uint8_t* buffer : buffers) munmap(buffer, kBytes);
}

TEST(Memory, Munmap) {
  TradeAround([](uint8_t* buffer) {
    munmap(buffer, kBytes);
    Map(buffer);
  });
}

TEST(Memory, MappedOver) { TradeAround(Map); }

TEST(Memory, OnePageDiscarded) {
  TradeAround([](uint8_t* buffer) { madvise(buffer + kBytes / 2, getpagesize(), MADV_DONTNEED); });
}

TEST(Memory, Mremap) {
  TradeAround([](uint8_t* buffer) {
    void* elsewhere = mremap(buffer, kBytes, kBytes, MREMAP_MAYMOVE | MREMAP_FIXED, Map());
    ASSERT_NE(elsewhere, MAP_FAILED);
    Map(buffer);
    munmap(elsewhere, kBytes);
  });
}

TEST(Memory, Fork) {
  TradeAround([](uint8_t* buffer) {
    int hold[2];
    ASSERT_EQ(pipe(hold), 0);
    const pid_t child = fork();
    close(hold[child == 0 ? 1 : 0]);
    if (child == 0) _exit(static_cast<int>(read(hold[0], buffer, 1)));
    Fill({buffer, kBytes}, 9);  // While the child still shares the pages.
    close(hold[1]);
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  });
}

TEST(Memory, Free) {
  for (uint64_t round = 0; round < 6; ++round) {
    std::vector<uint8_t> out(kBytes);
    std::vector<uint8_t> in(kBytes);
    Trade(out.data(), in.data(), round * 100);
  }
}

TEST(Memory, FileThatLosesItsPages) {
  const int file = memfd_create("test", 0);
  uint8_t* in = Map();
  auto* out =
      static_cast<uint8_t*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  for (uint64_t round = 0; round < 3; ++round) {
    ASSERT_EQ(ftruncate(file, 0) + ftruncate(file, kBytes), 0);
    Trade(out, in, round * 100);
  }
  close(file);
}

TEST(Memory, ReadOnlySource) {
  uint8_t* out = Map();
  Fill({out, kBytes}, 5);
  mprotect(out, kBytes, PROT_READ);
  Guarded in(kBytes);
  MPI_Sendrecv(out, kBytes, MPI_BYTE, Next(), 0, in.data(), kBytes, MPI_BYTE, Previous(), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_TRUE(in.HoldsOnly(kBytes, 5));
}

// Large enough to be striped, and to be more than a tight locked-memory limit allows.
TEST(Memory, SixteenMebibytes) {
  Guarded buffer(16 << 20);
  if (RankIn() == 0) Fill(buffer.bytes(), 3);
  MPI_Bcast(buffer.data(), buffer.size(), MPI_BYTE, 0, MPI_COMM_WORLD);
  EXPECT_TRUE(buffer.HoldsOnly(buffer.size(), 3));
}

}  // namespace
}  // namespace ingot::test
