// Tells the observer of a call.
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

int CountMembers(MPI_Comm comm, Members which) {
  const Communicator* found = Observer::current != nullptr ? FindComm(comm, false) : nullptr;
  if (found == nullptr) return 0;
  if (which != Members::kOutdegree)
    return which == Members::kPeers ? found->remote->size() : found->size;
  return found->topology != nullptr ? static_cast<int>(found->topology->destinations.size()) : 0;
}

int64_t BytesOf(Payload payload) {
  if (payload.count <= 0 || payload.type == MPI_BYTE) return std::max<int64_t>(payload.count, 0);
  const uintptr_t index = reinterpret_cast<uintptr_t>(payload.type) - kFirstTypeHandle;
  const Datatype* type = index < std::size(predefined_types)
                             ? predefined_types[index]
                             : FindObject<Datatype>(payload.type, false);
  int64_t bytes = 0;
  return type == nullptr || __builtin_mul_overflow(payload.count, type->size(), &bytes) ? 0 : bytes;
}

LibraryLock::Call* BeginHookedCall(const char* call, const void* return_address, const void* frame,
                                   MPI_Comm comm, Payload payload) {
  Observer* observer = Observer::current;
  if (observer == nullptr) return LibraryLock::BeginCall();
  LibraryLock::Call* begun = LibraryLock::BeginCall([] { Observer::current->End(); });
  Communicator* found = FindComm(comm, false);
  observer->Begin({call, return_address, frame, payload.count < 0 ? -1 : BytesOf(payload),
                   found != nullptr ? &found->annotations : nullptr,
                   found != nullptr ? found->size : 0});
  return begun;
}

}  // namespace ingot::mpi
