// Caching on communicators, datatypes and windows.
#include "core/mpi/attributes.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "core/mpi/arguments.h"
#include "core/mpi/errors.h"
#include "core/mpi/windows.h"

namespace ingot::mpi {
namespace {

template <class Handle>
struct Keyval {
  int (*copy)(Handle, int, void*, void*, void*, int*);
  int (*destroy)(Handle, int, void*, void*);
  void* state;
  int uses = 1;  // By attributes, and by the program until it is freed.
  bool freed = false;
};

int next_key = 1024;

template <class Handle>
std::map<int, Keyval<Handle>>& Keyvals() {
  static auto* keyvals = new std::map<int, Keyval<Handle>>;
  return *keyvals;
}

template <class Handle>
Keyval<Handle>& KeyvalOf(int key) {
  const auto found = Keyvals<Handle>().find(key);
  Require(found != Keyvals<Handle>().end(), MPI_ERR_KEYVAL, "keyval ", key,
          " is not one that the program made for this kind of object");
  return found->second;
}

template <class Handle>
void DropUse(int key) {
  if (--KeyvalOf<Handle>(key).uses == 0) Keyvals<Handle>().erase(key);
}

// The keyvals that have an attribute, in the order in which those were set.
std::vector<int> KeysInOrder(const Annotations& annotations) {
  std::vector<int> keys;
  keys.reserve(annotations.attributes.size());
  for (const auto& [key, attribute] : annotations.attributes) keys.push_back(key);
  std::ranges::sort(keys, {}, [&](int key) { return annotations.attributes.at(key).serial; });
  return keys;
}

// Whether the attribute is there, and no callback is deleting it.
bool IsSet(const Annotations& annotations, int key) {
  const auto found = annotations.attributes.find(key);
  return found != annotations.attributes.end() && !found->second.deleting;
}

template <class Handle>
void Delete(Handle owner, Annotations& annotations, int key) {
  const Keyval<Handle> keyval = KeyvalOf<Handle>(key);
  if (!IsSet(annotations, key)) return;
  auto& attributes = annotations.attributes;
  const Attribute doomed = attributes.at(key);
  const auto unchanged = [&] {
    return attributes.contains(key) && attributes.at(key).serial == doomed.serial;
  };
  if (keyval.destroy != nullptr) {
    // The mark keeps other threads, and the callback itself, from deleting the value twice.
    attributes.at(key).deleting = true;
    const absl::Cleanup unmark = [&] {
      if (unchanged()) attributes.at(key).deleting = false;
    };
    const LibraryLock::Released released;
    const int code = keyval.destroy(owner, key, doomed.value, keyval.state);
    Require(code == MPI_SUCCESS, code, "the delete callback of keyval ", key, " failed");
  }
  if (!unchanged()) return;
  attributes.erase(key);
  DropUse<Handle>(key);
}

// Keeps a keyval from being forgotten while a callback runs.
template <class Handle>
auto HoldKeyval(int key) {
  ++KeyvalOf<Handle>(key).uses;
  return absl::MakeCleanup([key] { DropUse<Handle>(key); });
}

template <class Handle>
void Set(Handle owner, Annotations& annotations, int key, void* value) {
  static uint64_t serials = 0;
  const auto held = HoldKeyval<Handle>(key);
  while (IsSet(annotations, key)) Delete(owner, annotations, key);
  if (annotations.attributes.insert_or_assign(key, Attribute{value, ++serials}).second)
    ++KeyvalOf<Handle>(key).uses;
}

template <class Handle>
std::optional<void*> Get(Annotations& annotations, int key) {
  KeyvalOf<Handle>(key);
  const auto found = annotations.attributes.find(key);
  return found == annotations.attributes.end() ? std::nullopt : std::optional(found->second.value);
}

void Answer(std::optional<void*> value, void* out, int* flag) {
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
  if (!std::exchange(KeyvalOf<Handle>(Need(key, "keyval")).freed, true)) DropUse<Handle>(*key);
  *key = MPI_KEYVAL_INVALID;
}

std::optional<void*> CommAttribute(Communicator& comm, int key) {
  static int tag_limit = INT_MAX;
  static int anyone = MPI_ANY_SOURCE;
  static int nobody = MPI_PROC_NULL;
  static int clocks_agree = 0;
  static int application = -1;
  static int universe = 0;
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
      return LastUsedErrorCode();
    case MPI_UNIVERSE_SIZE:
      return &(universe = comm.engine.job().size);
    case MPI_APPNUM:
      if (PmiClient* launcher = comm.engine.launcher(); launcher != nullptr && application < 0) {
        application =
            launcher->Ask("get_appnum").value_or(PmiLine("")).Number("appnum").value_or(-1);
      }
      return application < 0 ? std::nullopt : std::optional<void*>(&application);
    default:
      return Get<MPI_Comm>(comm.annotations, key);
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
      return Get<MPI_Win>(window.annotations, key);
  }
}

}  // namespace

