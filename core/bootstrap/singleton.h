// A program that was started alone. For each job that it spawns, it starts a launcher.
#pragma once

#include "core/bootstrap/process_manager.h"

namespace ingot {

std::unique_ptr<ProcessManager> NewSingleton(Job job);

}  // namespace ingot
