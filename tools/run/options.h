// The command line of `ingot run` and mpiexec.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/run/binding.h"
#include "tools/run/hosts.h"

namespace ingot::run {

struct Program {
  int ranks = 0;  // 0 fills the slots.
  std::vector<std::string> command;
  std::vector<std::string> environment;  // NAME=VALUE
  std::string directory;
  std::vector<Host> hosts;  // If empty, it shares those of the first program.
};

// In the label and the patterns, %r is the rank, %h its host and %s the stream's name.
struct OutputOptions {
  std::string label;   // Ahead of each line.
  std::string folder;  // It gets a folder for each rank.
  std::string output_pattern;
  std::string error_pattern;
  bool copies = true;  // Whether what goes into `folder` is printed too.
};

// A line of a rank file.
struct PinnedRank {
  std::string host;
  std::string slot;
};

struct Options {
  std::vector<Program> programs;
  std::vector<std::string> environment;
  std::string remote_shell;  // If empty, srun in a Slurm job and ssh elsewhere.
  int fanout = 64;           // The most remote shells that one process starts.
  Binding binding;
  bool by_node = false;
  int ranks_per_node = 0;
  std::vector<PinnedRank> pinned;
  OutputOptions output;
  int input_rank = 0;  // Or -1.
  std::string abi;
  int timeout_s = 0;
  int restarts = 0;
  std::string checkpoint_folder;
  int checkpoint_every_s = 0;
  bool resumes = false;  // It goes on from the save in that folder.
  bool tolerates_faults = false;
  int universe_size = 0;  // 0 counts the slots.
  // For a spawned job: where its parents wait, and their folder.
  std::string parent_port;
  std::string directory;
  std::vector<std::string> warnings;
  bool quiet = false;
  bool help = false;
  bool version = false;
};

absl::StatusOr<Options> ParseOptions(std::span<const std::string> arguments);

}  // namespace ingot::run
