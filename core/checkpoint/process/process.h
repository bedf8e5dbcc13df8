// Saves this process to a file, and makes a new one into it. It takes a static executable at a
// fixed address, whose code is then in the same place in both; and no privilege.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "core/checkpoint/process/image_format.h"

#ifndef INGOT_SAVES_PROCESSES
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define INGOT_SAVES_PROCESSES 1
#else
#define INGOT_SAVES_PROCESSES 0
#endif
#endif

namespace ingot::image {

// Call it before main, on the first thread.
void NoteStart();
// Whether a process of this executable could ever be saved.
absl::Status CheckProgram();

// Stops every thread while it writes. It returns false in the process that was saved, and true in
// one that has been made from the file, which then has that one's INGOT_ and PMI_ variables.
// `launcher` is a descriptor to leave out.
absl::StatusOr<bool> Save(const std::string& path, Header header, int launcher);

// Call it before main. It returns only if it cannot. `agree` is a barrier among the ranks, which
// gives the first error of any; no file is changed until all have found their images whole.
absl::Status Restore(const std::string& path, int rank,
                     absl::FunctionRef<absl::Status(absl::Status)> agree);

}  // namespace ingot::image
