#include "core/base/failure.h"

#include <algorithm>
#include <deque>

namespace ingot {
namespace {

constexpr size_t kMostRemembered = 4096;

std::deque<Error>& Remembered() {
  static auto* errors = new std::deque<Error>(1);
  return *errors;
}

}  // namespace

Failure Remember(const Error& error) {
  std::deque<Error>& errors = Remembered();
  auto found = std::find_if(errors.begin() + 1, errors.end(), [&](const Error& each) {
    return each.code == error.code && each.message == error.message && each.thrown == error.thrown;
  });
  if (found == errors.end()) {
    static size_t count = 0;
    const size_t place = 1 + count++ % kMostRemembered;
    errors.resize(std::max(errors.size(), place + 1));
    found = errors.begin() + static_cast<ptrdiff_t>(place);
    *found = error;
  }
  return static_cast<Failure>(found - errors.begin());
}

void Forget(const std::exception_ptr& thrown) {
  for (Error& each : Remembered()) {
    if (each.thrown == thrown) each.thrown = nullptr;
  }
}

const Error& Recall(Failure failure) { return Remembered()[static_cast<size_t>(failure)]; }

}  // namespace ingot
