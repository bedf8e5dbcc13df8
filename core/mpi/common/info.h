// Info objects, which every chapter takes as hints.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/base/annotations.h"

namespace ingot::mpi {

struct Info : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kInfo;
  explicit Info(Hints given) : Object(kObjectKind), hints(std::move(given)) {
    for (size_t i = 0; i < hints.size(); ++i) places[hints[i].first] = i;
  }

  void Set(const std::string& key, const std::string& value) {
    const auto [place, is_new] = places.try_emplace(key, hints.size());
    (is_new ? hints.emplace_back(key, "") : hints[place->second]).second = value;
  }

  Hints hints;
  absl::flat_hash_map<std::string, size_t> places;  // Of each key in `hints`.
};

// What MPI_INFO_ENV holds, which is the same before, during and after the job.
Hints EnvironmentHints();
// The first refuses MPI_INFO_ENV, and both refuse MPI_INFO_NULL.
Info& OwnInfo(MPI_Info handle);
const Info& ReadableInfo(MPI_Info handle);

// Empty for MPI_INFO_NULL.
const Hints& HintsOf(MPI_Info info);
MPI_Info NewInfo(Hints hints);
// For the get_info calls: adds mpi_memory_alloc_kinds to the object's hints.
MPI_Info NewUsedInfo(Hints hints);

}  // namespace ingot::mpi
