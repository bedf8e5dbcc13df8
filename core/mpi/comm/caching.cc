// Caching on communicators, datatypes and windows.
#include <optional>

#include "core/mpi/common/arguments.h"
#include "core/mpi/common/attributes.h"
#include "core/mpi/common/errors.h"
#include "core/mpi/rma/windows.h"

namespace ingot::mpi {
namespace {

int next_key = 1024;

void ReturnAttribute(std::optional<void*> value, void* out, int* flag) {
  Need(flag, "flag") = value.has_value();
  if (value) Need(static_cast<void**>(out), "attribute_val") = *value;
}

template <class Handle>
void CreateKeyval(const Keyval<Handle>& keyval, int* key) {
  Need(key, "keyval") = next_key;
  Keyvals<Handle>()[next_key++] = keyval;
}

template <class Handle>
void FreeKeyval(int* key) {
  if (!std::exchange(KeyvalOf<Handle>(Need(key, "keyval")).freed, true))
    ReleaseKeyval<Handle>(*key);
  *key = MPI_KEYVAL_INVALID;
}

std::optional<void*> CommAttribute(Communicator& comm, int key) {
  static int tag_limit = INT_MAX;
  static int anyone = MPI_ANY_SOURCE;
  static int nobody = MPI_PROC_NULL;
  static int clocks_agree = 0;
  static int application = -1;
  static int universe = 0;
  static int tolerates_faults = 0;
  switch (key) {
    case MPI_TAG_UB:
      return &tag_limit;
    case MPI_IO:
      return &anyone;
    case MPI_HOST:
      return &nobody;
    case MPI_WTIME_IS_GLOBAL:
      return &clocks_agree;
    case MPI_LASTUSEDCODE:
      return &last_error_class;
    case MPI_UNIVERSE_SIZE:
      return &(universe = Runtime::Current()->process_manager().UniverseSize());
    case MPIX_FT:
      return &(tolerates_faults = comm.worker.job().tolerates_faults ? 1 : 0);
    case MPI_APPNUM:
      if (application < 0)
        application = Runtime::Current()->process_manager().ApplicationNumber().value_or(-1);
      return application < 0 ? std::nullopt : std::optional<void*>(&application);
    default:
      return GetAttribute<MPI_Comm>(comm.annotations, key);
  }
}

std::optional<void*> WindowAttribute(Window& window, int key) {
  switch (key) {
    case MPI_WIN_BASE:
      return window.base;
    case MPI_WIN_SIZE:
      return &window.size;
    case MPI_WIN_DISP_UNIT:
      return &window.displacement_unit;
    case MPI_WIN_CREATE_FLAVOR:
      return &window.flavor;
    case MPI_WIN_MODEL:
      return &window.model;
    default:
      return GetAttribute<MPI_Win>(window.annotations, key);
  }
}

}  // namespace

void Comm_create_keyval(MPI_Comm_copy_attr_function* copy_fn,
                        MPI_Comm_delete_attr_function* delete_fn, int* keyval, void* extra_state) {
  CreateKeyval<MPI_Comm>({copy_fn, delete_fn, extra_state}, keyval);
}

void Comm_free_keyval(int* keyval) { FreeKeyval<MPI_Comm>(keyval); }

void Comm_set_attr(MPI_Comm comm, int keyval, void* attribute_val) {
  SetAttribute(comm, CommOf(comm).annotations, keyval, attribute_val);
}

void Comm_get_attr(MPI_Comm comm, int keyval, void* attribute_val, int* flag) {
  ReturnAttribute(CommAttribute(CommOf(comm), keyval), attribute_val, flag);
}

void Comm_delete_attr(MPI_Comm comm, int keyval) {
  DeleteAttribute(comm, CommOf(comm).annotations, keyval);
}

void Type_create_keyval(MPI_Type_copy_attr_function* copy_fn,
                        MPI_Type_delete_attr_function* delete_fn, int* keyval, void* extra_state) {
  CreateKeyval<MPI_Datatype>({copy_fn, delete_fn, extra_state}, keyval);
}

void Type_free_keyval(int* keyval) { FreeKeyval<MPI_Datatype>(keyval); }

void Type_set_attr(MPI_Datatype datatype, int keyval, void* attribute_val) {
  SetAttribute(datatype, TypeOf(datatype).annotations, keyval, attribute_val);
}

void Type_get_attr(MPI_Datatype datatype, int keyval, void* attribute_val, int* flag) {
  ReturnAttribute(GetAttribute<MPI_Datatype>(TypeOf(datatype).annotations, keyval), attribute_val,
                  flag);
}

void Type_delete_attr(MPI_Datatype datatype, int keyval) {
  DeleteAttribute(datatype, TypeOf(datatype).annotations, keyval);
}

void Win_create_keyval(MPI_Win_copy_attr_function* copy_fn, MPI_Win_delete_attr_function* delete_fn,
                       int* keyval, void* extra_state) {
  CreateKeyval<MPI_Win>({copy_fn, delete_fn, extra_state}, keyval);
}

void Win_free_keyval(int* keyval) { FreeKeyval<MPI_Win>(keyval); }

void Win_set_attr(MPI_Win win, int keyval, void* attribute_val) {
  SetAttribute(win, WindowOf(win).annotations, keyval, attribute_val);
}

void Win_get_attr(MPI_Win win, int keyval, void* attribute_val, int* flag) {
  ReturnAttribute(WindowAttribute(WindowOf(win), keyval), attribute_val, flag);
}

void Win_delete_attr(MPI_Win win, int keyval) {
  DeleteAttribute(win, WindowOf(win).annotations, keyval);
}

}  // namespace ingot::mpi
