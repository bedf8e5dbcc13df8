// What an agent is to start. It travels on the agent's input, so no shell ever sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tools/run/options.h"

namespace ingot::run {

struct Orders {
  struct Rank {
    int rank;
    int program;
  };

  std::string Serialize() const;
  // Nothing if they come from another version of Ingot.
  static std::optional<Orders> Parse(absl::string_view bytes);

  int job_size = 0;
  Binding binding = Binding::kAuto;
  std::string host;
  std::string directory;  // The launcher's, or "." for an agent that is there already.
  std::vector<std::string> environment;
  std::vector<Program> programs;
  std::vector<Rank> ranks;
};

}  // namespace ingot::run
