// The checkpoint functions of ingot.h.
#include "core/checkpoint/checkpoint.h"
#include "core/mpi/common/arguments.h"
#include "ingot.h"

namespace ingot::mpi {
namespace {

// Calls `step(Checkpoint&)` as an MPI function would be.
template <class Step>
int OnCheckpoint(const char* call, ingot_checkpoint handle, Step step) {
  const LibraryLock::Held held;
  current_call = call;
  auto* checkpoint = FindObject<Checkpoint>(handle);
  const ErrorObject object{checkpoint != nullptr ? HandleOf(*checkpoint->owner) : MPI_COMM_NULL};
  try {
    Require(checkpoint != nullptr, MPI_ERR_ARG, "checkpoint is not open");
    TheWorker();
    step(*checkpoint);
    return MPI_SUCCESS;
  } catch (...) {
    return Raise(call, object);
  }
}

}  // namespace

INGOT_PUBLIC int ingot_checkpoint_open(MPI_Comm comm, const char* folder,
                                       ingot_checkpoint* checkpoint) {
  const LibraryLock::Held held;
  current_call = __func__;
  try {
    Need(checkpoint, "checkpoint") = nullptr;
    Require(Need(folder, "folder") != '\0', MPI_ERR_ARG, "folder is empty");
    *checkpoint = NewHandle<ingot_checkpoint>(Make<Checkpoint>(IntraOf(comm), folder));
    return MPI_SUCCESS;
  } catch (...) {
    return Raise(__func__, {comm});
  }
}

INGOT_PUBLIC int ingot_checkpoint_add(ingot_checkpoint checkpoint, const char* name, void* address,
                                      MPI_Count bytes) {
  return OnCheckpoint(__func__, checkpoint, [&](Checkpoint& own) {
    own.Add(&Need(name, "name"), BufferOf(address, bytes, MPI_BYTE, {"address", "bytes", ""}));
  });
}

INGOT_PUBLIC int ingot_checkpoint_restore(ingot_checkpoint checkpoint, int* restored) {
  return OnCheckpoint(__func__, checkpoint, [&](Checkpoint& own) {
    Need(restored, "restored") = 0;
    *restored = own.Restore() ? 1 : 0;
  });
}

INGOT_PUBLIC int ingot_checkpoint_save(ingot_checkpoint checkpoint) {
  return OnCheckpoint(__func__, checkpoint, [](Checkpoint& own) { own.Save(); });
}

INGOT_PUBLIC int ingot_checkpoint_close(ingot_checkpoint* checkpoint) {
  return OnCheckpoint(__func__, checkpoint != nullptr ? *checkpoint : nullptr,
                      [&](Checkpoint& own) {
                        *checkpoint = nullptr;
                        own.Release();
                      });
}

}  // namespace ingot::mpi
