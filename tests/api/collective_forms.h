// Checks the blocking, non-blocking and persistent forms of a collective with one line.
#pragma once

#include <algorithm>

#include "tests/api/checks.h"

// Each form must leave the array `in`, which starts as all -1, equal to the array `expected`.
#define GIVES(blocking, immediate, ...)                          \
  do {                                                           \
    MPI_Request request;                                         \
    Clear(in);                                                   \
    OK_C(blocking, __VA_ARGS__);                                 \
    CheckAndClear(in, expected);                                 \
    OK_C(immediate, __VA_ARGS__, &request);                      \
    Complete(&request);                                          \
    CheckAndClear(in, expected);                                 \
    OK_C(blocking##_init, __VA_ARGS__, MPI_INFO_NULL, &request); \
    StartTwiceAndFree(&request, in, expected);                   \
  } while (false)

#define REFUSES(error, blocking, immediate, ...)                           \
  do {                                                                     \
    MPI_Request request;                                                   \
    FAILS_C(error, blocking, __VA_ARGS__);                                 \
    FAILS_C(error, immediate, __VA_ARGS__, &request);                      \
    FAILS_C(error, blocking##_init, __VA_ARGS__, MPI_INFO_NULL, &request); \
  } while (false)

namespace ingot::test {

inline void Clear(int* values) { std::fill_n(values, kMostRanks, -1); }

inline void CheckAndClear(int* in, const int* expected, Where where = Where::Here()) {
  for (int i = 0; i < kMostRanks; ++i) Equal(in[i], expected[i], where);
  Clear(in);
}

inline void StartTwiceAndFree(MPI_Request* request, int* in, const int* expected,
                              Where where = Where::Here()) {
  for (int round = 0; round < 2; ++round) {
    Equal(MPI_Start(request), MPI_SUCCESS, where);
    Complete(request, where);
    CheckAndClear(in, expected, where);
  }
  MPI_Request_free(request);
}

}  // namespace ingot::test
