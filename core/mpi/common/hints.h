// The hints that communicators, windows and files keep, and report as in use.
#pragma once

#include <span>
#include <string_view>

#include "core/base/annotations.h"

namespace ingot::mpi {

// A hint of the standard's, and the test that a value must pass to be kept.
struct KnownHint {
  std::string_view key;
  bool (*admits)(const std::string& value);
};

// What mpi_minimum_memory_alignment asks for, or 1.
int64_t AlignmentIn(MPI_Info info);

bool IsBoolean(const std::string& value);

// Keeps those of the `known` hints in `info` that have valid values, and an assertion about kinds
// of memory if all of them are supported. Any other is ignored, and so is never reported back.
void KeepHints(MPI_Info info, std::span<const KnownHint> known, Hints& kept);

}  // namespace ingot::mpi
