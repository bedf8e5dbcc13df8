#include "core/bootstrap/launch_environment.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/bytes.h"
#include "platform/local_socket.h"
#include "platform/memory.h"

namespace ingot {
namespace {

// What launchers tell their processes, and the most that a job of one rank would be told.
constexpr struct {
  const char* variable;
  int when_alone;
} kSignsOfOthers[] = {{"PMI_SIZE", 1},
                      {"PMI_RANK", 0},
                      {"OMPI_COMM_WORLD_SIZE", 1},
                      {"OMPI_COMM_WORLD_RANK", 0},
                      {"MV2_COMM_WORLD_SIZE", 1},
                      {"MV2_COMM_WORLD_RANK", 0},
                      {"PALS_LOCAL_SIZE", 1},
                      {"PALS_RANKID", 0},
                      {"ALPS_APP_PE", 0},
                      {"JSM_NAMESPACE_SIZE", 1},
                      {"JSM_NAMESPACE_RANK", 0},
                      {"FLUX_JOB_SIZE", 1},
                      {"FLUX_TASK_RANK", 0}};

constexpr const char* kToRunAlone = "to run as one rank, unset PMI_FD, PMI_RANK and PMI_SIZE";

absl::string_view TextIn(const char* variable) {
  return absl::NullSafeStringView(std::getenv(variable));
}

std::optional<int> NumberIn(const char* variable) {
  int number = 0;
  return absl::SimpleAtoi(TextIn(variable), &number) ? std::optional(number) : std::nullopt;
}

absl::Status CheckStartedAlone() {
  const bool pmix = std::getenv("PMIX_RANK") != nullptr;
  if (NumberIn("SLURM_STEP_NUM_TASKS").value_or(1) > 1 || (pmix && NumberIn("SLURM_STEP_ID"))) {
    return absl::FailedPreconditionError(
        absl::StrCat("srun started this program with ", pmix ? "PMIx" : "no PMI",
                     pmix ? ", which this build lacks" : "", "; use 'srun --mpi=pmi2'"));
  }
  if (pmix || std::getenv("PMI_PORT") != nullptr) {
    return absl::FailedPreconditionError(absl::StrCat(
        "this launcher offers only ", pmix ? "PMIx" : "PMI_PORT",
        ", and this build needs PMI-1 on PMI_FD; use Ingot's mpiexec, or 'srun --mpi=pmi2'"));
  }
  std::vector<std::string> signs;
  for (const auto& [variable, when_alone] : kSignsOfOthers) {
    if (NumberIn(variable).value_or(0) > when_alone)
      signs.push_back(absl::StrCat(variable, "=", TextIn(variable)));
  }
  if (signs.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this process is one of several (", absl::StrJoin(signs, ", "),
      "), but has no PMI_FD to reach the others; use Ingot's mpiexec, or 'srun --mpi=pmi2'; to run "
      "as one rank, unset ",
      signs.size() == 1 ? "that variable" : "those variables"));
}

// Empty unless it is a socket.
std::string InodeOfSocket(int fd) {
  struct stat facts {};
  return fstat(fd, &facts) == 0 && S_ISSOCK(facts.st_mode) ? absl::StrCat(facts.st_ino) : "";
}

bool HasHungUp(int socket) {
  pollfd state{.fd = socket, .events = POLLIN};
  return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

// A launcher that runs inside a rank may choose the same numbers as the agent did. What it hands
// down is one of a pair of nameless sockets, which this process did not make.
bool LooksLikeLaunchers(int socket) {
  for (const auto ask : {getsockname, getpeername}) {
    sockaddr_un address{};
    socklen_t size = sizeof address;
    if (ask(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
        address.sun_family != AF_UNIX || address.sun_path[0] != 0 || address.sun_path[1] != 0)
      return false;
  }
  return platform::PeerOfSameUser(socket) != getpid();
}

absl::StatusOr<platform::UniqueFd> AskAgent(absl::string_view name, int rank) {
  auto agent = platform::ConnectLocal(name);
  for (; agent.ok() && !*agent; agent = platform::ConnectLocal(name)) poll(nullptr, 0, 10);
  if (!agent.ok() || !platform::PeerOfSameUser(agent->get()) ||
      !platform::WriteAll(agent->get(), AsBytes(rank)).ok()) {
    return absl::UnavailableError(
        "mpiexec cannot be reached for another; have the wrapper pass that descriptor on");
  }
  platform::UniqueFd fresh;
  char answer = 0;
  pollfd readable{.fd = agent->get(), .events = POLLIN};
  while (platform::ReceiveDescriptor(agent->get(), &answer, 1, &fresh) < 0 &&
         platform::ShouldRetry())
    poll(&readable, 1, -1);
  if (fresh) return fresh;
  return absl::FailedPreconditionError(absl::StrCat(
      "mpiexec gives no other, as another process is ", "rank ", rank, " or that rank has ended"));
}

// The descriptor to use in place of one that a wrapper may have closed.
absl::StatusOr<int> Reconnect(const PmiEndpoint& given) {
  static int own_fd = -1;
  static auto& own_inode = *new std::string;  // Sessions may start in exit handlers.
  const std::vector<absl::string_view> agent =
      absl::StrSplit(TextIn(kAgentVariable), absl::MaxSplits(',', 2));
  const std::string inode = InodeOfSocket(given.fd);
  if (agent.size() != 3 || agent[2] != absl::StrCat(given.fd, ",", given.rank, ",", given.size)) {
    if (!inode.empty()) return given.fd;
    return absl::FailedPreconditionError(
        "it is not an open socket; have the wrapper pass it on, or use Ingot's mpiexec");
  }
  if (own_fd >= 0 && InodeOfSocket(own_fd) == own_inode && !HasHungUp(own_fd)) return own_fd;
  if (inode == agent[1] ? !HasHungUp(given.fd) : LooksLikeLaunchers(given.fd)) return given.fd;
  auto fresh = AskAgent(agent[0], given.rank);
  if (!fresh.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("it has been closed, and ", fresh.status().message()));
  }
  own_fd = fresh->Release();
  own_inode = InodeOfSocket(own_fd);
  return own_fd;
}

}  // namespace

bool IsLaunchedRank() { return !TextIn("PMI_FD").empty() || !TextIn("PMIX_RANK").empty(); }

absl::StatusOr<std::optional<PmiEndpoint>> FindLauncher() {
  if (TextIn("PMI_FD").empty()) {
    if (absl::Status status = CheckStartedAlone(); !status.ok()) return status;
    return std::nullopt;
  }
  PmiEndpoint endpoint{NumberIn("PMI_FD").value_or(-1), NumberIn("PMI_RANK").value_or(-1),
                       NumberIn("PMI_SIZE").value_or(0)};
  if (endpoint.fd < 0) {
    return absl::InvalidArgumentError(absl::StrCat("PMI_FD is '", TextIn("PMI_FD"),
                                                   "', not a descriptor; use Ingot's mpiexec; ",
                                                   kToRunAlone));
  }
  if (endpoint.rank < 0 || endpoint.rank >= endpoint.size) {
    return absl::InvalidArgumentError(
        absl::StrCat("PMI_FD is set, but PMI_RANK and PMI_SIZE name no rank; ", kToRunAlone));
  }
  const absl::StatusOr<int> fd = Reconnect(endpoint);
  if (!fd.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot reach the launcher through PMI_FD=", endpoint.fd, ": ",
                     fd.status().message(), "; ", kToRunAlone));
  }
  endpoint.fd = *fd;
  platform::NoteLauncher(*fd);
  return endpoint;
}

}  // namespace ingot
