#include "tools/run/process.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "platform/handles.h"

namespace ingot::run {
namespace {

platform::FdPair signal_pipe;
std::vector<int> changed_signals;

void NoteSignal(int signal) {
  const int error = errno;
  const auto byte = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(signal_pipe.second.get(), &byte, 1);
  errno = error;
}

}  // namespace

int CatchSignals(std::initializer_list<int> signals) {
  RestoreSignals();
  auto pipe = platform::MakePipe();
  if (!pipe.ok()) return -1;
  signal_pipe = *std::move(pipe);
  platform::SetNonBlocking(signal_pipe.first.get());
  platform::SetNonBlocking(signal_pipe.second.get());
  changed_signals = {SIGPIPE};
  std::signal(SIGPIPE, SIG_IGN);
  for (const int signal : signals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action = {};
    action.sa_handler = NoteSignal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
    changed_signals.push_back(signal);
  }
  return signal_pipe.first.get();
}

void RestoreSignals() {
  for (const int signal : changed_signals) std::signal(signal, SIG_DFL);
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
