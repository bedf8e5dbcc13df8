// mpicc, mpicxx and mpifort: run the compiler with the flags that find this installation.
#pragma once

#include <span>
#include <string>

namespace ingot::cc {

int CompileC(std::span<const std::string> arguments);
int CompileCxx(std::span<const std::string> arguments);
int CompileFortran(std::span<const std::string> arguments);

}  // namespace ingot::cc
