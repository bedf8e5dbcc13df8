// What the exports need. They are generated from core/api/functions.txt.
//
// To add an MPI function, give it a row there, and write it in its chapter as a function that
// returns nothing and throws an Error. Its export takes the library lock, catches the error and
// calls the right error handler. The same function serves the large-count twin: ints widen by
// themselves, and arguments.h has types for arrays and results.
#pragma once

#include "core/base/call.h"
#include "core/base/library_lock.h"
#include "mpi.h"

#define INGOT_PUBLIC extern "C" __attribute__((visibility("default")))

// GCC finds that some functions cannot throw, and then wants their aliases to say so.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif

namespace ingot::mpi {

// The object that an error is raised on, whose error handler therefore applies.
struct ErrorObject {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Win win = MPI_WIN_NULL;
  MPI_File file = nullptr;  // MPI_FILE_NULL has a handler too.
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;  // For a call that is creating its object.
};

// Handles the exception in flight, and returns its code unless the handler ends the job.
[[gnu::cold]] int Raise(const char* call, const ErrorObject& object);

// What a call moves, for the profile. Its arguments have not been checked yet.
struct Payload {
  enum Members : uint8_t { kOne, kPeers, kSize, kOutdegree };

  int64_t count = -1;  // For a function that moves no data.
  MPI_Datatype type = nullptr;
  // The count is for each of these, unless they have their own.
  Members members = kOne;
  const int* counts = nullptr;
  const MPI_Count* large_counts = nullptr;
  const MPI_Datatype* types = nullptr;
};

// An export fills this in if LibraryLock::hooked holds. As arguments, these would have it save
// registers on every call.
struct HookedCall {
  const char* function;
  const void* return_address;
  const void* frame;
  MPI_Comm comm;
  Payload payload;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local HookedCall hooked_call{};
LibraryLock::Call* BeginHookedCall();

}  // namespace ingot::mpi
