// Reaching another host's agent.
#pragma once

#include <string>
#include <vector>

namespace ingot::run {

// How to start the agent of `host`: with that remote shell, or if it is empty with the usual one.
std::vector<std::string> RemoteCommand(const std::string& shell, const std::string& host);

// The variables of this process that ranks get, and that would not reach them through `command`.
std::vector<std::string> EnvironmentToSend(const std::vector<std::string>& command);

// What to check when `command` has started no agent.
std::string AdviseOnRemote(const std::vector<std::string>& command);

// For a forked child: runs `command`, with `in` and `out` as its channel. Returns an exit status
// only if it cannot.
int BecomeRemoteShell(const std::vector<std::string>& command, int in, int out);

}  // namespace ingot::run
