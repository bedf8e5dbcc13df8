#pragma once

#include "core/mpi/common/arguments.h"
#include "core/window/window.h"

namespace ingot::mpi {

inline Window& WindowOf(MPI_Win handle) {
  Window* window = FindObject<Window>(handle);
  Require(window != nullptr, MPI_ERR_WIN,
          handle == MPI_WIN_NULL ? "win is MPI_WIN_NULL" : "win is not a window");
  return *window;
}

}  // namespace ingot::mpi
