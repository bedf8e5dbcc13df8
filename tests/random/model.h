// What the random programs send, where it lies in memory, and what that memory should hold.
#ifndef TESTS_RANDOM_MODEL_H_
#define TESTS_RANDOM_MODEL_H_

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace random_programs {

// Where this thread is, for the report of a mismatch.
struct Position {
  uint64_t seed = 0;
  int lane = 0;  // 0 for the main thread.
  int step = 0;
  const char* operation = "start";
};
inline thread_local Position position;

std::string Describe(const Position& where);
[[noreturn]] void Fail(const std::string& what);
void Require(bool holds, const char* what);

// SplitMix64's mixing function, over any number of values.
inline uint64_t Hash(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}
uint64_t Hash(uint64_t first, uint64_t second, auto... rest) {
  return Hash(Hash(first) ^ second, rest...);
}

// Unlike the standard distributions, this gives a seed the same meaning in every C++ library.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(Hash(seed)) {}
  uint64_t Next() { return Hash(state_++); }
  int Below(int limit) { return static_cast<int>(Next() % limit); }
  int Between(int low, int high) { return low + Below(high - low + 1); }
  bool OneIn(int n) { return Below(n) == 0; }
  int DivisorOf(int n);
  std::vector<int> Permutation(int n);

 private:
  uint64_t state_;
};

// The values of a message's elements. Elements of one byte take the low bits.
using Data = std::vector<uint32_t>;
Data MakeData(uint64_t key, int elements);

// A datatype and its type map. All distances are in elements, and the lower bound is 0.
class Type {
 public:
  static Type Basic(int width);
  // A committed type of exactly `elements` elements. An ascending one can be a file's view.
  static Type Derive(Random& random, int width, int elements, bool ascending = false,
                     int depth = 3);
  // A type, often the basic one, whose size divides `elements`.
  static Type Dividing(Random& random, int width, int elements);

  Type Resized(int new_extent) const;
  MPI_Datatype handle() const { return *handle_; }
  void Free() { handle_.reset(); }
  int size() const { return static_cast<int>(offsets.size()); }
  int Offset(int element) const { return element / size() * extent + offsets[element % size()]; }

  int width = 1;
  int extent = 1;
  std::vector<int> offsets;

 private:
  void Adopt(MPI_Datatype derived);
  std::shared_ptr<const MPI_Datatype> handle_;
};

// Memory for `count` of a type, between guards, beside a copy of what it should come to hold.
class Buffer {
 public:
  Buffer(Type type, int count);
  void* data() { return memory_.data() + kGuard; }
  void Write(const Data& values, int first = 0);
  void Expect(const Data& values, int first = 0);
  Data Read(int elements, int first = 0) const;
  // For elements whose values the standard leaves open.
  void Accept(int elements, int first = 0) { Expect(Read(elements, first), first); }
  void Check() const;
  // Between these two, the buffer holds other values, so that a second use differs from the first.
  void Scramble();
  void Restore() { memory_ = saved_; }

  Type type;
  int count;

 private:
  static constexpr int kGuard = 64;
  void Store(std::vector<uint8_t>& bytes, const Data& values, int first) const;
  Position origin_ = position;
  std::vector<uint8_t> memory_, expected_, saved_;
};
using BufferPtr = std::shared_ptr<Buffer>;

// Room for exactly `elements`, in a random layout.
BufferPtr MakeBuffer(Random& random, int width, int elements);

}  // namespace random_programs

#endif  // TESTS_RANDOM_MODEL_H_
