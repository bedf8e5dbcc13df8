// Ingot's own ABI, as abi.h asks for it.
#pragma once

#include "core/bindings/abi.h"
#include "core/bindings/fortran/api.h"
#include "core/mpi/common/handle_numbers.h"

namespace ingot::bindings {

using AbiStatus = MPI_Status;
inline MPI_Status Decode(const AbiStatus& status) { return status; }
inline void Encode(const MPI_Status& status, AbiStatus& own) { own = status; }

template <class H>
H FromNumber(int number) {
  return mpi::HandleFromInt<H>(number);
}
int ToNumber(auto handle) { return mpi::HandleToInt(handle); }

}  // namespace ingot::bindings

#include "core/bindings/common_blocks.h"
#include "core/bindings/predefined_procedures.h"
