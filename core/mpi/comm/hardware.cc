#include "core/mpi/comm/hardware.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/collective/construct.h"
#include "core/collective/values.h"
#include "platform/topology.h"

namespace ingot::mpi {
namespace {

using platform::Level;

// From the largest down, under hwloc's names and then under others that libraries take.
constexpr struct HardwareKind {
  Level level;
  const char* name;
  const char* other_name;
} kHardware[] = {{Level::kMachine, "Machine", "mpi_shared_memory"},
                 {Level::kPackage, "Package", "Socket"},
                 {Level::kNuma, "NUMANode", "NUMA"},
                 {Level::kL3, "L3Cache", "L3"},
                 {Level::kL2, "L2Cache", "L2"},
                 {Level::kL1, "L1Cache", "L1"},
                 {Level::kCore, "Core", "Core"},
                 {Level::kHwthread, "PU", "HWThread"}};

int64_t ColorAt(const Job& job, const platform::Topology& topology, Level level) {
  const auto place = topology.Holding(level, topology.bound());
  // An object's first processor names it alike in every process.
  return place ? job.NodeColor() ^ topology.At(level)[*place].front() : MPI_UNDEFINED;
}

int64_t GuidedColor(const Job& job, const Hints& hints) {
  if (const std::string* set = FindHint(hints, "mpi_pset_name"))
    return *set == "mpi://WORLD" ? 0 : *set == "mpi://SELF" ? job.rank : MPI_UNDEFINED;
  const std::string* type = FindHint(hints, "mpi_hw_resource_type");
  const absl::string_view wanted = type != nullptr ? absl::StripPrefix(*type, "hwloc://") : "";
  for (const auto& [level, name, other_name] : kHardware) {
    if (!absl::EqualsIgnoreCase(wanted, name) && !absl::EqualsIgnoreCase(wanted, other_name))
      continue;
    return level == Level::kMachine ? job.NodeColor()
                                    : ColorAt(job, platform::Topology::Load(true), level);
  }
  return MPI_UNDEFINED;
}

// The largest kind of hardware that some of the ranks share, and not all.
int64_t UnguidedColor(Communicator& parent, bool takes_part, MPI_Info info) {
  const Job& job = parent.worker.job();
  const platform::Topology topology = platform::Topology::Load(true);
  for (const HardwareKind& kind : kHardware) {
    const int64_t color = takes_part ? ColorAt(job, topology, kind.level) : MPI_UNDEFINED;
    const int64_t most = collective::Combine(parent, takes_part ? color : INT64_MIN, MPI_MAX);
    if (most == collective::Combine(parent, takes_part ? color : INT64_MAX, MPI_MIN)) continue;
    if (auto* told = FindObject<Info>(info); told != nullptr && color != MPI_UNDEFINED)
      told->Set("mpi_hw_resource_type", absl::StrCat("hwloc://", kind.name));
    return color;
  }
  return MPI_UNDEFINED;
}

}  // namespace

Ref<Communicator> SplitByType(Communicator& parent, int split_type, int key, MPI_Info info) {
  const bool guided =
      split_type == MPI_COMM_TYPE_HW_GUIDED || split_type == MPI_COMM_TYPE_RESOURCE_GUIDED;
  const bool unguided = split_type == MPI_COMM_TYPE_HW_UNGUIDED;
  Require(guided || unguided || split_type == MPI_COMM_TYPE_SHARED || split_type == MPI_UNDEFINED,
          MPI_ERR_ARG, "split_type is ", split_type, ", which is not an MPI_COMM_TYPE_ constant");
  const Job& job = parent.worker.job();
  int64_t color = guided                               ? GuidedColor(job, HintsOf(info))
                  : split_type == MPI_COMM_TYPE_SHARED ? job.NodeColor()
                                                       : MPI_UNDEFINED;
  // A rank that passes MPI_UNDEFINED must still take part in the others' search.
  if (!parent.inter() && collective::Combine(parent, int{unguided}, MPI_MAX) != 0)
    color = UnguidedColor(parent, unguided, info);
  return collective::Split(parent, color, key);
}

Hints DescribeHardware() {
  const platform::Topology topology = platform::Topology::Load(true);
  Hints hints = {{"mpi_shared_memory", "true"}};
  for (const HardwareKind& kind : kHardware) {
    hints.emplace_back(absl::StrCat("hwloc://", kind.name),
                       topology.Holding(kind.level, topology.bound()) ? "true" : "false");
  }
  return hints;
}

}  // namespace ingot::mpi
