// A session, and what the world model shares with them.
#pragma once

#include <memory>

#include "core/engine/engine.h"
#include "core/mpi/arguments.h"

namespace ingot::mpi {

struct Session : Object {
  static constexpr Species kSpecies = Species::kSession;
  Session() : Object(kSpecies) {}

  Annotations annotations;
};

inline Session& SessionOf(MPI_Session handle) {
  Session* session = Pointee<Session>(handle);
  Require(session != nullptr, MPI_ERR_SESSION,
          handle == MPI_SESSION_NULL ? "session is MPI_SESSION_NULL" : "session is not a session");
  return *session;
}

// Returns the level that is provided, and takes the lock into use if that needs it.
int GrantThreadLevel(Engine& engine, int required);

// Gives up a reference to the engine. The last one leaves the job.
void ReleaseEngine(std::shared_ptr<Engine> engine);

}  // namespace ingot::mpi
