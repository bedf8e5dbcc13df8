// The MPI program inside `ingot bench --memory cuda`.
#pragma once

namespace ingot::bench {

// Runs from MPI_Init to MPI_Finalize. Ranks 0 and 1 measure messages between their GPUs, beside a
// plain copy, and rank 0 prints. Returns the exit status. Only a build with CUDA defines it.
int MeasureDevices(bool json);

}  // namespace ingot::bench
