// Functions that MPI has removed, and that these libraries still export. It follows the wrappers.
#pragma once

#include "core/bindings/foreign/language.h"

namespace ingot::bindings {

// NOLINTBEGIN(misc-definitions-in-headers,readability-identifier-naming)
INGOT_ALIAS(PMPI_Get_address, MPI_Address);
INGOT_ALIAS(PMPI_Comm_create_errhandler, MPI_Errhandler_create);
INGOT_ALIAS(PMPI_Comm_get_errhandler, MPI_Errhandler_get);
INGOT_ALIAS(PMPI_Comm_set_errhandler, MPI_Errhandler_set);
INGOT_ALIAS(PMPI_Type_create_hindexed, MPI_Type_hindexed);
INGOT_ALIAS(PMPI_Type_create_hvector, MPI_Type_hvector);
INGOT_ALIAS(PMPI_Type_create_struct, MPI_Type_struct);

extern "C" {
INGOT_BINDING int MPI_Type_extent(C::Handle<MPI_Datatype> datatype, MPI_Aint* extent) {
  MPI_Aint lower = 0;
  return Of_PMPI_Type_get_extent(datatype, &lower, extent);
}

INGOT_BINDING int MPI_Type_lb(C::Handle<MPI_Datatype> datatype, MPI_Aint* lower) {
  MPI_Aint extent = 0;
  return Of_PMPI_Type_get_extent(datatype, lower, &extent);
}

INGOT_BINDING int MPI_Type_ub(C::Handle<MPI_Datatype> datatype, MPI_Aint* upper) {
  MPI_Aint lower = 0;
  const int code = Of_PMPI_Type_get_extent(datatype, &lower, upper);
  if (code == 0) *upper += lower;
  return code;
}
}
// NOLINTEND(misc-definitions-in-headers,readability-identifier-naming)

}  // namespace ingot::bindings
