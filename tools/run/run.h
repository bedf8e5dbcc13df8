// `ingot run`: a launcher, which serves PMI and merges output, and an agent on each host, which
// starts and watches the ranks there. Each returns the process's exit status.
#pragma once

#include <span>
#include <string>

#include "core/base/settings.h"
#include "platform/handles.h"
#include "tools/run/options.h"
#include "tools/run/placement.h"

namespace ingot::run {

int RunCommand(std::span<const std::string> arguments);

// On the scheduler's hosts, if the options name none.
absl::StatusOr<Placement> PlaceHere(Options options);

int Launch(const Options& options);
int RunJob(const Options& options, const Placement& placement, const Settings& settings);
int RunAgent(platform::UniqueFd in, platform::UniqueFd out);

}  // namespace ingot::run
