// Checks that compile quickly, and that note which functions have succeeded and which have failed.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <initializer_list>

#include "tests/mpi/support.h"

// A test that runs twice with errors returned: with the plain functions, then with the _c ones.
#define API_TEST(suite, name)                         \
  void suite##name();                                 \
  TEST(suite, name) { RunInBothWidths(suite##name); } \
  void suite##name()

// The call must succeed, or must return an error of the given class.
#define OK(function, ...) FAILS(MPI_SUCCESS, function, __VA_ARGS__)
#define FAILS(error, function, ...) Returned(#function, function(__VA_ARGS__), error)

// The same for a function that has a _c twin, which the test's second run calls instead.
#define OK_C(function, ...) FAILS_C(MPI_SUCCESS, function, __VA_ARGS__)
#define FAILS_C(error, function, ...) \
  (wide ? FAILS(error, function##_c, __VA_ARGS__) : FAILS(error, function, __VA_ARGS__))

// The value of a function that returns no error code.
#define VALUE(function, ...) (Returned(#function, MPI_SUCCESS, MPI_SUCCESS), function(__VA_ARGS__))

namespace ingot::test {

// Arrays with an entry for each rank have this many.
inline constexpr int kMostRanks = 8;

// These are set before each run of a test.
extern bool wide;  // Whether this run calls the _c functions.
extern int me;
extern int ranks;
extern int next;
extern int previous;

// The caller's line. Clang-tidy 16 cannot parse every libstdc++'s std::source_location.
struct Where {
  const char* file;
  int line;

  static Where Here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

void RunInBothWidths(void (*test)());
void Returned(const char* function, int code, int expected_class, Where where = Where::Here());
bool HasSucceeded(const char* function);
bool HasFailed(const char* function);

void True(bool condition, Where where = Where::Here());
void Equal(int64_t actual, int64_t expected, Where where = Where::Here());
void Equal(const void* actual, const void* expected, Where where = Where::Here());
void EqualText(const char* actual, const char* expected, Where where = Where::Here());
void EqualInts(const int* actual, std::initializer_list<int> expected, Where where = Where::Here());

// Checks the value of a key, which must be absent if `expected` is null, and frees the info.
void ConsumeInfo(MPI_Info info, const char* key, const char* expected, Where where = Where::Here());
// Checks that a group has the members of MPI_COMM_WORLD in order, and frees it.
void ConsumeWorldGroup(MPI_Group group, Where where = Where::Here());

MPI_Info InfoWith(const char* key, const char* value);
MPI_Group GroupOfRank(int world_rank);
void Complete(MPI_Request* request, Where where = Where::Here());

// NOLINTBEGIN(google-explicit-constructor)

// An array argument, of int for a plain function and of 64-bit numbers for its _c twin.
class Numbers {
 public:
  Numbers(std::initializer_list<int> values);
  operator const int*() const { return narrow_; }
  operator const int64_t*() const { return large_; }

 private:
  int narrow_[kMostRanks] = {};
  int64_t large_[kMostRanks] = {};
};

// A result, likewise.
class Number {
 public:
  explicit Number(int value = -99) : narrow_(value), large_(value) {}
  operator int*() { return &narrow_; }
  operator int64_t*() { return &large_; }
  int64_t value() const { return wide ? large_ : narrow_; }

 private:
  int narrow_;
  int64_t large_;
};

// NOLINTEND(google-explicit-constructor)

}  // namespace ingot::test
