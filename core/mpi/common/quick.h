// The commonest calls have a quick form, whose checks cannot throw, so that the export needs no
// frame of its own and no lock. Each does the whole call by the inline part of the general path, or
// does nothing, and the checks that name an error then follow.
#pragma once

#include "core/mpi/common/arguments.h"

namespace ingot::mpi::quick {

// The size of each predefined type that has no gaps. All are 0 unless MPI is running.
inline uint8_t sizes[std::size(predefined_types)];

// For whenever the Runtime comes or goes.
inline void ReviewSizes() {
  for (size_t i = 0; i < std::size(sizes); ++i) {
    const Datatype* type = predefined_types[i];
    sizes[i] = Runtime::Current() != nullptr && type != nullptr && type->gapless ? type->size() : 0;
  }
}

// Items of a predefined type, in host memory.
struct Items {
  bool Accept(const void* buf, int count, MPI_Datatype datatype) {
    index = reinterpret_cast<uintptr_t>(datatype) - kFirstTypeHandle;
    if (index >= std::size(sizes) || sizes[index] == 0) [[unlikely]]
      return false;
    if (count < 0 || IsPredefined(buf)) [[unlikely]] {
      if (count != 0) return false;
    }
    bytes = size_t{sizes[index]} * static_cast<unsigned>(count);
    return count == 0 || Accelerator::IsHost(buf);
  }

  size_t index;
  size_t bytes;
};

}  // namespace ingot::mpi::quick
