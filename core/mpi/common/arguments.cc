#include "core/mpi/common/arguments.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "core/runtime/only_one.h"

namespace ingot::mpi {

void FailComm(MPI_Comm handle, const char* name) {
  if (const auto other = Runtime::Current() == nullptr ? DescribeOtherCopy() : std::nullopt)
    Fail(MPI_ERR_OTHER, *other);
  Require(Runtime::Current() != nullptr && handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF,
          MPI_ERR_OTHER, "called before MPI_Init or after MPI_Finalize");
  Fail(MPI_ERR_COMM, name,
       handle == MPI_COMM_NULL ? " is MPI_COMM_NULL" : " is not a communicator");
}

Communicator& IntraOf(MPI_Comm handle, const char* name) {
  Communicator& comm = CommOf(handle, name);
  Require(!comm.inter(), MPI_ERR_COMM, name,
          " is an intercommunicator, which this call does not take");
  return comm;
}

MPI_Comm HandleOf(const Communicator& comm) {
  if (&comm == predefined_communicators[0]) return MPI_COMM_WORLD;
  if (&comm == predefined_communicators[1]) return MPI_COMM_SELF;
  return reinterpret_cast<MPI_Comm>(const_cast<Communicator*>(&comm));
}

MPI_Comm NewChildComm(Ref<Communicator> child, const Communicator& parent) {
  if (!child) return MPI_COMM_NULL;
  child->annotations.errhandler = parent.annotations.errhandler;
  return NewHandle<MPI_Comm>(std::move(child));
}

Datatype& TypeOfSlowly(MPI_Datatype handle, const char* name) {
  if (predefined_types[reinterpret_cast<uintptr_t>(MPI_BYTE) - kFirstTypeHandle] == nullptr) {
    DefinePredefinedTypes();
    return TypeOf(handle, name);
  }
  Fail(MPI_ERR_TYPE, name,
       handle == MPI_DATATYPE_NULL ? " is MPI_DATATYPE_NULL" : " is not a datatype");
}

void CheckBufferSlowly(const void* address, int64_t count, const Datatype& type,
                       const BufferNames& names) {
  CheckedProduct(CheckCount(count, names.count), type.size());
  Require(type.committed, MPI_ERR_TYPE, names.type,
          " is not committed; call MPI_Type_commit first");
  Require(address != MPI_IN_PLACE, MPI_ERR_BUFFER, names.address, " cannot be MPI_IN_PLACE here");
  // MPI_BOTTOM is null too, and goes with a type that holds addresses.
  Require(type.true_lower_bound != 0, MPI_ERR_BUFFER, names.address, " is NULL, but ", names.count,
          " is ", count);
}

int CopyString(const std::string& text, char* out, int capacity, const char* name) {
  const size_t length = text.copy(&Need(out, name), capacity - 1);
  out[length] = '\0';
  return static_cast<int>(length);
}

void SetName(Annotations& annotations, const char* name) {
  annotations.name.assign(name, strnlen(&Need(name, "name"), MPI_MAX_OBJECT_NAME - 1));
  absl::StripTrailingAsciiWhitespace(&annotations.name);
  annotations.tally = nullptr;
}

void GetName(const Annotations& annotations, char* name, int* length) {
  Need(length, "resultlen") = CopyString(annotations.name, name, MPI_MAX_OBJECT_NAME, "name");
}

const Group& GroupOf(MPI_Group handle, const char* name) {
  static const Group* empty = Make<const Group>(0, 0, -1).Leak();
  const Group* group = handle == MPI_GROUP_EMPTY ? empty : FindObject<Group>(handle);
  Require(group != nullptr, MPI_ERR_GROUP, name,
          handle == MPI_GROUP_NULL ? " is MPI_GROUP_NULL" : " is not a group");
  return *group;
}

MPI_Group NewGroup(Ref<const Group> group) {
  return group->size() == 0 ? MPI_GROUP_EMPTY : NewHandle<MPI_Group>(std::move(group));
}

UserOp& UserOpOf(MPI_Op handle) {
  auto* op = FindObject<UserOp>(handle);
  Require(
      op != nullptr, MPI_ERR_OP,
      handle == MPI_OP_NULL ? "op is MPI_OP_NULL" : "op is not an operation that the program made");
  return *op;
}

Reduction FindReduction(MPI_Op op, const Datatype& type) {
  if (!IsPredefinedOp(op)) return {.user = &UserOpOf(op)};
  if (type.size() == 0) return {};
  const Kernel kernel = type.basic != nullptr ? FindKernel(op, *type.basic) : nullptr;
  Require(kernel != nullptr, MPI_ERR_OP, "op does not apply to ",
          type.basic != nullptr ? type.basic->annotations.name.c_str()
                                : "a datatype of mixed elements");
  if (type.predefined != nullptr)
    known_kernels[reinterpret_cast<uintptr_t>(type.predefined) - kFirstTypeHandle]
                 [reinterpret_cast<uintptr_t>(op) - reinterpret_cast<uintptr_t>(MPI_OP_NULL)] =
                     kernel;
  return {.kernel = kernel, .op = op};
}

}  // namespace ingot::mpi
