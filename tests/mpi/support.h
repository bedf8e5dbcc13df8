// Shared by the tests of the MPI test program. Every rank runs every test.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include <gtest/gtest.h>

namespace ingot::test {

// Fewer rounds and smaller messages, for emulated machines.
extern bool light;

inline int RankIn(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int SizeOf(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline int Next() { return (RankIn() + 1) % SizeOf(); }
inline int Previous() { return (RankIn() + SizeOf() - 1) % SizeOf(); }

inline int CountOf(const MPI_Status& status, MPI_Datatype type = MPI_BYTE) {
  int count = 0;
  MPI_Get_count(&status, type, &count);
  return count;
}

// Bytes that differ with the seed and the place, so that one out of place is noticed.
void Fill(std::span<uint8_t> bytes, uint64_t seed);
testing::AssertionResult Holds(std::span<const uint8_t> bytes, uint64_t seed);

// `size` bytes at any alignment, between guard bytes.
class Guarded {
 public:
  explicit Guarded(size_t size, size_t misalignment = 0)
      : memory_(size + misalignment + 2 * kGuard, kPaint),
        offset_(kGuard + misalignment),
        size_(size) {}

  uint8_t* data() { return &memory_[offset_]; }
  int size() const { return static_cast<int>(size_); }
  std::span<uint8_t> bytes() { return {data(), size_}; }
  // Whether the first `used` bytes hold the seed's pattern, and nothing else was touched.
  testing::AssertionResult HoldsOnly(size_t used, uint64_t seed) const;

 private:
  static constexpr size_t kGuard = 64;
  static constexpr uint8_t kPaint = 0xa5;

  std::vector<uint8_t> memory_;
  size_t offset_;
  size_t size_;
};

// Makes errors return, for as long as it lives.
class ErrorsReturn {
 public:
  ErrorsReturn() { Set(MPI_ERRORS_RETURN); }
  ErrorsReturn(const ErrorsReturn&) = delete;
  ~ErrorsReturn() { Set(MPI_ERRORS_ARE_FATAL); }

 private:
  static void Set(MPI_Errhandler handler) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  }
};

}  // namespace ingot::test
