// Memory that a group of ranks has set aside for one-sided access. Windows can be made, described
// and freed; there are no operations on them.
#pragma once

#include <cstdint>
#include <map>

#include "core/base/annotations.h"
#include "core/collective/collectives.h"
#include "core/collective/construct.h"
#include "platform/handles.h"

namespace ingot {

struct Window : Object {
  static constexpr Species kSpecies = Species::kWindow;

  // Collective.
  Window(Communicator& over, int flavor)
      : Object(kSpecies), comm(collective::Duplicate(over)), flavor(flavor) {}
  // Collective: after it, no rank can still be using this one's memory.
  void Close() const { Schedule::Run(*comm, collective::PlanBarrier); }

  Ref<Communicator> comm;
  int flavor;
  int model = MPI_WIN_UNIFIED;
  void* base = nullptr;
  MPI_Aint size = 0;
  int displacement_unit = 1;
  platform::Mapping allocated;
  std::map<uintptr_t, MPI_Aint> attached;  // The size at each address.
  Annotations annotations;
};

}  // namespace ingot
