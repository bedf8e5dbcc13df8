#include "tools/run/process.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "platform/handles.h"
#include "platform/limits.h"

namespace ingot::run {
namespace {

platform::FdPair signal_pipe;

void NoteSignal(int signal) {
  const int error = errno;
  const auto byte = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(signal_pipe.second.get(), &byte, 1);
  errno = error;
}

// Unlike ignoring a signal, this is undone by exec.
void DropSignal(int /*signal*/) {}

bool IsIgnored(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void Handle(int signal, void (*handler)(int)) {
  if (signal == SIGHUP && IsIgnored(signal)) return;  // Under nohup.
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

// Those that the launcher forwards or depends on. A parent may have left any of them ignored.
void ResetHandlers() {
  for (const int signal : {SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM,
                           SIGTSTP, SIGUSR1, SIGUSR2})
    Handle(signal, SIG_DFL);
}

void UnblockSignals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

int CatchSignals(std::initializer_list<int> signals) {
  ResetHandlers();
  auto pipe = platform::MakePipe();
  if (!pipe.ok()) return -1;
  signal_pipe = *std::move(pipe);
  platform::SetNonBlocking(signal_pipe.first.get());
  platform::SetNonBlocking(signal_pipe.second.get());
  Handle(SIGPIPE, SIG_IGN);
  SurviveFileSizeLimit();
  for (const int signal : signals) Handle(signal, NoteSignal);
  UnblockSignals();
  return signal_pipe.first.get();
}

void SurviveFileSizeLimit() {
  if (!IsIgnored(SIGXFSZ)) Handle(SIGXFSZ, DropSignal);
}

int FlushOutput() {
  // The cause of an earlier failure is lost, so one more write asks for it again.
  if (std::ferror(stdout) != 0) std::fputc('\n', stdout);
  errno = EIO;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return 0;
  std::clearerr(stdout);
  if (errno == EPIPE) return 128 + SIGPIPE;
  Say(platform::ErrnoStatus("cannot write standard output").message());
  return 1;
}

void RestoreSignals() {
  ResetHandlers();
  UnblockSignals();
}

absl::StatusOr<pid_t> Fork() {
  const pid_t process = fork();
  if (process >= 0) return process;
  const bool too_many = errno == EAGAIN;
  const absl::Status status = platform::ErrnoStatus("cannot fork");
  return absl::UnavailableError(absl::StrCat(
      status.message(), too_many ? platform::DescribeLimits({platform::Limit::kProcesses}) : ""));
}

void SetVariable(const std::string& variable) {
  const size_t equals = variable.find('=');
  setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
}

void Exec(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
}

std::string ShellQuote(absl::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("+,-./:=@_", c);
  });
  return plain ? std::string(word) : "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

}  // namespace ingot::run
