// What the other chapters need of the datatype constructors.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/datatype/datatype.h"

namespace ingot::mpi {

// Returns another handle to the type, which the program must free unless the type is predefined.
MPI_Datatype RetainHandle(const Datatype& type);

// Makes a type again by the same calls, from a substitute for each predefined type in it.
Ref<const Datatype> Remake(const Datatype& type,
                           absl::FunctionRef<Ref<const Datatype>(const Datatype&)> substitute);

}  // namespace ingot::mpi
