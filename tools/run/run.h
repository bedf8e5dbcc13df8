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

// Once here, rather than once in every rank.
absl::Status CheckSettings(const Options& options);
// As the ranks will find them, but for those of one program.
Settings SettingsOf(const Options& options);

int Launch(Options options);

// `ingot status`, `ingot checkpoint` and `ingot restart`.
int StatusCommand(std::span<const std::string> arguments);
int CheckpointCommand(std::span<const std::string> arguments);
int RestartCommand(std::span<const std::string> arguments);
// For a program that was started alone, whose request is on the input.
int SpawnCommand();
int RunJob(const Options& options, const Placement& placement, const Settings& settings);
int RunAgent(platform::UniqueFd in, platform::UniqueFd out);

}  // namespace ingot::run
