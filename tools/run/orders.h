// What an agent is to start. It travels on the agent's input, so no shell ever sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/base/job.h"
#include "tools/run/options.h"

namespace ingot::run {

struct Orders {
  struct Rank {
    int rank;
    int program;
  };

  std::string Serialize() const;
  bool MayBeSaved() const;
  // Nothing if they come from another version of Ingot.
  static std::optional<Orders> Parse(absl::string_view bytes);

  // They travel as they are, so they have no padding.
  struct Numbers {
    uint32_t protocol = kProtocolVersion;
    int32_t job_size = 0;
    int32_t hosts = 0;
    int32_t fanout = 0;
    int32_t input_rank = 0;
    int32_t other_ranks = 0;  // Of earlier jobs, on this host.
    Binding binding;
  } numbers;
  std::string host;
  std::vector<std::string> remote_command;  // What starts the agent. If empty, a fork does.
  std::string abi;
  std::string directory;  // The launcher's, or "." for an agent that is there already.
  std::vector<std::string> environment;
  std::vector<Program> programs;
  std::vector<Rank> ranks;
  std::vector<std::string> slots;  // Of each of those, if there is a rank file.
};

}  // namespace ingot::run
