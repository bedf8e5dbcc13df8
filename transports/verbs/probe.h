// Finds this node's RDMA ports, and opens those that work.
#pragma once

#include <memory>
#include <vector>

#include "core/base/component.h"
#include "core/base/job.h"
#include "transports/verbs/rail.h"

namespace ingot::verbs {

struct Ports {
  Owned<rdma_event_channel> events;  // Null without librdmacm's kernel module.
  std::vector<std::unique_ptr<Rail>> rails;
};

Component Probe(const Job& job, Ports* ports);

}  // namespace ingot::verbs
