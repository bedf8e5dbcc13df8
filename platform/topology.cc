#include "platform/topology.h"

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>

namespace ingot::platform {
namespace {

constexpr hwloc_obj_type_t kTypes[] = {HWLOC_OBJ_PU,      HWLOC_OBJ_CORE,    HWLOC_OBJ_L1CACHE,
                                       HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                       HWLOC_OBJ_PACKAGE, HWLOC_OBJ_MACHINE};

Processors ListOf(hwloc_const_cpuset_t set) {
  Processors list;
  for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
    list.push_back(cpu);
  return list;
}

}  // namespace

Topology Topology::Load(bool whole) { return {nullptr, whole}; }
Topology Topology::Synthetic(const char* description) { return {description, true}; }

Topology::Topology(const char* description, bool whole) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  // That component would move this thread to every processor in turn, to learn what /sys tells.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  // In a root without /sys, that one would complain on stderr.
  if (access("/sys/devices/system/cpu", F_OK) != 0)
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "linux");
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (description != nullptr) hwloc_topology_set_synthetic(topology, description);
  if (hwloc_topology_load(topology) == 0) {
    hwloc_cpuset_t bound = hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology));
    hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD);
    bound_ = ListOf(bound);
    if (!whole) hwloc_topology_restrict(topology, bound, 0);
    hwloc_bitmap_free(bound);
    for (size_t level = 0; level < objects_.size(); ++level) {
      for (hwloc_obj_t each = nullptr;
           (each = hwloc_get_next_obj_by_type(topology, kTypes[level], each)) != nullptr;) {
        // Memory of another kind, such as HBM, has no processors, or those of the node before it.
        Processors list = ListOf(each->cpuset);
        if (list.empty() || std::ranges::count(objects_[level], list) != 0) continue;
        objects_[level].push_back(std::move(list));
        if (kTypes[level] == HWLOC_OBJ_NUMANODE)
          memory_nodes_.push_back(static_cast<int>(each->os_index));
      }
    }
  }
  hwloc_topology_destroy(topology);
  // With no word of cores, each processor counts as one.
  if (At(Level::kCore).empty()) objects_[static_cast<size_t>(Level::kCore)] = At(Level::kHwthread);
  for (size_t level = objects_.size() - 1; level-- > 0;) {
    if (objects_[level].empty()) objects_[level] = objects_[level + 1];
  }
}

std::optional<int> Topology::Holding(Level level, const Processors& processors) const {
  const auto found = std::ranges::find_if(
      At(level), [&](const Processors& each) { return std::ranges::includes(each, processors); });
  return found == At(level).end() ? std::nullopt : std::optional<int>(found - At(level).begin());
}

std::optional<int> Topology::BoundMemoryNode() const {
  const std::optional<int> place = Holding(Level::kNuma, bound_);
  return place && !memory_nodes_.empty() ? std::optional(memory_nodes_[*place]) : std::nullopt;
}

}  // namespace ingot::platform
