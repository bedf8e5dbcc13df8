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
  const Error kept =
      errors.size() < kMostRemembered ? error : Error{error.code, "one of many failures"};
  auto found = std::find_if(errors.begin() + 1, errors.end(), [&](const Error& each) {
    return each.code == kept.code && each.message == kept.message && each.thrown == kept.thrown;
  });
  if (found == errors.end()) found = errors.insert(found, kept);
  return static_cast<Failure>(found - errors.begin());
}

const Error& Recall(Failure failure) { return Remembered()[static_cast<size_t>(failure)]; }

}  // namespace ingot
