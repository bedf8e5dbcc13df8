// Debian compiles its static libraries for programs, not for shared objects. This file stands in
// for the few parts of them that cannot be linked into one. If another build of Abseil has more,
// the link fails; nothing can go wrong silently.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>

#include "absl/container/internal/raw_hash_set.h"

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)

// They address these as if they were in the same file. The linker's --wrap leads them here.
extern "C" {
extern std::FILE* __real_stdout;
extern std::FILE* __real_stderr;
extern char* __real_program_invocation_name;
char* __wrap_program_invocation_name;
std::FILE* __wrap_stdout;
std::FILE* __wrap_stderr;
}

// The restoring of a saved process comes next, before all other constructors.
[[gnu::constructor(101)]] static void CopyWrapped() {
  __wrap_program_invocation_name = __real_program_invocation_name;
  __wrap_stdout = __real_stdout;
  __wrap_stderr = __real_stderr;
}

// Three of Abseil's objects address their thread-local variables as a program does. Defining all
// that is needed of them keeps them out.
#if ABSL_LTS_RELEASE_VERSION == 20220623
namespace absl {
ABSL_NAMESPACE_BEGIN

namespace base_internal {
int NumCPUs() { return static_cast<int>(std::thread::hardware_concurrency()); }
double NominalCPUFrequency() { return 1e9; }  // It only scales statistics of lock contention.
}  // namespace base_internal

namespace cord_internal {
constinit thread_local int64_t cordz_next_sample = std::numeric_limits<int64_t>::max();
bool cordz_should_profile_slow() { return false; }
}  // namespace cord_internal

namespace container_internal {
using enum ctrl_t;

alignas(16) const ctrl_t kEmptyGroup[16] = {kSentinel, kEmpty, kEmpty, kEmpty, kEmpty, kEmpty,
                                            kEmpty,    kEmpty, kEmpty, kEmpty, kEmpty, kEmpty,
                                            kEmpty,    kEmpty, kEmpty, kEmpty};
void HashTableSizeOverflow() { std::abort(); }
bool ShouldInsertBackwards(size_t, const ctrl_t*) { return false; }
void ConvertDeletedToEmptyAndFullToDeleted(ctrl_t* ctrl, size_t capacity) {
  std::transform(ctrl, ctrl + capacity, ctrl,
                 [](ctrl_t slot) { return IsFull(slot) ? kDeleted : kEmpty; });
  std::copy_n(ctrl, NumClonedBytes(), ctrl + capacity + 1);
}
template FindInfo find_first_non_full(const ctrl_t*, size_t, size_t);
}  // namespace container_internal

ABSL_NAMESPACE_END
}  // namespace absl
#endif

// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
