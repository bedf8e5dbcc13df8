// Reaching another host's agent.
#pragma once

#include <string>
#include <vector>

namespace ingot::run {

// Ranks on other hosts get this process's variables, but for those that describe this login.
std::vector<std::string> PortableEnvironment();

// For a forked child: runs the agent on `host`, with `in` and `out` as its channel. Returns an exit
// status only if it cannot.
int BecomeRemoteShell(const std::string& shell, const std::string& host, int in, int out);

}  // namespace ingot::run
