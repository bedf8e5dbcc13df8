#include "core/base/settings.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "platform/host.h"

namespace ingot {
namespace {

using Words = std::vector<absl::string_view>;

// How a value is described, and how it is stored. `store` returns what is wrong, if anything.
struct Type {
  std::string description;
  std::function<std::string(absl::string_view, Settings&)> store;
  std::function<int64_t(const Settings&)> number;
};

std::string NotOneOf(absl::string_view word, const Words& valid) {
  return absl::StrCat("'", word, "' is not valid", DidYouMean(word, valid, ".", "'", "'"),
                      " Valid values: ", absl::StrJoin(valid, ", "));
}

Type Flag(bool Settings::*field) {
  return {"0|1",
          [=](absl::string_view text, Settings& out) {
            const std::string word = absl::AsciiStrToLower(text);
            const absl::string_view plain = word == "on" ? "1" : word == "off" ? "0" : text;
            if (absl::SimpleAtob(plain, &(out.*field))) return std::string();
            return NotOneOf(text, {"0", "1", "no", "yes", "false", "true", "off", "on"});
          },
          field};
}

template <class Enum>
Type Choice(Enum Settings::*field, const Words& words) {
  return {absl::StrJoin(words, "|"), [=](absl::string_view text, Settings& out) {
            const auto found = std::ranges::find(words, absl::AsciiStrToLower(text));
            if (found == words.end()) return NotOneOf(text, words);
            out.*field = static_cast<Enum>(found - words.begin());
            return std::string();
          }};
}

// With no `valid` words, any name will do.
Type List(Selection Settings::*field, const Words& valid = {}) {
  return {"list", [=](absl::string_view text, Settings& out) {
            Selection& selection = out.*field;
            selection = {.inverted = absl::ConsumePrefix(&text, "^")};
            for (const absl::string_view word :
                 absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
              const std::string name =
                  valid.empty() ? std::string(word) : absl::AsciiStrToLower(word);
              if (!valid.empty() && std::ranges::count(valid, name) == 0)
                return NotOneOf(word, valid);
              selection.names.push_back(name);
            }
            return std::string(selection.inverted && selection.names.empty()
                                   ? "'^' must be followed by the names to leave out"
                                   : "");
          }};
}

struct Range {
  int64_t least;
  int64_t most;
  bool bytes = false;
  bool power_of_two = false;
  bool automatic = false;
};

// "64", "64k", "64KB" or "64 KiB", all binary.
bool ParseBytes(absl::string_view text, int64_t* bytes) {
  const std::string lower = absl::AsciiStrToLower(text);
  absl::string_view digits = lower;
  if (!absl::ConsumeSuffix(&digits, "ib")) absl::ConsumeSuffix(&digits, "b");
  const size_t unit =
      digits.empty() ? absl::string_view::npos : absl::string_view("kmg").find(digits.back());
  int64_t scale = 1;
  if (unit != absl::string_view::npos) {
    scale <<= 10 * (unit + 1);
    digits.remove_suffix(1);
  }
  return absl::SimpleAtoi(digits, bytes) && !__builtin_mul_overflow(*bytes, scale, bytes);
}

Type Number(int64_t Settings::*field, Range range) {
  const auto show = [=](int64_t n) { return range.bytes ? FormatBytes(n) : absl::StrCat(n); };
  return {range.bytes ? "size" : "number",
          [=](absl::string_view text, Settings& out) {
            int64_t& value = out.*field = Settings::kAuto;
            if (range.automatic && absl::EqualsIgnoreCase(text, "auto")) return std::string();
            const std::string valid =
                absl::StrCat("Valid values: ", range.automatic ? "auto, or " : "",
                             range.power_of_two ? "a power of two from " : "", show(range.least),
                             " to ", show(range.most));
            if (!(range.bytes                              ? ParseBytes(text, &value)
                  : absl::StartsWithIgnoreCase(text, "0x") ? absl::SimpleHexAtoi(text, &value)
                                                           : absl::SimpleAtoi(text, &value))) {
              return absl::StrCat("'", text, "' is not a ", range.bytes ? "size" : "whole number",
                                  ". ", valid);
            }
            int64_t nearest = std::clamp(value, range.least, range.most);
            if (range.power_of_two)
              nearest = static_cast<int64_t>(std::bit_floor<uint64_t>(nearest + nearest / 3));
            if (nearest == value) return std::string();
            return absl::StrCat("'", text, "' is not valid; did you mean '", show(nearest), "'? ",
                                valid);
          },
          field};
}

Type Text(std::string Settings::*field) {
  return {"text", [=](absl::string_view text, Settings& out) {
            out.*field = std::string(text);
            return std::string();
          }};
}

struct Declaration {
  const char* name;
  Type type;
  const char* default_value;
  const char* help;
};

std::vector<Declaration> Declarations() {
  constexpr int64_t kMiB = 1 << 20;
  using S = Settings;
  return {
      {"INGOT_TRANSPORTS", List(&S::transports, TransportNames()), "",
       "Transports to use (verbs,shm) or to avoid (^tcp). One that is named must work."},
      {"INGOT_WARN", Choice(&S::warn, {"none", "broken", "all"}), "broken",
       "Warn about no hardware, hardware that is present but unusable, or absent hardware too."},
      {"INGOT_REPORT", Flag(&S::report), "0",
       "At MPI_Finalize, print the traffic of each transport and rail."},
      {"INGOT_PROBE", Flag(&S::probe), "0", "At MPI_Init, print the probe table and exit."},
      {"INGOT_EAGER_LIMIT",
       Number(&S::eager_limit, {.least = 0, .most = kMiB, .bytes = true, .automatic = true}),
       "auto", "The largest message that is sent before its receive is posted."},
      {"INGOT_UNEXPECTED_LIMIT",
       Number(&S::unexpected_limit, {.least = 0, .most = kMiB * kMiB, .bytes = true}), "16 MiB",
       "Memory for messages with no receive yet; past it, senders keep their data."},
      {"INGOT_SLEEP_AFTER_US", Number(&S::sleep_after_us, {.least = 0, .most = 3'600'000'000}),
       "10000", "Microseconds for which an idle wait spins and yields before it sleeps."},
      {"INGOT_PROGRESS", Flag(&S::progress), "1",
       "Advance operations on a thread while the program is away from MPI."},
      {"INGOT_CONNECT_TIMEOUT", Number(&S::connect_timeout_s, {.least = 1, .most = 86400}), "30",
       "Seconds allowed for reaching another rank."},
      {"INGOT_PEER_TIMEOUT", Number(&S::peer_timeout_s, {.least = 2, .most = 86400}), "30",
       "Seconds within which a host or a rail that has gone silent is given up."},
      {"INGOT_GRACE_MS", Number(&S::grace_ms, {.least = 0, .most = 86'400'000}), "300",
       "Milliseconds that the other ranks get to handle their errors once a job has failed."},
      {"INGOT_DEADLOCK", Flag(&S::deadlock), "1",
       "Under mpiexec, report and end a job whose ranks all wait for each other."},
      {"INGOT_MISMATCH", Flag(&S::mismatch), "1",
       "Report and end a job whose ranks call different collectives."},
      {"INGOT_BACKTRACE", Flag(&S::backtrace), "1",
       "Print a backtrace when a rank crashes, unless the program handles the signal."},
      {"INGOT_INITIAL_ERRHANDLER", Choice(&S::initial_errhandler, {"fatal", "abort", "return"}),
       "fatal", "The error handler that MPI_COMM_WORLD starts with, and that applies outside MPI."},
      {"INGOT_WAIT_REPORT", Number(&S::wait_report_s, {.least = 0, .most = 86400}), "0",
       "Seconds after which an idle wait prints what it is waiting for; 0 for never."},
      {"INGOT_SHM_RING_SIZE",
       Number(
           &S::shm_ring_size,
           {.least = 4096, .most = kMiB, .bytes = true, .power_of_two = true, .automatic = true}),
       "auto", "The ring from one rank to another; auto shrinks it as a node's ranks grow."},
      {"INGOT_SHM_DIRECT_COPY", Flag(&S::shm_direct_copy), "1",
       "Copy large messages straight between processes, where the system allows it."},
      {"INGOT_TCP_INTERFACES", List(&S::tcp_interfaces), "",
       "Interfaces or subnets to use (eth0,10.1.0.0/16) or to avoid (^docker0)."},
      {"INGOT_VERBS_DEVICES", List(&S::verbs_devices), "",
       "Devices or ports to use (mlx5_0,mlx5_1:2) or to avoid (^mlx5_2). One that is named must "
       "work."},
      {"INGOT_VERBS_ANNOUNCE", Choice(&S::verbs_announce, {"auto", "poll", "immediate", "send"}),
       "auto", "How a record is announced. poll is unsafe on a device that may reorder bytes."},
      {"INGOT_VERBS_CONNECT", Choice(&S::verbs_connect, {"auto", "cm", "direct"}), "auto",
       "Connect through librdmacm, or directly by LID or GID and queue-pair number."},
      {"INGOT_VERBS_GID_INDEX",
       Number(&S::verbs_gid_index, {.least = 0, .most = 255, .automatic = true}), "auto",
       "The GID for direct connections; auto chooses on each node by type and address."},
      {"INGOT_VERBS_INTERFACES", List(&S::verbs_interfaces), "",
       "Where a port has several addresses, the interfaces or subnets to use or to avoid."},
      {"INGOT_VERBS_SERVICE_LEVEL", Number(&S::verbs_service_level, {.least = 0, .most = 15}), "0",
       "The service level of direct connections."},
      {"INGOT_VERBS_TRAFFIC_CLASS", Number(&S::verbs_traffic_class, {.least = 0, .most = 255}), "0",
       "The traffic class: four times the DSCP, plus the ECN bits."},
      {"INGOT_VERBS_PKEY", Number(&S::verbs_pkey, {.least = 1, .most = 0xffff, .automatic = true}),
       "auto",
       "The partition key of direct connections; auto takes the first with full membership."},
      {"INGOT_VERBS_ACK_TIMEOUT", Number(&S::verbs_ack_timeout, {.least = 8, .most = 31}), "18",
       "A packet is tried 7 times, each for 4.096 microseconds times 2 to this power."},
      {"INGOT_VERBS_RING_SIZE",
       Number(
           &S::verbs_ring_size,
           {.least = 4096, .most = kMiB, .bytes = true, .power_of_two = true, .automatic = true}),
       "auto", "The ring from one rank to another. Between two ranks the smaller value holds."},
      {"INGOT_VERBS_RINGS", Number(&S::verbs_rings, {.least = 0, .most = 1 << 20}), "64",
       "How many peers may have a ring. In a larger job the busiest get them."},
      {"INGOT_VERBS_CONNECTIONS", Number(&S::verbs_connections, {.least = 2, .most = 1 << 20}),
       "4096", "How many peers may be connected at once. Idle ones make room for others."},
      {"INGOT_VERBS_CACHE", Flag(&S::verbs_cache), "1",
       "Keep buffers registered between messages, where the kernel reports unmapping."},
      {"INGOT_UDAPL_ADAPTERS", List(&S::udapl_adapters), "",
       "Entries of dat.conf to use (ib0,ib1) or to avoid (^ib2). One that is named must work."},
      {"INGOT_OFI_PROVIDER", Text(&S::ofi_provider), "",
       "The libfabric provider (efa, 'verbs;ofi_rxm'), which must then work."},
      {"INGOT_CUDA", Flag(&S::cuda), "1",
       "With 0, every buffer is taken for the host's, and the driver is not asked about it."},
      {"INGOT_CUDA_IPC", Flag(&S::cuda_ipc), "1",
       "Copy straight between device buffers on one node, where the driver allows it."},
      {"INGOT_CUDA_GPUDIRECT", Flag(&S::cuda_gpudirect), "1",
       "Let RDMA adapters reach device buffers, where the driver allows it."},
      {"INGOT_PROFILE", Text(&S::profile), "",
       "A folder to write the job's profile and report in."},
      {"INGOT_TRACE", Flag(&S::trace), "0", "Add a trace of calls and messages to the profile."},
      {"INGOT_TRACE_LIMIT", Number(&S::trace_limit, {.least = 1, .most = 1'000'000'000}), "1000000",
       "The most events in a trace; each rank has an equal share."},
      {"INGOT_NAMES_DIR", Text(&S::names_dir), "~/.ingot/names",
       "The folder through which separate jobs find the names that MPI_Publish_name gives."},
      {"INGOT_CC", Text(&S::cc), "cc", "The compiler that mpicc runs."},
      {"INGOT_CXX", Text(&S::cxx), "c++", "The compiler that mpicxx runs."},
      {"INGOT_FC", Text(&S::fc), "gfortran", "The compiler that mpifort runs."},
      {"INGOT_LINK", Choice(&S::link, {"static", "shared"}), "static",
       "Whether the wrappers put Ingot into an executable, or link it to libmpi_abi.so.1."},
  };
}

}  // namespace

bool Selection::Lists(absl::string_view name) const {
  return std::ranges::find(names, name) != names.end();
}

std::vector<absl::string_view> TransportNames() { return {"shm", "verbs", "udapl", "tcp", "ofi"}; }

absl::StatusOr<Settings> Settings::From(const char* const* environment) {
  const std::vector<Declaration> declarations = Declarations();
  Settings settings;
  Words names;
  for (const Declaration& each : declarations) {
    each.type.store(each.default_value, settings);
    names.emplace_back(each.name);
  }
  for (; *environment != nullptr; ++environment) {
    if (!absl::StartsWith(*environment, "INGOT_")) continue;
    const std::pair<absl::string_view, absl::string_view> variable =
        absl::StrSplit(*environment, absl::MaxSplits('=', 1));
    const auto found = std::ranges::find(names, variable.first);
    if (found == names.end()) {
      return absl::InvalidArgumentError(absl::StrCat(variable.first, " is not a setting",
                                                     DidYouMean(variable.first, names, ";"),
                                                     " 'ingot probe --settings' lists them"));
    }
    const absl::string_view value = absl::StripAsciiWhitespace(variable.second);
    if (value.empty()) continue;
    const std::string problem = declarations[found - names.begin()].type.store(value, settings);
    if (!problem.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(variable.first, ": ", problem));
    }
  }
  return settings;
}

absl::StatusOr<Settings> Settings::FromEnvironment() { return From(environ); }

std::vector<SettingInfo> DescribeSettings() {
  std::vector<SettingInfo> described;
  for (const Declaration& each : Declarations()) {
    described.push_back(
        {each.name, each.type.description, each.default_value, each.help, each.type.number});
  }
  return described;
}

}  // namespace ingot
