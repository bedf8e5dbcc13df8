// A failed MPI call. It is thrown where the cause is understood and caught at the C interface,
// so that checks cost the fast path no more than a branch.
#pragma once

#include <exception>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "mpi.h"

namespace ingot {

struct Error {
  int code;  // An MPI error class, or a code that the program made.
  std::string message;
  // What a callback of the program's threw, if that is the cause. The caller gets it back.
  std::exception_ptr thrown;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(int code, Parts... parts) {
  throw Error{code, absl::StrCat(parts...)};
}

// Give it literals and numbers, which cost nothing until the check fails.
template <class... Parts>
[[gnu::always_inline]] inline void Require(bool holds, int code, Parts... parts) {
  if (!holds) [[unlikely]]
    Fail(code, parts...);
}

}  // namespace ingot
