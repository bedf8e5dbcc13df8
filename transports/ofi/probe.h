// Chooses a libfabric provider, and says of each other one why it is not used.
#pragma once

#include "core/base/component.h"
#include "core/base/job.h"
#include "transports/ofi/endpoint.h"

namespace ingot::ofi {

// Opens the endpoint if the result is usable.
Component Probe(const Job& job, Endpoint& endpoint);

// From linked_library.cc or loaded_library.cc. Nothing else of libfabric may be called unless it is
// empty.
Problem LoadLibrary();

}  // namespace ingot::ofi
