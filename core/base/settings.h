// The INGOT_* variables. Each is declared once, in the table in settings.cc.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ingot {

// A list of names, "a,b", or of all but some, "^a,b". Empty admits everything.
struct Selection {
  bool Lists(absl::string_view name) const;
  bool Admits(absl::string_view name) const { return names.empty() || Lists(name) != inverted; }
  bool Demands(absl::string_view name) const { return !inverted && Lists(name); }

  std::vector<std::string> names;
  bool inverted = false;
};

// Each in the order of its words in the table.
enum class Warn : uint8_t { kNone, kBroken, kAll };
enum class Announce : uint8_t { kAuto, kPoll, kImmediate, kSend };
enum class InitialErrhandler : uint8_t { kFatal, kAbort, kReturn };
enum class Linking : uint8_t { kStatic, kShared };
enum class VerbsConnect : uint8_t { kAuto, kCm, kDirect };

struct Settings {
  static constexpr int64_t kAuto = -1;

  // Reads a null-terminated array of NAME=VALUE. An empty value means the default.
  static absl::StatusOr<Settings> From(const char* const* environment);
  static absl::StatusOr<Settings> FromEnvironment();

  Selection transports;
  Warn warn{};
  bool report{};
  bool probe{};
  int64_t eager_limit{};
  int64_t unexpected_limit{};
  int64_t sleep_after_us{};
  int64_t connect_timeout_s{};
  int64_t peer_timeout_s{};
  int64_t grace_ms{};
  bool deadlock{};
  bool mismatch{};
  bool progress{};
  bool backtrace{};
  InitialErrhandler initial_errhandler{};
  int64_t wait_report_s{};
  int64_t shm_ring_size{};
  bool shm_direct_copy{};
  Selection tcp_interfaces;
  Selection verbs_devices;
  Announce verbs_announce{};
  VerbsConnect verbs_connect{};
  int64_t verbs_gid_index{};
  Selection verbs_interfaces;
  int64_t verbs_service_level{};
  int64_t verbs_traffic_class{};
  int64_t verbs_pkey{};
  int64_t verbs_ack_timeout{};
  int64_t verbs_ring_size{};
  int64_t verbs_rings{};
  int64_t verbs_connections{};
  bool verbs_cache{};
  Selection udapl_adapters;
  std::string ofi_provider;
  bool cuda{};
  bool cuda_ipc{};
  bool cuda_gpudirect{};
  std::string profile;
  bool trace{};
  int64_t trace_limit{};
  std::string names_dir;
  std::string cc;
  std::string cxx;
  std::string fc;
  Linking link{};
};

struct SettingInfo {
  const char* name;
  std::string type;
  const char* default_value;
  const char* help;
  // Its value, if that is a number or a flag.
  std::function<int64_t(const Settings&)> number;
};

std::vector<SettingInfo> DescribeSettings();

// Every transport that a build may have, best first.
std::vector<absl::string_view> TransportNames();

}  // namespace ingot
