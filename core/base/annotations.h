// What a program may attach to a communicator, datatype or window. Only core/mpi interprets it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/base/ref.h"
#include "mpi.h"

namespace ingot {

struct Errhandler : Object {
  static constexpr Species kSpecies = Species::kErrhandler;
  Errhandler() : Object(kSpecies) {}

  MPI_Errhandler predefined = MPI_ERRHANDLER_NULL;
  MPI_Comm_errhandler_function* on_communicator = nullptr;
  MPI_Win_errhandler_function* on_window = nullptr;
};

// Keys and values, in the order in which the keys were first set.
using Hints = std::vector<std::pair<std::string, std::string>>;

struct Attribute {
  int key;
  void* value;
};

struct Annotations {
  std::string name;
  std::vector<Attribute> attributes;  // In the order in which they were set.
  Ref<Errhandler> errhandler;         // None means MPI_ERRORS_ARE_FATAL.
  Hints hints;
};

}  // namespace ingot
