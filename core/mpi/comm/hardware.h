// Splitting a communicator by what its ranks share.
#pragma once

#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

// Collective. Null on a rank that is left out.
Ref<Communicator> SplitByType(Communicator& parent, int split_type, int key, MPI_Info info);

// For each kind of hardware, whether this process is bound within just one of it.
Hints DescribeHardware();

}  // namespace ingot::mpi
