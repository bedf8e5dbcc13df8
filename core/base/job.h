// What a rank knows about its job, and how it proves to other ranks that it belongs.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/base/settings.h"

namespace ingot {

// Changes whenever ranks of two builds could no longer understand each other.
inline constexpr uint32_t kProtocolVersion = 0x1a607006;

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

struct ProcessName {
  auto operator<=>(const ProcessName&) const = default;

  uint64_t job;
  int64_t rank;
};

// Whom a rank talks to besides the ranks of its job, and whom it no longer does. A PeerTable keeps
// it, and the transports consult it.
struct Roster {
  struct Foreigner {
    ProcessName name;
    Secret secret;  // Of its job.
  };

  std::vector<std::optional<Foreigner>> foreigners;  // By peer, less the job's size.
  std::set<int> given_up;
};

struct Job {
  // The same on all of its ranks once the secret is known, and never 0.
  uint64_t id() const;
  bool IsForeign(int peer) const { return peer >= size; }
  ProcessName NameOf(int peer) const {
    return IsForeign(peer) ? roster->foreigners[peer - size]->name : ProcessName{id(), peer};
  }
  // Whether this end wins a tie. The peer gets the opposite answer.
  bool Precedes(int peer) const { return NameOf(rank) < NameOf(peer); }

  // Between two jobs, its secret is made from both of theirs.
  Hello HelloTo(int peer) const;
  // The peer that `hello` comes from, if that is a known one and it is meant for this rank.
  std::optional<int> PeerOf(const Hello& hello) const;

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
  uint64_t launcher = 0;          // Tells Ingot's launchers apart; 0 under any other.
  bool tolerates_faults = false;  // It outlives its ranks, as ULFM has it.
  std::string saves;              // The folder that it may be saved in, if any.
  int restores = 0;               // How often this process has been made from an image.
  Settings settings;
  std::shared_ptr<Roster> roster = std::make_shared<Roster>();
};

// A job of this process alone.
Job LoneJob(const Settings& settings);

}  // namespace ingot
