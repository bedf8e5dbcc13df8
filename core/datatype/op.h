// Reduction operations, predefined and the program's own.
#pragma once

#include "core/base/ref.h"
#include "core/datatype/buffer.h"
#include "core/datatype/kernels.h"
#include "mpi.h"

namespace ingot {

struct UserOp : Object {
  static constexpr ObjectKind kObjectKind = ObjectKind::kOp;
  UserOp() : Object(kObjectKind) {}

  MPI_User_function* narrow = nullptr;
  MPI_User_function_c* wide = nullptr;
  bool commutative = false;
};

// An operation that is known to apply to one datatype. It has a kernel or a user's function.
struct Reduction {
  bool commutative() const { return user == nullptr || user->commutative; }

  // out = left OP right. `out` is `right`, or overlaps neither input; with a kernel it may also be
  // `left`.
  void Apply(const Buffer& left, const Buffer& right, const Buffer& out) const;

  Kernel kernel = nullptr;
  const UserOp* user = nullptr;
  MPI_Op op = MPI_OP_NULL;  // What the kernel does, for a device to do the same.
};

}  // namespace ingot
