// Tells the observer of a call.
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

int64_t CheckedBytes(int64_t count, MPI_Datatype handle) {
  if (count <= 0) return 0;
  const uintptr_t index = reinterpret_cast<uintptr_t>(handle) - kFirstTypeHandle;
  const Datatype* type = index < std::size(predefined_types) ? predefined_types[index]
                                                             : FindObject<Datatype>(handle, false);
  int64_t bytes = 0;
  return type == nullptr || __builtin_mul_overflow(count, type->size(), &bytes) ? 0 : bytes;
}

int64_t BytesOf(const Payload& payload, const Communicator* comm) {
  if (payload.count < 0) return -1;
  if (payload.members == Payload::kOne) return CheckedBytes(payload.count, payload.type);
  if (comm == nullptr) return 0;
  const int64_t members = payload.members == Payload::kPeers  ? comm->remote->size()
                          : payload.members == Payload::kSize ? comm->size
                          : comm->topology != nullptr ? std::ssize(comm->topology->destinations)
                                                      : 0;
  if (payload.counts == nullptr && payload.large_counts == nullptr)
    return members * CheckedBytes(payload.count, payload.type);
  int64_t bytes = 0;
  for (int64_t i = 0; i < members; ++i) {
    bytes += CheckedBytes(payload.counts != nullptr ? payload.counts[i] : payload.large_counts[i],
                          payload.types != nullptr ? payload.types[i] : payload.type);
  }
  return bytes;
}

}  // namespace

LibraryLock::Call* BeginHookedCall() {
  Observer* observer = Observer::current;
  if (observer == nullptr) return LibraryLock::BeginCall();
  LibraryLock::Call* begun = LibraryLock::BeginCall([] { Observer::current->End(); });
  const auto& [function, return_address, frame, handle, payload] = hooked_call;
  Communicator* comm = FindComm(handle, false);
  observer->Begin({function, return_address, frame, BytesOf(payload, comm),
                   comm != nullptr ? &comm->annotations : nullptr,
                   comm != nullptr ? comm->size : 0});
  return begun;
}

}  // namespace ingot::mpi
