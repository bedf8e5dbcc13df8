// What ranks ask of Ingot's own launcher, beyond PMI.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/job.h"

namespace ingot {

// Set by the launcher: to the folder of a job that may be saved, and to that of a save to go on
// from.
inline constexpr const char* kSavesVariable = "PMI_INGOT_SAVES";
inline constexpr const char* kRestoreVariable = "PMI_INGOT_RESTORE";

// A barrier in the course of a save, at which the launcher adds up the counts. Saved programs
// speak this to every later launcher.
struct SaveRound {
  enum class Step : uint32_t { kSettle, kClose, kWritten, kChecked, kReopened };
  static constexpr int kRestoring = 0;

  bool operator==(const SaveRound&) const = default;

  int32_t save;
  Step step;
  uint32_t sent = 0;
  uint32_t received = 0;
  uint32_t busy = 0;
};

// What a rank is doing, for `ingot status`.
struct RankStatus {
  std::string state;
  std::string call;
  int milliseconds = 0;
  std::string awaited;  // Ranks, with commas between them.
  std::string details;
};

struct SpawnRequest {
  struct Program {
    std::vector<std::string> command;
    std::vector<std::string> options;  // As mpiexec takes them.
  };

  std::string Serialize() const {
    std::vector<std::string> fields = {std::string(AsBytes(kProtocolVersion)), directory, port};
    for (const auto& [command, options] : programs)
      fields.insert(fields.end(), {JoinFields(command), JoinFields(options)});
    return JoinFields(fields);
  }

  // Nothing if it comes from another version of Ingot.
  static std::optional<SpawnRequest> Parse(absl::string_view bytes) {
    const auto fields = SplitFields(bytes);
    if (!fields || fields->size() < 5 || fields->front() != AsBytes(kProtocolVersion))
      return std::nullopt;
    SpawnRequest request{(*fields)[1], (*fields)[2]};
    for (size_t i = 3; i + 1 < fields->size(); i += 2) {
      const auto command = SplitFields((*fields)[i]);
      const auto options = SplitFields((*fields)[i + 1]);
      if (!command || command->empty() || !options) return std::nullopt;
      request.programs.push_back({*command, *options});
    }
    return request;
  }

  std::string directory;
  std::string port;  // Where the new job finds its parents.
  std::vector<Program> programs;
};

// One rank's part in an agreement that a failure has interrupted, or the launcher's decision on it.
struct Ballot {
  uint64_t agreement;  // The same on all of its members, and for no other.
  int32_t members;
  // Every rank hears of deaths in one order, so these two counts name sets of members.
  int32_t failed;
  int32_t acknowledged;
  // Whether the rest has every member's part in it. Some may have returned with it already.
  uint32_t whole;
  std::array<uint64_t, 2> flags;  // Of each group.
  uint64_t context;
};

}  // namespace ingot
