// MPI-1's routines whose addresses are default integers. MPI 3.0 removed them, yet old Fortran
// still calls them. They have no interface in the modules. This follows the wrappers.
#pragma once

#include <vector>

namespace ingot::bindings {

// NOLINTBEGIN(misc-definitions-in-headers,readability-identifier-naming)
INGOT_ALIAS(pmpi_comm_create_errhandler_, mpi_errhandler_create_);
INGOT_ALIAS(pmpi_comm_get_errhandler_, mpi_errhandler_get_);
INGOT_ALIAS(pmpi_comm_set_errhandler_, mpi_errhandler_set_);

inline std::pair<int, int> LowerBoundAndExtent(int* datatype, int* ierror) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  Of_pmpi_type_get_extent_(datatype, &lower, &extent, ierror);
  return {lower, extent};
}

inline std::vector<MPI_Aint> Widened(const int* numbers, int count) {
  return {numbers, numbers + std::max(count, 0)};
}

#define INGOT_REMOVED extern "C" INGOT_BINDING __attribute__((weak)) void

// Only the difference of two is of use, as it lacks the upper half.
INGOT_REMOVED mpi_address_(void* location, int* address, int* ierror) {
  MPI_Aint whole = 0;
  Of_pmpi_get_address_(location, &whole, ierror);
  *address = static_cast<int>(whole);
}

INGOT_REMOVED mpi_type_extent_(int* datatype, int* extent, int* ierror) {
  *extent = LowerBoundAndExtent(datatype, ierror).second;
}

INGOT_REMOVED mpi_type_lb_(int* datatype, int* lower, int* ierror) {
  *lower = LowerBoundAndExtent(datatype, ierror).first;
}

INGOT_REMOVED mpi_type_ub_(int* datatype, int* upper, int* ierror) {
  const auto [lower, extent] = LowerBoundAndExtent(datatype, ierror);
  *upper = lower + extent;
}

INGOT_REMOVED mpi_type_hvector_(int* count, int* length, int* stride, int* old, int* made,
                                int* ierror) {
  Of_pmpi_type_create_hvector_(count, length, Widened(stride, 1).data(), old, made, ierror);
}

INGOT_REMOVED mpi_type_hindexed_(int* count, int* lengths, int* places, int* old, int* made,
                                 int* ierror) {
  Of_pmpi_type_create_hindexed_(count, lengths, Widened(places, *count).data(), old, made, ierror);
}

INGOT_REMOVED mpi_type_struct_(int* count, int* lengths, int* places, int* types, int* made,
                               int* ierror) {
  Of_pmpi_type_create_struct_(count, lengths, Widened(places, *count).data(), types, made, ierror);
}
// NOLINTEND(misc-definitions-in-headers,readability-identifier-naming)

}  // namespace ingot::bindings
