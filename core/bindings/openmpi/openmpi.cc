// The ABI of Open MPI 3 to 5, as abi.h asks for it.
#include "core/bindings/foreign/runtime.h"
// The constants need the declarations of runtime.h.
#include "core/bindings/openmpi/constants.h"

namespace ingot::bindings {

// Its predefined numbers are all below Ingot's first for other handles.
template <class H>
H FromNumber(int number) {
  return number >= 4096 ? DynamicIn<H>(number) : PredefinedIn<H>(number);
}

int ToNumber(auto handle) {
  return IsPredefined(handle) ? PredefinedOut(handle) : DynamicOut(handle);
}

// NOLINTBEGIN(readability-identifier-naming)
struct AbiStatus {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int cancelled;
  int bytes[2];  // A size_t, which in Fortran's array may not be aligned.
};
// NOLINTEND(readability-identifier-naming)

inline MPI_Status Decode(const AbiStatus& own) {
  return {FromAbi<Kind::kRank>(own.MPI_SOURCE),
          FromAbi<Kind::kTag>(own.MPI_TAG),
          FromAbi<Kind::kError>(own.MPI_ERROR),
          {own.bytes[0], own.bytes[1], own.cancelled}};
}

inline void Encode(const MPI_Status& status, AbiStatus& own) {
  own = {ToAbi<Kind::kRank>(status.MPI_SOURCE),
         ToAbi<Kind::kTag>(status.MPI_TAG),
         own.MPI_ERROR,
         status.MPI_internal[2],
         {status.MPI_internal[0], status.MPI_internal[1]}};
}

// A predefined handle is the address of an object, whose first word holds Ingot's handle. Any other
// is Ingot's own, and the first word there is a pointer.
struct C {
  static constexpr bool kByReference = false;

  template <class>
  using Handle = void*;
  template <class H>
  static H In(void* own) {
    if (IsPredefined(own)) return nullptr;
    void* first = *static_cast<void**>(own);
    return static_cast<H>(first != nullptr && IsPredefined(first) ? first : own);
  }
  static void* Out(auto handle) { return IsPredefined(handle) ? ObjectOf(handle) : handle; }

  static void* Buffer(void* address) { return address; }
  static void* Automatic() { return MPI_BUFFER_AUTOMATIC; }
  static int* Weights(int* weights) {
    const auto bits = reinterpret_cast<intptr_t>(weights);
    return bits == 2 ? MPI_UNWEIGHTED : bits == 3 ? MPI_WEIGHTS_EMPTY : weights;
  }
  static bool Ignores(const void* status) { return status == nullptr; }
  static intptr_t State(void* state) { return reinterpret_cast<intptr_t>(state); }
};

}  // namespace ingot::bindings

#include "core/bindings/common_blocks.h"
#include "core/bindings/foreign/wrappers.inc"
// It names the wrappers.
#include "core/bindings/foreign/removed.h"

namespace ingot::bindings {

// NOLINTBEGIN(readability-identifier-naming)
INGOT_ALIAS(MPIR_Dup_fn, OMPI_C_MPI_DUP_FN);
INGOT_ALIAS(MPIR_Dup_fn, OMPI_C_MPI_COMM_DUP_FN);
INGOT_ALIAS(MPIR_Dup_fn, OMPI_C_MPI_TYPE_DUP_FN);
INGOT_ALIAS(MPIR_Dup_fn, OMPI_C_MPI_WIN_DUP_FN);

// Keyval::Copy has cleared the flag already, so these serve for copying and for deleting.
INGOT_BINDING int Of_OMPI_C_MPI_NULL_COPY_FN() asm("OMPI_C_MPI_NULL_COPY_FN");
int Of_OMPI_C_MPI_NULL_COPY_FN() { return 0; }
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_NULL_DELETE_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_COPY_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_COMM_NULL_DELETE_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_TYPE_NULL_COPY_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_TYPE_NULL_DELETE_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_WIN_NULL_COPY_FN);
INGOT_ALIAS(OMPI_C_MPI_NULL_COPY_FN, OMPI_C_MPI_WIN_NULL_DELETE_FN);

#define INGOT_F08_CALLBACKS(owner)                                                    \
  INGOT_ALIAS(mpi_comm_dup_fn_, __mpi_f08_callbacks_MOD_mpi_##owner##_dup_fn);        \
  INGOT_ALIAS(mpi_null_copy_fn_, __mpi_f08_callbacks_MOD_mpi_##owner##_null_copy_fn); \
  INGOT_ALIAS(mpi_null_delete_fn_, __mpi_f08_callbacks_MOD_mpi_##owner##_null_delete_fn)
INGOT_F08_CALLBACKS(comm);
INGOT_F08_CALLBACKS(type);
INGOT_F08_CALLBACKS(win);

// Before version 5, mpi.h gave every C++ program the C++ bindings, which refer to these.
INGOT_BINDING void Of_ompi_mpi_cxx_op_intercept() asm("ompi_mpi_cxx_op_intercept");
void Of_ompi_mpi_cxx_op_intercept() {
  std::fputs("ingot: this program uses the C++ bindings, which MPI has removed\n", stderr);
  api::Abort(MPI_COMM_WORLD, MPI_ERR_UNSUPPORTED_OPERATION);
}
INGOT_ALIAS(ompi_mpi_cxx_op_intercept, ompi_op_set_cxx_callback);
INGOT_ALIAS(ompi_mpi_cxx_op_intercept, _ZN3MPI4CommC2Ev);
INGOT_ALIAS(ompi_mpi_cxx_op_intercept, _ZN3MPI3Win4FreeEv);
INGOT_ALIAS(ompi_mpi_cxx_op_intercept, _ZN3MPI8Datatype4FreeEv);
// NOLINTEND(readability-identifier-naming)

}  // namespace ingot::bindings
