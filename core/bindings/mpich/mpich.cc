// MPICH's ABI, which Intel MPI, MVAPICH and Cray MPICH share, as abi.h asks for it.
#include "core/bindings/foreign/runtime.h"
// The constants need the declarations of runtime.h.
#include "core/bindings/mpich/constants.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
// Common blocks. They have initial values, so that a program's own give way to these.
alignas(64) INGOT_BINDING int mpipriv1_[7] = {1};   // MPI_BOTTOM, MPI_IN_PLACE, MPI_STATUS_IGNORE.
alignas(64) INGOT_BINDING int mpipriv2_[6] = {1};   // MPI_STATUSES_IGNORE, MPI_ERRCODES_IGNORE.
alignas(64) INGOT_BINDING char mpiprivc_[2] = {1};  // MPI_ARGVS_NULL, MPI_ARGV_NULL.
alignas(64) INGOT_BINDING int mpifcmb5_[1] = {1};
alignas(64) INGOT_BINDING int mpifcmb9_[1] = {1};
alignas(64) INGOT_BINDING int mpifcmba_[1] = {1};

INGOT_BINDING int* unweighted asm("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
INGOT_BINDING int* weights_empty asm("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
INGOT_BINDING MPI_T_pvar_handle all_handles asm("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;
}
// NOLINTEND(readability-identifier-naming)

namespace ingot::bindings {

constexpr Sentinels kSentinels = {mpipriv1_, mpipriv1_ + 1, mpifcmba_, mpipriv1_ + 2,
                                  mpipriv2_, mpifcmb5_,     mpifcmb9_, mpiprivc_ + 1,
                                  mpiprivc_, mpipriv2_ + 5};

// No predefined handle has both of these bits.
constexpr unsigned kDynamic = 0xc0000000;

template <class H>
H FromNumber(int number) {
  return (number & kDynamic) == kDynamic ? DynamicIn<H>(static_cast<int>(number & ~kDynamic))
                                         : PredefinedIn<H>(number);
}

int ToNumber(auto handle) {
  return IsPredefined(handle) ? PredefinedOut(handle)
                              : static_cast<int>(DynamicOut(handle) | kDynamic);
}

// NOLINTBEGIN(readability-identifier-naming)
struct AbiStatus {
  uint32_t low_bytes;
  uint32_t high_bytes_and_cancelled;
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
};
// NOLINTEND(readability-identifier-naming)

inline MPI_Status Decode(const AbiStatus& own) {
  return {FromAbi<Kind::kRank>(own.MPI_SOURCE),
          FromAbi<Kind::kTag>(own.MPI_TAG),
          FromAbi<Kind::kError>(own.MPI_ERROR),
          {static_cast<int>(own.low_bytes), static_cast<int>(own.high_bytes_and_cancelled >> 1),
           static_cast<int>(own.high_bytes_and_cancelled & 1)}};
}

inline void Encode(const MPI_Status& status, AbiStatus& own) {
  own.low_bytes = status.MPI_internal[0];
  own.high_bytes_and_cancelled = status.MPI_internal[1] << 1 | (status.MPI_internal[2] & 1);
  own.MPI_SOURCE = ToAbi<Kind::kRank>(status.MPI_SOURCE);
  own.MPI_TAG = ToAbi<Kind::kTag>(status.MPI_TAG);
}

// Its handles are Fortran's, but for files, which are pointers.
struct C {
  static constexpr bool kByReference = false;

  template <class H>
  using Handle = std::conditional_t<std::is_same_v<H, MPI_File>, MPI_File, int>;
  template <class H>
  static H In(int number) {
    return FromNumber<H>(number);
  }
  template <class>
  static MPI_File In(MPI_File file) {
    return file != nullptr ? file : MPI_FILE_NULL;
  }
  static int Out(auto handle) { return ToNumber(handle); }
  static MPI_File Out(MPI_File file) { return file != MPI_FILE_NULL ? file : nullptr; }

  // MPI_IN_PLACE is -1 and MPI_BUFFER_AUTOMATIC -2, where Ingot has 1 and 2.
  static void* Buffer(void* address) {
    const auto bits = reinterpret_cast<intptr_t>(address);
    return bits == -1 || bits == -2 ? reinterpret_cast<void*>(-bits) : address;
  }
  static void* Automatic() { return reinterpret_cast<void*>(-2); }
  static int* Weights(int* weights) { return weights; }
  static bool Ignores(const void* status) { return reinterpret_cast<intptr_t>(status) == 1; }
  static intptr_t State(void* state) { return reinterpret_cast<intptr_t>(state); }
};

}  // namespace ingot::bindings

#include "core/bindings/foreign/wrappers.inc"
// It names the wrappers.
#include "core/bindings/foreign/removed.h"
