// What both foreign ABIs need beyond the generated wrappers. The ABI's own header comes first.
#pragma once

#include "core/bindings/predefined_procedures.h"

namespace ingot::bindings {

// For a string that the ABI gives less room than Ingot does.
class Shortened : public Text {
 public:
  [[gnu::noinline]] Shortened(char* own, int capacity, int room, int* length)
      : Text(capacity), own_(own), room_(room), length_(length) {}
  [[gnu::noinline]] ~Shortened() {
    if (length() == std::string::npos) return;
    const size_t kept = text_.copy(own_, std::min<size_t>(room_ - 1, length()));
    own_[kept] = '\0';
    if (length_ != nullptr) *length_ = static_cast<int>(kept);
  }

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator char*() { return own_ != nullptr ? text_.data() : nullptr; }

 private:
  char* own_;
  int room_;
  int* length_;
};

inline MPI_Offset Displacement(MPI_Offset own) {
  return own == -54278278 ? MPI_DISPLACEMENT_CURRENT : own;
}

// The integers that made an array's type have constants among them.
class TypeContents {
 public:
  TypeContents(MPI_Datatype type, int* integers, int64_t room)
      : type_(type), integers_(integers), room_(room) {}
  ~TypeContents() {
    MPI_Count count = 0;
    MPI_Count other = 0;
    int combiner = 0;
    if (IsPredefined(type_) || integers_ == nullptr ||
        api::Type_get_envelope_c(type_, &count, &other, &other, &other, &combiner) != MPI_SUCCESS ||
        count > room_ || (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY))
      return;
    integers_[count - 1] = ToAbi<Kind::kOrder>(integers_[count - 1]);
    if (combiner != MPI_COMBINER_DARRAY) return;
    // Before the order come the distributions, their arguments, and the sizes of the grid.
    const int64_t dimensions = integers_[2];
    int* distributions = integers_ + count - 1 - 3 * dimensions;
    for (int i = 0; i < dimensions; ++i) {
      distributions[i] = ToAbi<Kind::kDistrib>(distributions[i]);
      distributions[dimensions + i] = ToAbi<Kind::kDarg>(distributions[dimensions + i]);
    }
  }

  operator int*() const { return integers_; }  // NOLINT(google-explicit-constructor)

 private:
  MPI_Datatype type_;
  int* integers_;
  int64_t room_;
};

// NOLINTBEGIN(misc-definitions-in-headers,readability-identifier-naming)
INGOT_BINDING int Of_MPIR_Dup_fn(C::Handle<MPI_Comm>, int, void*, void* in, void** out,
                                 int* flag) asm("MPIR_Dup_fn");
int Of_MPIR_Dup_fn(C::Handle<MPI_Comm>, int, void*, void* in, void** out, int* flag) {
  *out = in, *flag = 1;
  return 0;
}

extern "C" INGOT_BINDING int MPIX_Query_cuda_support() {
  return Find<int()>("MPIX_Query_cuda_support")();
}
// NOLINTEND(misc-definitions-in-headers,readability-identifier-naming)

}  // namespace ingot::bindings
