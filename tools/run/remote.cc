#include "tools/run/remote.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "platform/handles.h"
#include "platform/host.h"
#include "tools/run/process.h"

namespace ingot::run {

std::vector<std::string> PortableEnvironment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto starts = [&](const char* prefix) { return absl::StartsWith(*variable, prefix); };
    const auto own = {"DBUS_", "DISPLAY=", "HOST=",       "HOSTNAME=",        "KRB5CCNAME=",
                      "SSH_",  "TMPDIR=",  "XAUTHORITY=", "XDG_RUNTIME_DIR=", "XDG_SESSION_"};
    if (absl::StrContains(*variable, '=') && std::ranges::none_of(own, starts))
      variables.emplace_back(*variable);
  }
  return variables;
}

int BecomeRemoteShell(const std::string& shell, const std::string& host, int in, int out) {
  RestoreSignals();
  // It stays in the foreground, to ask for passwords, so the terminal's signals reach it too.
  for (const int signal : {SIGINT, SIGQUIT, SIGTSTP}) std::signal(signal, SIG_IGN);
  dup2(in, STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  std::vector<std::string> command =
      absl::StrSplit(shell, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  command.insert(command.end(), {host, ShellQuote(platform::ExecutablePath()) + " --agent"});
  Exec(command);
  Say(platform::ErrnoStatus("cannot run the remote shell " + command[0]).message());
  return 127;
}

}  // namespace ingot::run
