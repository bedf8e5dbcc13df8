// `ingot bench --check`: the acceptance test of a cluster.
#pragma once

#include "tools/run/options.h"

namespace ingot::bench {

// Runs a job that surveys the hosts, and then one for each rail. Returns the exit status.
int CheckCluster(const run::Options& options, bool json);

// The programs of those jobs, and the arguments of `ingot bench` that start them.
inline constexpr const char* kSurveyAsRank = "--survey-as-rank";
inline constexpr const char* kCheckAsRank = "--check-as-rank";
int SurveyHost();
int CheckLinks();

}  // namespace ingot::bench
