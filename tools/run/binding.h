// Decides on which of its host's processors each rank runs.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "platform/topology.h"

namespace ingot::run {

// It travels to the agents as it is, so it has no padding.
struct Binding {
  static constexpr platform::Level kUnset{0xff};

  bool operator==(const Binding&) const = default;

  platform::Level map = kUnset;   // Ranks are dealt round the objects of this level.
  platform::Level bind = kUnset;  // Each is bound to one of these.
  bool none = false;
  bool fill = false;       // Consecutive ranks share an object.
  bool hwthreads = false;  // They count as cores.
  bool report = false;
  uint16_t per_object = 0;  // ppr
  uint32_t each = 0;        // PE: so many cores for each rank.
};

// "socket", "l3cache" and so on.
std::optional<platform::Level> LevelNamed(absl::string_view name);

// For the `index`th of a host's `ranks`; none means that it is left unbound.
platform::Processors ProcessorsFor(const Binding& binding, const platform::Topology& topology,
                                   size_t index, size_t ranks);

// For a slot of a rank file: cores, as in "0-2,5", or a socket's, as in "1:0-2" and "1:*".
absl::StatusOr<platform::Processors> ProcessorsIn(absl::string_view slot,
                                                  const platform::Topology& topology);

// "socket 0, cores 2-3, processors 2-3,10-11".
std::string DescribeBinding(const platform::Processors& processors,
                            const platform::Topology& topology);

}  // namespace ingot::run
