// Handles as integers. A predefined handle is its own number. Others are numbered by address on
// first use. Addresses are reused, so the table grows only with the peak number of objects.
#pragma once

#include <atomic>

#include "core/mpi/common/requests.h"

namespace ingot::mpi {

inline constexpr unsigned kFirstHandleNumber = 4096;

// It is read with no lock, so a table that has been outgrown is kept.
struct NumberedHandles {
  std::atomic<unsigned> count;
  std::atomic<void**> table;
};
inline constinit NumberedHandles numbered_handles{};

// It takes the library lock.
int NumberOf(void* handle);

inline int HandleToInt(void* handle) {
  return IsPredefined(handle) ? static_cast<int>(reinterpret_cast<uintptr_t>(handle))
                              : NumberOf(handle);
}

// Fortran needs one for each message, so a request keeps its own.
inline int HandleToInt(MPI_Request handle) {
  auto* request = FindObject<UserRequest>(handle, false);
  if (request == nullptr) return HandleToInt(static_cast<void*>(handle));
  const std::atomic_ref number(request->number);
  if (number.load(std::memory_order_acquire) == 0) [[unlikely]]
    number.store(NumberOf(handle), std::memory_order_release);
  return number.load(std::memory_order_relaxed);
}

// An unknown number gives a handle that every call refuses.
template <class Handle>
Handle NumberedHandle(unsigned number) {
  const unsigned index = number - kFirstHandleNumber;
  // Both pair with the stores in NumberOf.
  return index < numbered_handles.count.load(std::memory_order_acquire)
             ? static_cast<Handle>(numbered_handles.table.load(std::memory_order_acquire)[index])
             : nullptr;
}

template <class Handle>
Handle HandleFromInt(int number) {
  if (static_cast<unsigned>(number) < kFirstHandleNumber) [[likely]]
    return reinterpret_cast<Handle>(static_cast<uintptr_t>(static_cast<unsigned>(number)));
  return NumberedHandle<Handle>(number);
}

}  // namespace ingot::mpi
