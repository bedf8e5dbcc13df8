// MPI_Send, with the quick form inlined as it is in C. The generated wrapper does the rest.
#include "core/mpi/pt2pt/quick.h"

#include "core/bindings/abi.h"
#include "core/bindings/fortran/descriptor.h"
#include "core/mpi/common/handle_numbers.h"

namespace ingot::bindings {

template <class Buffer>
using SendRoutine = void(Buffer* buf, int* count, int* datatype, int* dest, int* tag, int* comm,
                         int* ierror);
SendRoutine<void> GeneralSend asm("ingot_send");
SendRoutine<const Descriptor> GeneralSectionSend asm("ingot_send_f08ts");

// By value, so that the quick form need not keep both the arguments and their addresses.
[[gnu::noinline]] void SendSlowly(void* buf, int count, uintptr_t type, int dest, int tag, int comm,
                                  int* ierror) {
  int datatype = static_cast<int>(type);
  GeneralSend(buf, &count, &datatype, &dest, &tag, &comm, ierror);
}

struct CommNumber {
  unsigned number;
};

inline Communicator* FindComm(CommNumber comm, bool pin) {
  const unsigned index = comm.number - reinterpret_cast<uintptr_t>(MPI_COMM_WORLD);
  if (index < 2) [[likely]]
    return mpi::predefined_communicators[index];
  return mpi::FindObject<Communicator>(mpi::NumberedHandle<MPI_Comm>(comm.number), pin);
}

// The quick form takes only predefined types, whose numbers are their handles, and which no
// sentinel goes with. Only mpi_f08 may leave out `ierror`.
template <bool kOptionalError>
void SendQuickly(void* buf, int count, uintptr_t datatype, int dest, int tag, unsigned comm,
                 int*& ierror) {
  if (!kOptionalError || ierror != nullptr) *ierror = MPI_SUCCESS;
  const bool sent = Presence::TryEnter(own_presence.quick) &&
                    mpi::quick::Send<CommNumber>(
                        buf, count, reinterpret_cast<MPI_Datatype>(datatype), dest, tag, {comm});
  Presence::Leave(own_presence.quick);
  if (sent) [[likely]]
    return;
  // Reading it from the stack again leaves the quick form one more register.
  asm("" : "+m"(ierror));
  SendSlowly(buf, count, datatype, dest, tag, comm, ierror);
}

// NOLINTBEGIN(readability-identifier-naming)
INGOT_BINDING SendRoutine<void> Of_pmpi_send_ asm("pmpi_send_");
[[gnu::flatten]] void Of_pmpi_send_(void* buf, int* count, int* datatype, int* dest, int* tag,
                                    int* comm, int* ierror) {
  SendQuickly<false>(buf, *count, static_cast<unsigned>(*datatype), *dest, *tag, *comm, ierror);
}
INGOT_ALIAS(pmpi_send_, mpi_send_);

INGOT_BINDING SendRoutine<void> Of_pmpi_send_f08_ asm("pmpi_send_f08_");
[[gnu::flatten]] void Of_pmpi_send_f08_(void* buf, int* count, int* datatype, int* dest, int* tag,
                                        int* comm, int* ierror) {
  SendQuickly<true>(buf, *count, static_cast<unsigned>(*datatype), *dest, *tag, *comm, ierror);
}
INGOT_ALIAS(pmpi_send_f08_, mpi_send_f08_);

INGOT_BINDING SendRoutine<const Descriptor> Of_pmpi_send_f08ts_ asm("pmpi_send_f08ts_");
[[gnu::flatten]] void Of_pmpi_send_f08ts_(const Descriptor* buf, int* count, int* datatype,
                                          int* dest, int* tag, int* comm, int* ierror) {
  if (buf->rank == 0 ||
      (buf->rank == 1 && buf->dimensions[0].stride == 1 && buf->span == buf->element_bytes))
    return SendQuickly<true>(buf->base, *count, static_cast<unsigned>(*datatype), *dest, *tag,
                             *comm, ierror);
  GeneralSectionSend(buf, count, datatype, dest, tag, comm, ierror);
}
INGOT_ALIAS(pmpi_send_f08ts_, mpi_send_f08ts_);
// NOLINTEND(readability-identifier-naming)

}  // namespace ingot::bindings
