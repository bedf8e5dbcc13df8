// Programs that were built for MPICH or for Open MPI.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace ingot::run {

// The variables that put Ingot's libraries for `abi` in place of the program's own.
absl::StatusOr<std::vector<std::string>> EnvironmentForAbi(const std::string& abi);

// Without --abi, Open MPI would run each rank as a job of its own. This has it stop instead, and
// print the name of the component that it cannot find.
inline constexpr const char* kStopsOpenMpi = "OMPI_MCA_pml=run_this_program_with_--abi_openmpi";

// For a program that has ended without joining its job: what to do, if it is one of those.
std::string AdviseOnAbi(const std::string& program);

}  // namespace ingot::run
