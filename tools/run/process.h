// Signals and exec, for the tools that start other programs.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ingot::run {

// Turns the signals into bytes on the descriptor that it returns, whatever mask was inherited.
// Failed writes then give errors, not signals. A second call, in a forked child, replaces the
// first.
int CatchSignals(std::initializer_list<int> signals);

// Has a write past ulimit -f fail with an error, in this process but not in what it execs.
void SurviveFileSizeLimit();

// Flushes stdout, and returns an exit status. It says why it failed, unless the reader has gone.
int FlushOutput();

// For a child that is about to exec.
void RestoreSignals();

absl::StatusOr<pid_t> Fork();

// Takes NAME=VALUE.
void SetVariable(const std::string& variable);

// Searches PATH, and returns only on failure, with errno set.
void Exec(const std::vector<std::string>& command);

// The word as a POSIX shell must be given it.
std::string ShellQuote(absl::string_view word);

}  // namespace ingot::run
