// Runs the program's attribute callbacks when an object is copied or freed.
#pragma once

#include "core/base/annotations.h"

namespace ingot::mpi {

// For MPI_Comm and MPI_Datatype. If a callback fails, `copy` is left with no attributes.
template <class Handle>
void CopyAttributes(Handle original, const Annotations& from, Handle copy, Annotations& to);

// For those and MPI_Win. The newest attribute goes first.
template <class Handle>
void DeleteAttributes(Handle owner, Annotations& annotations);

}  // namespace ingot::mpi
