// The procedures that Fortran has no C function for. One unit of a library includes this.
#pragma once

#include "core/bindings/callbacks.h"

namespace ingot::bindings {

// NOLINTBEGIN(misc-definitions-in-headers,readability-identifier-naming)
INGOT_BINDING void Of_mpi_dup_fn_(int*, int*, int*, int* in, int* out, int* flag,
                                  int* ierror) asm("mpi_dup_fn_");
void Of_mpi_dup_fn_(int*, int*, int*, int* in, int* out, int* flag, int* ierror) {
  *out = *in, *flag = 1, *ierror = 0;
}

INGOT_BINDING void Of_mpi_comm_dup_fn_(int*, int*, MPI_Aint*, MPI_Aint* in, MPI_Aint* out,
                                       int* flag, int* ierror) asm("mpi_comm_dup_fn_");
void Of_mpi_comm_dup_fn_(int*, int*, MPI_Aint*, MPI_Aint* in, MPI_Aint* out, int* flag,
                         int* ierror) {
  *out = *in, *flag = 1, *ierror = 0;
}
INGOT_ALIAS(mpi_comm_dup_fn_, mpi_type_dup_fn_);
INGOT_ALIAS(mpi_comm_dup_fn_, mpi_win_dup_fn_);

INGOT_BINDING void Of_mpi_null_copy_fn_(int*, int*, void*, void*, void*, int* flag,
                                        int* ierror) asm("mpi_null_copy_fn_");
void Of_mpi_null_copy_fn_(int*, int*, void*, void*, void*, int* flag, int* ierror) {
  *flag = *ierror = 0;
}
INGOT_ALIAS(mpi_null_copy_fn_, mpi_comm_null_copy_fn_);
INGOT_ALIAS(mpi_null_copy_fn_, mpi_type_null_copy_fn_);
INGOT_ALIAS(mpi_null_copy_fn_, mpi_win_null_copy_fn_);

INGOT_BINDING void Of_mpi_null_delete_fn_(int*, int*, void*, void*,
                                          int* ierror) asm("mpi_null_delete_fn_");
void Of_mpi_null_delete_fn_(int*, int*, void*, void*, int* ierror) { *ierror = 0; }
INGOT_ALIAS(mpi_null_delete_fn_, mpi_comm_null_delete_fn_);
INGOT_ALIAS(mpi_null_delete_fn_, mpi_type_null_delete_fn_);
INGOT_ALIAS(mpi_null_delete_fn_, mpi_win_null_delete_fn_);

// Only its address counts.
extern "C" void mpi_conversion_fn_null_() {}
extern "C" INGOT_BINDING void mpi_conversion_fn_null_c_()
    __attribute__((weak, alias("mpi_conversion_fn_null_")));

// The compiler cannot see that it does nothing, which is all that is asked of it.
INGOT_BINDING void Of_mpi_f_sync_reg_(void*) asm("mpi_f_sync_reg_");
void Of_mpi_f_sync_reg_(void*) {}
INGOT_ALIAS(mpi_f_sync_reg_, mpi_f_sync_reg_f08_);
INGOT_ALIAS(mpi_f_sync_reg_, mpi_f_sync_reg_f08ts_);
INGOT_ALIAS(mpi_f_sync_reg_, pmpi_f_sync_reg_);
INGOT_ALIAS(mpi_f_sync_reg_, pmpi_f_sync_reg_f08_);
INGOT_ALIAS(mpi_f_sync_reg_, pmpi_f_sync_reg_f08ts_);

extern "C" {
INGOT_BINDING const void* MPI_F_STATUS_IGNORE_ asm("MPI_F_STATUS_IGNORE") =
    kSentinels.status_ignore;
INGOT_BINDING const void* MPI_F_STATUSES_IGNORE_ asm("MPI_F_STATUSES_IGNORE") =
    kSentinels.statuses_ignore;
INGOT_BINDING const void* MPI_F08_STATUS_IGNORE_ asm("MPI_F08_STATUS_IGNORE") =
    kSentinels.status_ignore;
INGOT_BINDING const void* MPI_F08_STATUSES_IGNORE_ asm("MPI_F08_STATUSES_IGNORE") =
    kSentinels.statuses_ignore;
}
// NOLINTEND(misc-definitions-in-headers,readability-identifier-naming)

}  // namespace ingot::bindings
