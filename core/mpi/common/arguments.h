// Checks arguments, and converts handles to objects and back. Each check names its argument.
#pragma once

#include <climits>
#include <cstdint>
#include <span>
#include <string>

#include "core/base/annotations.h"
#include "core/base/error.h"
#include "core/comm/communicator.h"
#include "core/datatype/buffer.h"
#include "core/datatype/op.h"
#include "core/mpi/common/export.h"
#include "core/mpi/common/info.h"
#include "core/runtime/runtime.h"
#include "mpi.h"

namespace ingot::mpi {

// An input array of ints or, in a large-count call, of 64-bit numbers.
class Numbers {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Numbers(const int* numbers) : narrow_(numbers) {}
  Numbers(const int64_t* numbers) : wide_(numbers), is_wide_(true) {}
  // NOLINTEND(google-explicit-constructor)

  bool wide() const { return is_wide_; }
  int64_t operator[](int64_t i) const {
    Require(narrow_ != nullptr || wide_ != nullptr, MPI_ERR_ARG,
            "an array of counts or displacements is NULL");
    return is_wide_ ? wide_[i] : narrow_[i];
  }

 private:
  const int* narrow_ = nullptr;
  const int64_t* wide_ = nullptr;
  bool is_wide_ = false;
};

// An output argument that is an int or, in a large-count call, a 64-bit number.
class NumberOut {
 public:
  NumberOut(int* place) : narrow_(place) {}    // NOLINT(google-explicit-constructor)
  NumberOut(int64_t* place) : wide_(place) {}  // NOLINT(google-explicit-constructor)

  int64_t Get(const char* name) const {
    Require(narrow_ != nullptr || wide_ != nullptr, MPI_ERR_ARG, name, " is NULL");
    return wide_ != nullptr ? *wide_ : *narrow_;
  }
  // An int that cannot hold the value gets MPI_UNDEFINED.
  void Set(int64_t value, const char* name) const {
    Require(narrow_ != nullptr || wide_ != nullptr, MPI_ERR_ARG, name, " is NULL");
    if (wide_ != nullptr) *wide_ = value;
    if (narrow_ != nullptr) *narrow_ = value > INT_MAX ? MPI_UNDEFINED : static_cast<int>(value);
  }

 private:
  int* narrow_ = nullptr;
  int64_t* wide_ = nullptr;
};

// The parameters that differ between a function and its _c form.
using Count = int64_t;          // int or MPI_Count
using Aint = int64_t;           // MPI_Aint or MPI_Count
using Unit = int64_t;           // int or MPI_Aint
using Counts = Numbers;         // of int or MPI_Count
using Displacements = Numbers;  // of int or MPI_Aint
using Aints = Numbers;          // of MPI_Aint or MPI_Count
using CountOut = NumberOut;     // int* or MPI_Count*
using AintOut = NumberOut;      // MPI_Aint* or MPI_Count*

template <class T>
T& Need(T* pointer, const char* name) {
  Require(pointer != nullptr, MPI_ERR_ARG, name, " is NULL");
  return *pointer;
}

// For a new object: `Result(out, "out").Set(...)` checks the pointer before the object is made,
// where an assignment would make it first, and leak it.
template <class Handle>
struct Result {
  Result(Handle* pointer, const char* name) : place(Need(pointer, name)) {}
  void Set(Handle handle) const { place = handle; }

