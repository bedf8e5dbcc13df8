// After the tests, checks that each function named in the file $MPI_FUNCTIONS has both succeeded
// and failed in them. The evidence is the codes that the calls returned.
#include <fnmatch.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "tests/api/checks.h"

namespace ingot::test {
namespace {

enum class Lacks : uint8_t { kSuccess, kFailure, kBoth };

struct Exemption {
  const char* pattern;  // As for fnmatch, with FNM_EXTMATCH.
  Lacks lacks;
};

constexpr Exemption kExemptions[] = {
    // These return a value, and no error code.
    {"MPI_@(*_toint|*_fromint|Aint_add|Aint_diff|Wtime|Wtick)", Lacks::kFailure},
    {"MPI_!(Status)_@(c2f|f2c)", Lacks::kFailure},
    // These have no argument that can be found wrong.
    {"MPI_@(Pcontrol|Buffer_flush|Free_mem)", Lacks::kFailure},
    // There are no enumerations, events or sources to name.
    {"MPI_T_enum_*", Lacks::kSuccess},
    {"MPI_T_@(event|source)_!(get_num)", Lacks::kSuccess},
    // These need a process of their own: see lifetime/.
    {"MPI_@(Init|Init_thread|T_cvar_write)", Lacks::kSuccess},
    {"MPI_@(Finalize|Abort)", Lacks::kBoth},
};

bool IsExempt(const char* function, Lacks lacks) {
  for (const Exemption& each : kExemptions) {
    if ((each.lacks == lacks || each.lacks == Lacks::kBoth) &&
        fnmatch(each.pattern, function, FNM_EXTMATCH) == 0)
      return true;
  }
  return false;
}

class Coverage : public testing::Environment {
  void TearDown() override {
    const char* path = std::getenv("MPI_FUNCTIONS");
    if (path == nullptr || RankIn() != 0) return;
    std::ifstream names(path);
    std::string gaps;
    int count = 0;
    for (std::string name; names >> name; ++count) {
      if (!HasSucceeded(name.c_str()) && !IsExempt(name.c_str(), Lacks::kSuccess))
        gaps += name + " has no test of its result\n";
      if (!HasFailed(name.c_str()) && !IsExempt(name.c_str(), Lacks::kFailure))
        gaps += name + " has no test of an error\n";
    }
    if (count == 0) gaps = std::string(path) + " names no functions";
    if (!gaps.empty()) ADD_FAILURE() << gaps;
  }
};

[[maybe_unused]] const auto* const kCoverage = testing::AddGlobalTestEnvironment(new Coverage);

}  // namespace
}  // namespace ingot::test
