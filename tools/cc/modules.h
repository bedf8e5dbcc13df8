// Fortran's module files, which belong to the compiler that made them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace ingot::cc {

struct Modules {
  // Has the modules and libingot_fortran.a. Empty if the installed ones suit the compiler.
  std::string folder;
  std::vector<std::string> flags;  // That a program needs with this compiler.
};

// Makes them in the user's cache, the first time that a compiler needs its own.
absl::StatusOr<Modules> ModulesFor(const std::vector<std::string>& compiler,
                                   const std::filesystem::path& prefix);

}  // namespace ingot::cc