  Handle& place;
};

template <class T>
std::span<T> NeedArray(T* array, int64_t count, const char* name) {
  Require(count >= 0, MPI_ERR_ARG, "the length of ", name, " is ", count);
  Require(array != nullptr || count == 0, MPI_ERR_ARG, name, " is NULL");
  return {array, static_cast<size_t>(count)};
}

inline int64_t CheckCount(int64_t count, const char* name) {
  Require(count >= 0, MPI_ERR_COUNT, name, " is ", count, ", and must not be negative");
  return count;
}

// Predefined handles are small numbers; all others point to their objects.
inline bool IsPredefined(const void* handle) { return reinterpret_cast<uintptr_t>(handle) < 4096; }

// Null unless it is a handle of that kind. Only a caller without the library lock may not `pin`.
template <class T, class Handle>
T* FindObject(Handle handle, bool pin = true) {
  auto* object = reinterpret_cast<T*>(handle);
  if (IsPredefined(handle) || object->object_kind() != T::kObjectKind) return nullptr;
  if constexpr (std::is_base_of_v<Object, T>) {
    if (pin && LibraryLock::enabled()) [[unlikely]]
      LibraryLock::Pin(*object);
  }
  return object;
}

// Returns a handle that holds its own reference to the object.
template <class Handle, class T>
Handle NewHandle(Ref<T> object) {
  return reinterpret_cast<Handle>(const_cast<std::remove_const_t<T>*>(object.Leak()));
}

// MPI_COMM_WORLD and MPI_COMM_SELF, between MPI_Init and MPI_Finalize. Only this layer has them.
inline Communicator* predefined_communicators[2];
// In a spawned job, until the program frees it.
inline Communicator* parent_communicator;

inline Communicator* FindComm(MPI_Comm handle, bool pin = true) {
  const uintptr_t index =
      reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(MPI_COMM_WORLD);
  if (index < 2) [[likely]]
    return predefined_communicators[index];
  return FindObject<Communicator>(handle, pin);
}

[[noreturn]] void FailComm(MPI_Comm handle, const char* name);
[[gnu::cold]] Datatype& TypeOfSlowly(MPI_Datatype handle, const char* name);

inline Communicator& CommOf(MPI_Comm handle, const char* name = "comm") {
  Communicator* comm = FindComm(handle);
  if (comm == nullptr || Runtime::Current() == nullptr) [[unlikely]]
    FailComm(handle, name);
  return *comm;
}
// Fails unless MPI_Init or a session has started the worker.
inline Worker& TheWorker() {
  if (Runtime::Current() == nullptr) FailComm(MPI_COMM_WORLD, "");
  return Runtime::Current()->worker();
}

Communicator& IntraOf(MPI_Comm handle, const char* name = "comm");
MPI_Comm HandleOf(const Communicator& comm);
// Returns the handle of a new communicator, or MPI_COMM_NULL. It inherits the error handler.
MPI_Comm NewChildComm(Ref<Communicator> child, const Communicator& parent);

inline Datatype& TypeOf(MPI_Datatype handle, const char* name = "datatype") {
  const uintptr_t index = reinterpret_cast<uintptr_t>(handle) - kFirstTypeHandle;
  Datatype* type =
      index < std::size(predefined_types) ? predefined_types[index] : FindObject<Datatype>(handle);
  return type != nullptr ? *type : TypeOfSlowly(handle, name);
}

// The names of a buffer's three arguments, for error messages.
struct BufferNames {
  const char* address;
  const char* count;
  const char* type;
};
inline constexpr BufferNames kBuf{"buf", "count", "datatype"};
inline constexpr BufferNames kSendbuf{"sendbuf", "sendcount", "sendtype"};
inline constexpr BufferNames kRecvbuf{"recvbuf", "recvcount", "recvtype"};

[[gnu::cold]] void CheckBufferSlowly(const void* address, int64_t count, const Datatype& type,
                                     const BufferNames& names);

[[gnu::always_inline]] inline Buffer BufferOf(const void* address, int64_t count,
                                              MPI_Datatype handle,
                                              const BufferNames& names = kBuf) {
  // Programs pass a null type along with no data, and other libraries let them.
  if (handle == MPI_DATATYPE_NULL && count == 0) [[unlikely]]
    handle = MPI_BYTE;
  const Datatype& type = TypeOf(handle, names.type);
  int64_t bytes = 0;
  if (count < 0 || !type.committed || __builtin_mul_overflow(count, type.size(), &bytes) ||
      (reinterpret_cast<uintptr_t>(address) <= 1 && bytes != 0)) [[unlikely]] {
    CheckBufferSlowly(address, count, type, names);
  }
  return Buffer::Of(address, count, type);
}

inline void CheckRank(const Communicator& comm, int rank, const char* name,
                      int code = MPI_ERR_RANK) {
  Require(static_cast<unsigned>(rank) < static_cast<unsigned>(comm.remote->size()), code, name,
          " is ", rank, ", but the communicator's ranks are 0 to ", comm.remote->size() - 1);
}

inline void CheckTag(int tag, const char* name = "tag") {
  Require(tag >= 0, MPI_ERR_TAG, name, " is ", tag, ", and must not be negative");
}

const Group& GroupOf(MPI_Group handle, const char* name = "group");
MPI_Group NewGroup(Ref<const Group> group);

inline bool IsPredefinedOp(MPI_Op op) { return op > MPI_OP_NULL && op <= MPI_NO_OP; }
UserOp& UserOpOf(MPI_Op handle);
Reduction FindReduction(MPI_Op op, const Datatype& type);
// The kernels that have been found, by the type's index and the operation's.
inline Kernel known_kernels[std::size(predefined_types)][32];

inline Kernel KnownKernel(MPI_Op op, size_t type_index) {
  const uintptr_t index =
      reinterpret_cast<uintptr_t>(op) - reinterpret_cast<uintptr_t>(MPI_OP_NULL);
  return index < std::size(known_kernels[0]) ? known_kernels[type_index][index] : nullptr;
}

inline Reduction ReductionOf(MPI_Op op, const Datatype& type) {
  const Kernel kernel =
      type.predefined != nullptr
          ? KnownKernel(op, reinterpret_cast<uintptr_t>(type.predefined) - kFirstTypeHandle)
          : nullptr;
  if (kernel == nullptr) [[unlikely]]
    return FindReduction(op, type);
  return {.kernel = kernel, .op = op};
}

// Stores at most `capacity` characters, the final null included, and returns how many precede it.
int CopyString(const std::string& text, char* out, int capacity, const char* name);
void SetName(Annotations& annotations, const char* name);
void GetName(const Annotations& annotations, char* name, int* length);

}  // namespace ingot::mpi
