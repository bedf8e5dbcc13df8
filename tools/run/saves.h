// The launcher's part in transparent checkpoints: it says when to save, holds the ranks' barriers,
// and keeps the folder. A save counts once the file `job` names it, which happens in one step.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "tools/run/world.h"

namespace ingot::run {

class Saves {
 public:
  // Gets the folder of the save.
  using Done = std::function<void(const absl::StatusOr<std::string>&)>;

  // Makes the folder, and locks it against other jobs.
  static absl::StatusOr<std::unique_ptr<Saves>> Open(const Options& options);
  virtual ~Saves() = default;

  // Before each start of the job: the variables for its ranks. `refuse` ends it, if they cannot
  // go on from the save.
  virtual std::vector<std::string> Prepare(std::function<void(const std::string&)> refuse) = 0;
  // With `last`, the ranks stay stopped after a save that succeeds.
  virtual void Request(Done done, bool last) = 0;
  virtual void Meet(World& world, int rank, const PmiLine& line) = 0;
  // Starts a save that is due, and gives one up that cannot end. It returns any warning.
  virtual std::string Review(World& world) = 0;
  virtual void Abandon(World* world, const std::string& why) = 0;
};

// `extra` are options of mpiexec.
absl::StatusOr<Options> OptionsToResume(const std::string& folder,
                                        std::span<const std::string> extra);

}  // namespace ingot::run
