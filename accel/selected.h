// The accelerator that this build links.
#pragma once

#ifdef INGOT_WITH_CUDA
#include "accel/cuda/accelerator.h"
#else
#include "accel/none/none.h"
#endif

namespace ingot {

#ifdef INGOT_WITH_CUDA
using Accelerator = accel::CudaAccelerator;
#else
using Accelerator = accel::NoAccelerator;
#endif

}  // namespace ingot
