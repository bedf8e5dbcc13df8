// Blocking collectives on plain values, for the library's own use.
#pragma once

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/collective/immediate.h"

namespace ingot::collective {

template <class T>
Buffer Over(const T& value) {
  return Buffer::OfBytes(&value, sizeof value);
}

template <class T>
Buffer Over(const std::vector<T>& values) {
  return Buffer::OfBytes(values.data(), values.size() * sizeof(T));
}

inline void Barrier(Communicator& comm) {
  BlockingCall call(comm);
  PlanBarrier(call);
}

template <class T>
T Share(Communicator& comm, T value, int root = 0) {
  Schedule::Run(comm, [&](Schedule& schedule) { PlanBroadcast(schedule, Over(value), root); });
  return value;
}

inline std::string ShareText(Communicator& comm, const std::string& own, int root) {
  std::vector<char> text(own.begin(), own.end());
  text.resize(Share(comm, text.size(), root));
  text = Share(comm, text, root);
  return {text.begin(), text.end()};
}

template <class T>
std::vector<T> Collect(Communicator& comm, const T& own) {
  std::vector<T> all(comm.size);
  Schedule::Run(comm, [&](Schedule& schedule) { PlanAllgather(schedule, Over(own), Over(all)); });
  return all;
}

inline int64_t Combine(Communicator& comm, int64_t value, MPI_Op op) {
  const Buffer buffer{Over(value).address, 1, &Predefined(MPI_INT64_T)};
  Schedule::Run(comm, [&](Schedule& schedule) {
    schedule.SetReduction({FindKernel(op, *buffer.type)});
    PlanAllreduce(schedule, buffer, buffer);
  });
  return value;
}

// Throws one rank's error on all.
[[noreturn]] inline void ThrowErrorOf(Communicator& comm, int failed, Error own) {
  own.code = Share(comm, own.code, failed);
  own.message = absl::StrCat(failed == comm.rank ? "" : absl::StrCat("on rank ", failed, ": "),
                             ShareText(comm, own.message, failed));
  throw Error(own);
}

// If any rank has an error, all throw the lowest one's. It is also a barrier.
inline void Agree(Communicator& comm, Error own) {
  const auto failed =
      static_cast<int>(Combine(comm, own.code != MPI_SUCCESS ? comm.rank : comm.size, MPI_MIN));
  if (failed == comm.size) return;
  ThrowErrorOf(comm, failed, std::move(own));
}

// Runs a step on one rank, and fails on every rank if it does. That rank waits for no other.
template <class Step>
void OnRoot(Communicator& comm, int root, Step step) {
  Failure failure = Failure::kNone;
  if (comm.rank == root) Attempt(failure, step);
  if (Share(comm, failure, root) != Failure::kNone) ThrowErrorOf(comm, root, Recall(failure));
}

// Runs a step, and fails on every rank if it does on any.
template <class Step>
void Together(Communicator& comm, Step step) {
  Failure failure = Failure::kNone;
  Attempt(failure, step);
  Agree(comm, Recall(failure));
}

}  // namespace ingot::collective
