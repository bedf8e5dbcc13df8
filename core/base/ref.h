// Reference counting for objects that MPI handles point to. Counts are plain integers: the
// library lock guards them where threads may meet.
#pragma once

#include <cstdint>
#include <utility>

namespace ingot {

// Tells a handle of one type from garbage, or from a handle of another.
enum class ObjectKind : uint32_t {
  kFreed = 0,
  kCommunicator = 0x1c0aa001,
  kDatatype,
  kErrhandler,
  kGroup,
  kInfo,
  kMessage,
  kOp,
  kRequest,
  kWindow,
  kFile,
  kSession,
  kCheckpoint,
};

class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  ObjectKind object_kind() const { return object_kind_; }
  void Retain() const { ++references_; }
  void Release() const {
    if (--references_ == 0) Destroy();
  }

 protected:
  explicit Object(ObjectKind object_kind) : object_kind_(object_kind) {}
  // Volatile, or the store into a dying object would be dropped.
  virtual ~Object() { *const_cast<volatile ObjectKind*>(&object_kind_) = ObjectKind::kFreed; }

 private:
  [[gnu::noinline]] void Destroy() const { delete this; }

  ObjectKind object_kind_;
  mutable int32_t references_ = 0;
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) {  // NOLINT(google-explicit-constructor)
    if (object_ != nullptr) object_->Retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.Leak()) {}
  [[gnu::always_inline]] Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->Release();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

  // Hands the reference to the caller, who must Release it.
  T* Leak() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> Make(Arguments&&... arguments) {
  return new T(std::forward<Arguments>(arguments)...);
}

}  // namespace ingot
