// Attributes and keyvals of communicators, datatypes and windows, with the program's callbacks.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

template <class Handle>
struct Keyval {
  int (*copy)(Handle, int, void*, void*, void*, int*);
  int (*destroy)(Handle, int, void*, void*);
  void* state;
  int uses = 1;  // By attributes, and by the program until it is freed.
  bool freed = false;
};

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
void ReleaseKeyval(int key) {
  if (--KeyvalOf<Handle>(key).uses == 0) Keyvals<Handle>().erase(key);
}

// The keyvals that have an attribute, in the order in which those were set.
inline std::vector<int> KeysInOrder(const Annotations& annotations) {
  std::vector<int> keys;
  keys.reserve(annotations.attributes.size());
  for (const auto& [key, attribute] : annotations.attributes) keys.push_back(key);
  std::ranges::sort(keys, {}, [&](int key) { return annotations.attributes.at(key).serial; });
  return keys;
}

// Whether the attribute is there, and no callback is deleting it.
inline bool HasAttribute(const Annotations& annotations, int key) {
  const auto found = annotations.attributes.find(key);
  return found != annotations.attributes.end() && !found->second.deleting;
}

template <class Handle>
void DeleteAttribute(Handle owner, Annotations& annotations, int key) {
  const Keyval<Handle> keyval = KeyvalOf<Handle>(key);
  if (!HasAttribute(annotations, key)) return;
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
  ReleaseKeyval<Handle>(key);
}

// Keeps a keyval from being forgotten while a callback runs.
template <class Handle>
auto HoldKeyval(int key) {
  ++KeyvalOf<Handle>(key).uses;
  return absl::MakeCleanup([key] { ReleaseKeyval<Handle>(key); });
}

template <class Handle>
void SetAttribute(Handle owner, Annotations& annotations, int key, void* value) {
  static uint64_t serials = 0;
  const auto held = HoldKeyval<Handle>(key);
  while (HasAttribute(annotations, key)) DeleteAttribute(owner, annotations, key);
  if (annotations.attributes.insert_or_assign(key, Attribute{value, ++serials}).second)
    ++KeyvalOf<Handle>(key).uses;
}

template <class Handle>
std::optional<void*> GetAttribute(Annotations& annotations, int key) {
  KeyvalOf<Handle>(key);
  const auto found = annotations.attributes.find(key);
  return found == annotations.attributes.end() ? std::nullopt : std::optional(found->second.value);
}

// The newest attribute goes first.
template <class Handle>
void DeleteAttributes(Handle owner, Annotations& annotations) {
  // A callback may delete others, or set new ones.
  for (bool any = true; std::exchange(any, false);) {
    for (std::vector<int> keys = KeysInOrder(annotations); !keys.empty(); keys.pop_back()) {
      if (!HasAttribute(annotations, keys.back())) continue;
      DeleteAttribute(owner, annotations, keys.back());
      any = true;
    }
  }
}

// For MPI_Comm and MPI_Datatype. If a callback fails, `copy` is left with no attributes.
template <class Handle>
void CopyAttributes(Handle original, const Annotations& from, Handle copy, Annotations& to) {
  // Callbacks run without the library lock, so each attribute is looked up afresh.
  for (const int key : KeysInOrder(from)) {
    if (!HasAttribute(from, key)) continue;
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
    if (keep != 0) SetAttribute(copy, to, key, copied);
  }
}

}  // namespace ingot::mpi
