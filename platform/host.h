// Facts about this machine and this process.
#pragma once

#include <pthread.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// POSIX leaves it to the program to declare.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace ingot::platform {

std::string HostName();

// Equal in two processes exactly when they share a kernel and a network namespace, and so can
// reach each other's local sockets and loopback interface.
std::string HostIdentity();

bool BindTo(const std::vector<int>& processors);

std::string ExecutablePath();

// Has this process killed when its parent ends.
void DieWithParent();

// Has this process's group killed when the other end of the pipe closes, where the system can.
void DieWithPipe(int reading_end);

// Starts a thread with every signal blocked, so that none of the program's handlers runs on it.
std::optional<pthread_t> StartThread(std::function<void()> work);

// Of this process; 0 where the system does not tell.
size_t CountThreads();

// The flag of send() that says that more is to come, or 0.
extern const int kHoldBack;

// For how long a TCP connection has been sending again with no answer; 0 where that is not told.
std::chrono::milliseconds Unanswered(int socket);

}  // namespace ingot::platform
