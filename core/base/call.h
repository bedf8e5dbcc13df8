// The MPI function that this thread is in, for reports.
#pragma once

namespace ingot {

// The model keeps the store to two instructions in the shared library too.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const char* current_call = "MPI";

}  // namespace ingot
