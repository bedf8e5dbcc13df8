#include "tools/run/child.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/bootstrap/launch_environment.h"
#include "platform/host.h"
#include "tools/run/foreign.h"
#include "tools/run/process.h"

namespace ingot::run {
namespace {

// Returns only if it cannot.
absl::Status Become(const Program& program, const std::string& abi) {
  for (const std::string& variable : program.environment) SetVariable(variable);
  if (!abi.empty()) {
    const auto variables = EnvironmentForAbi(abi);
    if (!variables.ok()) return variables.status();
    for (const std::string& variable : *variables) SetVariable(variable);
  }
  const std::string& name = program.command.at(0);
  // A relative path is looked for in -wdir first, and then where mpiexec was run.
  char* here = realpath(name.c_str(), nullptr);
  const std::string fallback = here != nullptr ? here : "";
  std::free(here);
  if (!program.directory.empty() && chdir(program.directory.c_str()) != 0) {
    return platform::ErrnoStatus("cannot enter " + program.directory);
  }
  if (char* directory = getcwd(nullptr, 0)) setenv("PWD", directory, 1);
  Exec(program.command);
  for (const std::string& other : {"./" + name, fallback}) {
    if (errno != ENOENT || other.empty()) break;
    std::vector<std::string> command = program.command;
    command[0] = other;
    Exec(command);
  }
  return platform::ErrnoStatus("cannot run " + name);
}

void DescribePlace(const Orders& orders, size_t index, int pmi, const std::string& listener) {
  const int rank = orders.ranks[index].rank;
  const int size = orders.numbers.job_size;
  const auto set = [](const char* name, auto value) {
    SetVariable(absl::StrCat(name, "=", value));
  };
  struct stat facts {};
  fstat(pmi, &facts);
  set("PMI_FD", pmi);
  set("PMI_RANK", rank);
  set("PMI_SIZE", size);
  set(kAgentVariable, absl::StrCat(listener, ",", facts.st_ino, ",", pmi, ",", rank, ",", size));
  // Wrapper scripts choose a GPU by these.
  for (const char* name : {"MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK",
                           "OMPI_COMM_WORLD_NODE_RANK", "MV2_COMM_WORLD_LOCAL_RANK"})
    set(name, index);
  for (const char* name :
       {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"})
    set(name, orders.ranks.size());
  if (std::getenv("SLURM_JOB_ID") != nullptr) set("SLURM_LOCALID", index);
  // Programs take these for a sign that the library is Open MPI's, and choose its ABI.
  if (orders.abi == "openmpi") {
    set("OMPI_COMM_WORLD_RANK", rank);
    set("OMPI_COMM_WORLD_SIZE", size);
  } else if (orders.abi.empty() && size > 1) {
    SetVariable(kStopsOpenMpi);
  }
}

}  // namespace

std::string AbortLine(const Orders& orders, int rank, int exit_code, const absl::Status& why) {
  const std::string message = absl::StrCat("rank ", rank, " on ", orders.host, ": ", why.message());
  return absl::StrCat("cmd=abort exitcode=", exit_code,
                      " message=", absl::WebSafeBase64Escape(message.substr(0, 2048)), "\n");
}

absl::StatusOr<Child> StartChild(const Orders& orders, size_t index,
                                 const std::vector<int>& processors, const std::string& listener) {
  const auto [rank, program] = orders.ranks[index];
  auto pmi = platform::MakeSocketPair();
  auto in = platform::MakePipe();
  auto out = platform::MakePipe();
  auto err = platform::MakePipe();
  auto lifeline = platform::MakePipe();
  for (const auto* made : {&pmi, &in, &out, &err, &lifeline}) {
    if (!made->ok()) return made->status();
  }
  const absl::StatusOr<pid_t> process = Fork();
  if (!process.ok()) return process.status();
  setpgid(*process, *process);  // In both, so that it holds whichever runs first.
  if (*process == 0) {
    platform::DieWithParent();
    platform::DieWithPipe(lifeline->first.get());  // For what a wrapper script starts.

    RestoreSignals();
    if (orders.MayBeSaved()) std::signal(SIGTERM, SIG_IGN);
    if (!processors.empty()) platform::BindTo(processors);
    dup2(in->first.get(), STDIN_FILENO);
    dup2(out->second.get(), STDOUT_FILENO);
    dup2(err->second.get(), STDERR_FILENO);
    const int fd = pmi->second.get();
    fcntl(fd, F_SETFD, 0);
    for (const std::string& variable : orders.environment) SetVariable(variable);
    DescribePlace(orders, index, fd, listener);
    platform::WriteAll(
        fd, AbortLine(orders, rank, 127, Become(orders.programs.at(program), orders.abi)))
        .IgnoreError();
    _exit(127);
  }
  platform::SetNonBlocking(out->first.get());
  platform::SetNonBlocking(err->first.get());
  return Child{
      .process = *process,
      .pmi = Outlet(std::move(pmi->first)),
      .in = rank == orders.numbers.input_rank ? std::move(in->second) : platform::UniqueFd(),
      .out = std::move(out->first),
      .err = std::move(err->first),
      .lifeline = std::move(lifeline->second)};
}

}  // namespace ingot::run
