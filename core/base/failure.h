// An error that happened in the background, in a form that fits in a request.
#pragma once

#include <cstdint>

#include "core/base/error.h"

namespace ingot {

enum class Failure : uint16_t { kNone };

// Equal errors share a number. After thousands of others it is reused, and then recalls another.
Failure Remember(const Error& error);
const Error& Recall(Failure failure);
// Lets go of an exception that has been handed back to the program.
void Forget(const std::exception_ptr& thrown);

inline void ThrowIf(Failure failure) {
  if (failure != Failure::kNone) [[unlikely]]
    throw Error(Recall(failure));
}

// Runs `step`, unless there has been a failure, and keeps its own.
template <class Step>
void Attempt(Failure& failure, Step step) {
  if (failure != Failure::kNone) return;
  try {
    step();
  } catch (const Error& error) {
    failure = Remember(error);
  } catch (const std::bad_alloc&) {
    failure = Remember({MPI_ERR_NO_MEM, "out of memory"});
  } catch (...) {
    failure = Remember({MPI_ERR_OTHER, "a callback threw an exception", std::current_exception()});
  }
}

}  // namespace ingot
