// The file `job` in a folder of saves, which names the last whole one.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace ingot::run {

struct SavedJob {
  // NotFound if the folder has none.
  static absl::StatusOr<SavedJob> Read(const std::string& folder);
  // Makes that save the one that counts, durably, and then removes all others.
  absl::Status Commit(const std::string& folder) const;

  int save = 0;
  int ranks = 0;
  int every_s = 0;
};

}  // namespace ingot::run
