// What an MPI_Session points to.
#pragma once

#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

struct Session : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kSession;
  Session() : Object(kObjectKind) {}

  Annotations annotations;
};

inline Session& SessionOf(MPI_Session handle) {
  Session* session = FindObject<Session>(handle);
  Require(session != nullptr, MPI_ERR_SESSION,
          handle == MPI_SESSION_NULL ? "session is MPI_SESSION_NULL" : "session is not a session");
  return *session;
}

}  // namespace ingot::mpi
