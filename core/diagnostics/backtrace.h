// Says where a rank crashed.
#pragma once

#include <string>

namespace ingot {

// Has SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGABRT print a backtrace before they end the process,
// but for those that the program handles or ignores. An overflow of the stack can be reported only
// on a thread that has called this. Unloading the library removes the handlers.
void InstallCrashHandlers(const std::string& rank_name);

}  // namespace ingot
