// The accelerator that this build links.
#pragma once

#include "accel/none/none.h"

namespace ingot {

using Accelerator = accel::NoAccelerator;

}  // namespace ingot
