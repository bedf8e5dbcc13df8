// The command line of `ingot run` and mpiexec.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/run/hosts.h"

namespace ingot::run {

enum class Binding : uint8_t { kAuto, kCore, kNone };

struct Program {
  int ranks = 0;  // 0 fills the slots.
  std::vector<std::string> command;
  std::vector<std::string> environment;  // NAME=VALUE
  std::string directory;
  std::vector<Host> hosts;  // If empty, it shares those of the first program.
};

struct Options {
  std::vector<Program> programs;
  std::vector<std::string> environment;
  std::string remote_shell = "ssh";
  Binding binding = Binding::kAuto;
  bool by_node = false;
  int ranks_per_node = 0;
  int restarts = 0;
  bool help = false;
  bool version = false;
};

absl::StatusOr<Options> ParseOptions(std::span<const std::string> arguments);

}  // namespace ingot::run
