// The common blocks of Fortran's special arguments, in Ingot's ABI and Open MPI's. One unit of a
// library includes this.
#pragma once

#include "core/bindings/abi.h"

// They have initial values, so that a program's or a plugin's own block gives way to these.
#define INGOT_COMMON_BLOCK(name, ints) \
  alignas(64) INGOT_BINDING int mpi_fortran_##name##_[ints] = {1}

// NOLINTBEGIN(readability-identifier-naming,misc-definitions-in-headers)
extern "C" {
INGOT_COMMON_BLOCK(bottom, 1);
INGOT_COMMON_BLOCK(in_place, 1);
INGOT_COMMON_BLOCK(buffer_automatic, 1);
INGOT_COMMON_BLOCK(status_ignore, sizeof(ingot::bindings::AbiStatus) / sizeof(int));
INGOT_COMMON_BLOCK(statuses_ignore, sizeof(ingot::bindings::AbiStatus) / sizeof(int));
INGOT_COMMON_BLOCK(unweighted, 1);
INGOT_COMMON_BLOCK(weights_empty, 1);
alignas(64) INGOT_BINDING char mpi_fortran_argv_null_[1] = {1};
alignas(64) INGOT_BINDING char mpi_fortran_argvs_null_[1] = {1};
INGOT_COMMON_BLOCK(errcodes_ignore, 1);
}
// NOLINTEND(readability-identifier-naming,misc-definitions-in-headers)

namespace ingot::bindings {

inline constexpr Sentinels kSentinels = {
    mpi_fortran_bottom_,         mpi_fortran_in_place_,        mpi_fortran_buffer_automatic_,
    mpi_fortran_status_ignore_,  mpi_fortran_statuses_ignore_, mpi_fortran_unweighted_,
    mpi_fortran_weights_empty_,  mpi_fortran_argv_null_,       mpi_fortran_argvs_null_,
    mpi_fortran_errcodes_ignore_};

}  // namespace ingot::bindings
