// The values of attributes. C keeps addresses and Fortran integers, and each may read the other's.
#pragma once

#include <mutex>
#include <set>

#include "core/bindings/arguments.h"

namespace ingot::bindings {

// Returns the one lasting copy of a value. Nothing tells the bindings when an attribute or a keyval
// is gone, so memory grows with the number of different values.
template <class T>
const T* Intern(const T& value) {
  static auto* mutex = new std::mutex;
  static auto* values = new std::set<T>;
  const std::lock_guard lock(*mutex);
  return &*values->insert(value).first;
}

struct Boxes {
  std::mutex mutex;
  std::set<const void*> all;
};

inline Boxes& TheBoxes() {
  static auto* boxes = new Boxes;
  return *boxes;
}

// The standard has C see a pointer to the integer that Fortran has set. On these little-endian
// machines one box serves as an MPI_Aint and as an int.
inline void* Box(MPI_Aint value) {
  const MPI_Aint* box = Intern(value);
  const std::lock_guard lock(TheBoxes().mutex);
  TheBoxes().all.insert(box);
  return const_cast<MPI_Aint*>(box);
}

// Fortran sees the address that C has set.
inline MPI_Aint Unbox(const void* attribute) {
  const std::lock_guard lock(TheBoxes().mutex);
  return TheBoxes().all.contains(attribute) ? *static_cast<const MPI_Aint*>(attribute)
                                            : reinterpret_cast<MPI_Aint>(attribute);
}

// The predefined attributes point to integers, some of which are constants of the ABI.
inline const void* InAbi(int key, const void* attribute) {
  const auto number = [&] { return *static_cast<const int*>(attribute); };
  switch (key) {
    case MPI_IO:
    case MPI_HOST:
      return Box(ToAbi<Kind::kRank>(number()));
    case MPI_LASTUSEDCODE:
      return Box(ToAbi<Kind::kError>(number()));
    case MPI_WIN_CREATE_FLAVOR:
    case MPI_WIN_MODEL:
      return Box(ToAbi<Kind::kWindow>(number()));
    case MPI_WIN_SIZE:
      return Box(*static_cast<const MPI_Aint*>(attribute));
    case MPI_TAG_UB:
    case MPI_WTIME_IS_GLOBAL:
    case MPI_APPNUM:
    case MPI_UNIVERSE_SIZE:
    case MPIX_FT:
    case MPI_WIN_DISP_UNIT:
      return Box(number());
    default:
      return attribute;
  }
}

template <class L, class Value>
class AttributeOut {
 public:
  AttributeOut(int key, Value* own) : key_(key), own_(own) {}
  ~AttributeOut() {
    if (attribute_ == this || own_ == nullptr) return;
    const void* attribute = InAbi(key_, attribute_);
    if constexpr (L::kByReference) {
      *own_ = static_cast<Value>(Unbox(attribute));
    } else {
      std::memcpy(own_, &attribute, sizeof attribute);
    }
  }

  operator void*() { return &attribute_; }  // NOLINT(google-explicit-constructor)

 private:
  int key_;
  Value* own_;
  void* attribute_ = this;
};

}  // namespace ingot::bindings
