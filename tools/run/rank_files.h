// What the options ask for each rank's output: a label on each line, or a file of its own.
#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "tools/run/options.h"

namespace ingot::run {

class RankFiles {
 public:
  RankFiles(const OutputOptions& options, int ranks) : options_(options), ranks_(ranks) {}

  // Writes to the rank's file, if it has one, and returns what mpiexec itself is to print.
  absl::StatusOr<std::string> Take(int rank, const std::string& host, bool error,
                                   const std::string& bytes);

 private:
  absl::Status Append(const std::string& path, const std::string& bytes);

  const OutputOptions& options_;
  int ranks_;
  std::set<std::string> begun_;
  std::set<std::pair<int, bool>> mid_line_;
};

}  // namespace ingot::run
