#include <cstdlib>

#include "transports/ofi/probe.h"

// These providers need libraries that exist only as shared ones. Defining their entry points keeps
// them out of the link.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* fi_psm_ini() { return nullptr; }
void* fi_psm2_ini() { return nullptr; }
}
// NOLINTEND(readability-identifier-naming)

// Its registration cache must notice munmap. One way patches a shared C library, and would miss a
// static one's. The other, userfaultfd, hangs in 1.17 on memory that has been discarded.
ingot::Problem ingot::ofi::LoadLibrary() {
  setenv("FI_MR_CACHE_MONITOR", "disabled", 0);
  return {};
}
