// Array sections with gaps, as buffers of mpi_f08. A call must behave as if it were given a
// contiguous copy, and that for as long as the operation lasts.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/bindings/fortran/descriptor.h"
#include "core/bindings/fortran/native.h"
#include "core/datatype/buffer.h"

namespace ingot::bindings {

// Runs a call whose sections may be refused, and raises that error.
void WithSections(const char* name, int* ierror, absl::FunctionRef<void()> call);

// Where `count` items of a type lie in the section, as one item of a new type. That needs no copy.
// It returns null if the call will move nothing, or will refuse its arguments.
Ref<Datatype> TypeInSection(const Descriptor& section, int64_t count, int datatype);

template <class Count>
struct Retyped {
  Retyped(const Descriptor& section, Count given_count, int given_datatype)
      : made(TypeInSection(section, given_count, given_datatype)),
        count(made ? 1 : given_count),
        datatype(made ? ToNumber(made->handle()) : given_datatype) {}
  ~Retyped() {
    const LibraryLock::Held held;
    made = {};
  }

  Ref<Datatype> made;
  Count count;
  int datatype;
};

// A contiguous copy, for the calls that cut a buffer into blocks.
class Staged {
 public:
  Staged(const Descriptor& section, bool written);
  Staged(Staged&&) = default;
  ~Staged() { CopyOut(); }

  void* address() { return copy_.empty() ? section_.base : copy_.data(); }

  // Hands them to a collective's request, unless that is null.
  static void KeepFor(int request, std::initializer_list<Staged*> copies);

  void CopyIn();
  void CopyOut();

 private:
  Descriptor section_;
  bool written_;
  std::vector<std::byte> copy_;
  // Only the elements that have changed go back, as others may be in use meanwhile.
  std::vector<std::byte> before_;
};

}  // namespace ingot::bindings
