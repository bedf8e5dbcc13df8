// Runs `ingot bench` itself as the ranks of a job.
#pragma once

#include <string>

#include "tools/run/options.h"

namespace ingot::bench {

struct BenchJob {
  bool succeeded = false;
  std::string output;
};

// `role` is the argument that tells the ranks apart from a user's call.
BenchJob RunBenchJob(run::Options options, const char* role);

}  // namespace ingot::bench
