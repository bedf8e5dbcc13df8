#include "tools/run/remote.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "platform/handles.h"
#include "platform/host.h"
#include "tools/run/process.h"

namespace ingot::run {
namespace {

constexpr const char* kSrun = "srun";

// srun would take these for the shape of the agent's step, and confine it to one rank's share.
constexpr const char* kOfOneTask[] = {
    "SLURM_CPUS_PER_", "SRUN_CPUS_PER_", "SLURM_TRES_PER_TASK=", "SLURM_GPUS_PER_TASK=",
    "SLURM_NTASKS",    "SLURM_NPROCS=",  "SLURM_DISTRIBUTION=",  "SLURM_CPU_BIND",
    "SLURM_EXACT=",    "SLURM_LABELIO=", "SLURM_UNBUFFEREDIO="};
constexpr const char* kOfThisLogin[] = {
    "DBUS_", "DISPLAY=", "HOST=",       "HOSTNAME=",        "KRB5CCNAME=",
    "SSH_",  "TMPDIR=",  "XAUTHORITY=", "XDG_RUNTIME_DIR=", "XDG_SESSION_"};

// The variables that have one of the prefixes, or those that have none.
std::vector<std::string> Variables(std::span<const char* const> prefixes, bool having) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto starts = [&](const char* prefix) { return absl::StartsWith(*variable, prefix); };
    if (absl::StrContains(*variable, '=') && std::ranges::any_of(prefixes, starts) == having)
      variables.emplace_back(*variable);
  }
  return variables;
}

}  // namespace

std::vector<std::string> RemoteCommand(const std::string& shell, const std::string& host) {
  if (shell.empty() && std::getenv("SLURM_JOB_NODELIST") != nullptr) {
    return {
        kSrun,        "--nodes=1",       "--ntasks=1",   "--nodelist=" + host,       "--overlap",
        "--mpi=none", "--cpu-bind=none", "--export=ALL", platform::ExecutablePath(), "--agent"};
  }
  std::vector<std::string> command =
      absl::StrSplit(shell, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (command.empty()) command = {"ssh"};
  command.insert(command.end(), {host, ShellQuote(platform::ExecutablePath()) + " --agent"});
  return command;
}

std::vector<std::string> EnvironmentToSend(const std::vector<std::string>& command) {
  if (command.empty()) return {};
  return command[0] == kSrun ? Variables(kOfOneTask, true) : Variables(kOfThisLogin, false);
}

std::string AdviseOnRemote(const std::vector<std::string>& command) {
  if (command.empty()) return "";
  return absl::StrCat(
      "; check that ",
      command[0] == kSrun
          ? "it is in this Slurm job"
          : "'" + absl::StrJoin(command.begin(), command.end() - 1, " ") + "' logs in",
      ", and that ", platform::ExecutablePath(), " exists there");
}

int BecomeRemoteShell(const std::vector<std::string>& command, int in, int out) {
  RestoreSignals();
  // It stays in the foreground, to ask for passwords, so the terminal's signals reach it too.
  for (const int signal : {SIGINT, SIGQUIT, SIGTSTP}) std::signal(signal, SIG_IGN);
  dup2(in, STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  if (command[0] == kSrun) {
    // It would pass the terminal's signals on to the agent, whatever it inherits.
    setpgid(0, 0);
    for (const std::string& variable : Variables(kOfOneTask, true))
      unsetenv(variable.substr(0, variable.find('=')).c_str());
  }
  Exec(command);
  Say(platform::ErrnoStatus("cannot run the remote shell " + command[0]).message());
  return 127;
}

}  // namespace ingot::run