template <class Handle>
void CopyAttributes(Handle original, const Annotations& from, Handle copy, Annotations& to) {
  // Callbacks run without the library lock, so each attribute is looked up afresh.
  for (const int key : KeysInOrder(from)) {
    if (!IsSet(from, key)) continue;
    const auto held = HoldKeyval<Handle>(key);
    const Keyval<Handle> keyval = KeyvalOf<Handle>(key);
    void* const value = from.attributes.at(key).value;
    void* copied = value;
    int keep = keyval.copy != nullptr;
    int code = MPI_SUCCESS;
    if (!IsPredefined(reinterpret_cast<void*>(keyval.copy))) {
      const LibraryLock::Released released;
      code = keyval.copy(original, key, keyval.state, value, &copied, &keep);
    }
    if (code != MPI_SUCCESS) DeleteAttributes(copy, to);
    Require(code == MPI_SUCCESS, code, "the copy callback of keyval ", key, " failed");
    if (keep != 0) Set(copy, to, key, copied);
  }
}
template void CopyAttributes(MPI_Comm, const Annotations&, MPI_Comm, Annotations&);
template void CopyAttributes(MPI_Datatype, const Annotations&, MPI_Datatype, Annotations&);

template <class Handle>
void DeleteAttributes(Handle owner, Annotations& annotations) {
  // A callback may delete others, or set new ones.
  for (bool any = true; std::exchange(any, false);) {
    for (std::vector<int> keys = KeysInOrder(annotations); !keys.empty(); keys.pop_back()) {
      if (!IsSet(annotations, keys.back())) continue;
      Delete(owner, annotations, keys.back());
      any = true;
    }
  }
}
template void DeleteAttributes(MPI_Comm, Annotations&);
template void DeleteAttributes(MPI_Datatype, Annotations&);
template void DeleteAttributes(MPI_Win, Annotations&);

void Comm_create_keyval(MPI_Comm_copy_attr_function* copy_fn,
                        MPI_Comm_delete_attr_function* delete_fn, int* keyval, void* extra_state) {
  CreateKeyval<MPI_Comm>({copy_fn, delete_fn, extra_state}, keyval);
}
INGOT_EXPORT(Comm_create_keyval, 4);
INGOT_EXPORT_AS(Keyval_create, 4, Comm_create_keyval);

void Comm_free_keyval(int* keyval) { FreeKeyval<MPI_Comm>(keyval); }
INGOT_EXPORT(Comm_free_keyval, 1);
INGOT_EXPORT_AS(Keyval_free, 1, Comm_free_keyval);

void Comm_set_attr(MPI_Comm comm, int keyval, void* attribute_val) {
  Set(comm, CommOf(comm).annotations, keyval, attribute_val);
}
INGOT_EXPORT(Comm_set_attr, 3);
INGOT_EXPORT_AS(Attr_put, 3, Comm_set_attr);

void Comm_get_attr(MPI_Comm comm, int keyval, void* attribute_val, int* flag) {
  Answer(CommAttribute(CommOf(comm), keyval), attribute_val, flag);
}
INGOT_EXPORT(Comm_get_attr, 4);
INGOT_EXPORT_AS(Attr_get, 4, Comm_get_attr);

void Comm_delete_attr(MPI_Comm comm, int keyval) { Delete(comm, CommOf(comm).annotations, keyval); }
INGOT_EXPORT(Comm_delete_attr, 2);
INGOT_EXPORT_AS(Attr_delete, 2, Comm_delete_attr);

void Type_create_keyval(MPI_Type_copy_attr_function* copy_fn,
                        MPI_Type_delete_attr_function* delete_fn, int* keyval, void* extra_state) {
  CreateKeyval<MPI_Datatype>({copy_fn, delete_fn, extra_state}, keyval);
}
INGOT_EXPORT(Type_create_keyval, 4);

void Type_free_keyval(int* keyval) { FreeKeyval<MPI_Datatype>(keyval); }
INGOT_EXPORT(Type_free_keyval, 1);

void Type_set_attr(MPI_Datatype datatype, int keyval, void* attribute_val) {
  Set(datatype, TypeOf(datatype).annotations, keyval, attribute_val);
}
INGOT_EXPORT(Type_set_attr, 3);

void Type_get_attr(MPI_Datatype datatype, int keyval, void* attribute_val, int* flag) {
  Answer(Get<MPI_Datatype>(TypeOf(datatype).annotations, keyval), attribute_val, flag);
}
INGOT_EXPORT(Type_get_attr, 4);

void Type_delete_attr(MPI_Datatype datatype, int keyval) {
  Delete(datatype, TypeOf(datatype).annotations, keyval);
}
INGOT_EXPORT(Type_delete_attr, 2);

void Win_create_keyval(MPI_Win_copy_attr_function* copy_fn, MPI_Win_delete_attr_function* delete_fn,
                       int* keyval, void* extra_state) {
  CreateKeyval<MPI_Win>({copy_fn, delete_fn, extra_state}, keyval);
}
INGOT_EXPORT(Win_create_keyval, 4);

void Win_free_keyval(int* keyval) { FreeKeyval<MPI_Win>(keyval); }
INGOT_EXPORT(Win_free_keyval, 1);

void Win_set_attr(MPI_Win win, int keyval, void* attribute_val) {
  Set(win, WindowOf(win).annotations, keyval, attribute_val);
}
INGOT_EXPORT(Win_set_attr, 3);

void Win_get_attr(MPI_Win win, int keyval, void* attribute_val, int* flag) {
  Answer(WindowAttribute(WindowOf(win), keyval), attribute_val, flag);
}
INGOT_EXPORT(Win_get_attr, 4);

void Win_delete_attr(MPI_Win win, int keyval) { Delete(win, WindowOf(win).annotations, keyval); }
INGOT_EXPORT(Win_delete_attr, 2);

}  // namespace ingot::mpi
