// An InfiniBand fabric inside one process, in place of libibverbs. It is strict where hardware is:
// keys, the depth of every queue, packet numbers, and completions that vanish with their queue
// pair. Requests are carried out only by Step, and so read their memory late.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace ingot::verbs::simulated {

struct Hardware {
  int rails = 1;
  bool writes_in_order = false;
  bool shares_receives = true;
  int most_queue_pairs = 1 << 17;
  std::vector<std::string> folders;  // Of the rails' devices in sysfs, if they have any.
};

// What one rank holds, on all its rails.
struct Usage {
  int64_t registered_bytes = 0;
  int64_t queue_entries = 0;  // Of every kind. A real device pins memory for each.
  int connections = 0;
  int64_t connections_made = 0;
  int64_t writes = 0;  // Of more than no bytes.
};

// Devices that are opened from now on are of this kind, and this rank's. `usage` must outlive them.
void Install(const Hardware& hardware, int rank, Usage* usage);

// Carries out each queue pair's waiting requests; with `random`, only some of them.
void Step(std::mt19937* random = nullptr);

// Breaks one connection that has carried at least this many requests, if there is one.
bool BreakConnection(std::mt19937& random, uint32_t carried);

}  // namespace ingot::verbs::simulated
