// Blocking collectives on plain values, for the library's own use.
#pragma once

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/collective/collectives.h"

namespace ingot::collective {

template <class T>
Buffer Over(const T& value) {
  return Buffer::OfBytes(&value, sizeof value);
}

template <class T>
Buffer Over(const std::vector<T>& values) {
  return Buffer::OfBytes(values.data(), values.size() * sizeof(T));
}

inline void Barrier(Communicator& comm) { Schedule::Run(comm, PlanBarrier); }

template <class T>
T Share(Communicator& comm, T value, int root = 0) {
  Schedule::Run(comm, [&](Schedule& schedule) { PlanBroadcast(schedule, Over(value), root); });
  return value;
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

// If any rank has an error, all throw the lowest one's. It is also a barrier.
inline void Agree(Communicator& comm, Error own) {
  const auto failed =
      static_cast<int>(Combine(comm, own.code != MPI_SUCCESS ? comm.rank : comm.size, MPI_MIN));
  if (failed == comm.size) return;
  own.code = Share(comm, own.code, failed);
  std::vector<char> text(own.message.begin(), own.message.end());
  text.resize(Share(comm, text.size(), failed));
  text = Share(comm, text, failed);
  Fail(own.code, failed == comm.rank ? "" : absl::StrCat("on rank ", failed, ": "),
       std::string(text.begin(), text.end()));
}

// Runs a step, and fails on every rank if it does on any.
template <class Step>
void Together(Communicator& comm, Step step) {
  Error own{MPI_SUCCESS};
  try {
    step();
  } catch (const Error& error) {
    own = error;
  }
  Agree(comm, std::move(own));
}

}  // namespace ingot::collective
