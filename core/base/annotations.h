// What a program may attach to a communicator, datatype, window, file or session. Only core/mpi
// interprets it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/ref.h"
#include "mpi.h"

namespace ingot {

struct Errhandler : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kErrhandler;
  Errhandler() : Object(kObjectKind) {}

  MPI_Errhandler predefined = MPI_ERRHANDLER_NULL;
  // The program's function, and what it was made for. The four kinds differ only in what their
  // first argument points to.
  void (*function)(void* handle, int* code, ...) = nullptr;
  ObjectKind owner = ObjectKind::kFreed;
};

// Keys and values, in the order in which the keys were first set.
using Hints = std::vector<std::pair<std::string, std::string>>;

// Null if there is none.
inline const std::string* FindHint(const Hints& hints, std::string_view key) {
  for (const auto& hint : hints) {
    if (hint.first == key) return &hint.second;
  }
  return nullptr;
}

struct Attribute {
  void* value;
  uint64_t serial;        // Later ones have higher numbers.
  bool deleting = false;  // Its delete callback is running.
};

struct Annotations {
  std::string name;
  absl::flat_hash_map<int, Attribute> attributes;  // By keyval.
  Ref<Errhandler> errhandler;                      // None means MPI_ERRORS_ARE_FATAL.
  Hints hints;
  void* tally = nullptr;  // Where the profile counts it, under its present name.
};

}  // namespace ingot
