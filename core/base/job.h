// What a rank knows about its job, and how it proves to other ranks that it belongs.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "core/base/settings.h"

namespace ingot {

// Changes whenever ranks of two builds could no longer understand each other.
inline constexpr uint32_t kProtocolVersion = 0x1a607005;

using Secret = std::array<uint8_t, 16>;

Secret RandomSecret();

// A hash that is the same in every process, unlike Abseil's.
uint64_t Fingerprint(absl::string_view text);

// The first thing sent on every connection.
struct Hello {
  uint32_t protocol;
  int32_t from;
  int32_t to;
  Secret secret;
};

struct Job {
  Hello HelloTo(int peer) const { return {kProtocolVersion, rank, peer, secret}; }
  // Whether `hello` comes from another rank of this job, and is meant for this one.
  bool Accepts(const Hello& hello) const;

  // The same for ranks that can share memory, and never negative.
  int64_t NodeColor() const;

  int rank = 0;
  int size = 1;
  int ranks_on_node = 1;        // As the launcher tells it: good for tuning, never for correctness.
  bool first_on_node = true;    // Likewise.
  bool oversubscribed = false;  // The node's ranks outnumber its processors.
  std::string host;
  uint64_t host_id = 0;  // The fingerprint of platform::HostIdentity.
  Secret secret{};
  Settings settings;
};

// A job of this process alone.
Job LoneJob(const Settings& settings);

}  // namespace ingot
