// The quick forms of operations on memory that this process has mapped: see common/quick.h.
#pragma once

#include "core/mpi/common/quick.h"
#include "core/window/window.h"

namespace ingot::mpi::quick {

struct Access : Items {
  bool Accept(const void* buf, int count, MPI_Datatype datatype, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_datatype, MPI_Win win) {
    const Window* window = FindObject<Window>(win, false);
    if (window == nullptr || count != target_count || datatype != target_datatype ||
        !Items::Accept(buf, count, datatype))
      return false;
    target = window->Reach(rank, displacement, bytes);
    return target.address != nullptr;
  }

  // `fetched` may be null.
  bool Accumulate(const void* operand, void* fetched, int count, MPI_Op op) const {
    const Kernel kernel = KnownKernel(op, index);
    if (kernel == nullptr && op != MPI_REPLACE && (op != MPI_NO_OP || fetched == nullptr))
      return false;
    const rma::Accumulating atomically(*target.locks);
    if (fetched != nullptr) CopyBytes(static_cast<std::byte*>(fetched), target.address, bytes);
    if (kernel != nullptr) kernel(operand, target.address, target.address, count);
    if (op == MPI_REPLACE) CopyBytes(target.address, static_cast<const std::byte*>(operand), bytes);
    return true;
  }

  Window::Mapped target;
};

inline bool Put(const void* buf, int count, MPI_Datatype datatype, auto... target) {
  Access access;
  if (!access.Accept(buf, count, datatype, target...)) return false;
  CopyBytes(access.target.address, static_cast<const std::byte*>(buf), access.bytes);
  return true;
}

inline bool Get(void* buf, int count, MPI_Datatype datatype, auto... target) {
  Access access;
  if (!access.Accept(buf, count, datatype, target...)) return false;
  CopyBytes(static_cast<std::byte*>(buf), access.target.address, access.bytes);
  return true;
}

inline bool Accumulate(const void* buf, int count, MPI_Datatype datatype, int rank,
                       MPI_Aint displacement, int target_count, MPI_Datatype target_datatype,
                       MPI_Op op, MPI_Win win) {
  Access access;
  return access.Accept(buf, count, datatype, rank, displacement, target_count, target_datatype,
                       win) &&
         access.Accumulate(buf, nullptr, count, op);
}

inline bool Fetch_and_op(const void* buf, void* result, MPI_Datatype datatype, int rank,
                         MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  Access access;
  return access.Accept(result, 1, datatype, rank, displacement, 1, datatype, win) &&
         (op == MPI_NO_OP || Items().Accept(buf, 1, datatype)) &&
         access.Accumulate(buf, result, 1, op);
}

inline bool Win_flush(int rank, MPI_Win win) {
  const Window* window = FindObject<Window>(win, false);
  return window != nullptr && window->TryFlush(rank);
}

}  // namespace ingot::mpi::quick
