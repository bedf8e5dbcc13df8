// Partitioned sends and receives.
#include "core/collective/partitioned.h"

#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"

namespace ingot::mpi {
namespace {

struct Partitioned final : Operation {
  Partitioned(Communicator& comm, const Buffer& buffer, int partitions, int peer, int tag,
              bool sending)
      : transfer(comm, buffer, partitions, peer, tag, sending),
        peer(peer),
        tag(peer == MPI_PROC_NULL ? MPI_ANY_TAG : tag) {}

  void Start() override { transfer.Start(); }
  bool done() override { return transfer.done(); }
  void Finish(MPI_Status* status) override { SetStatus(status, peer, tag, transfer.Finish()); }

  PartitionedTransfer transfer;
  int peer;
  int tag;
};

template <bool kSending>
void InitPartitioned(const void* buf, int partitions, Count count, MPI_Datatype datatype, int peer,
                     int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
  Communicator& own = CommOf(comm);
  Require(partitions >= 0, MPI_ERR_ARG, "partitions is ", partitions, ", and must not be negative");
  const Buffer buffer =
      BufferOf(buf, CheckedProduct(CheckCount(count, "count"), partitions), datatype);
  if (peer != MPI_PROC_NULL) CheckRank(own, peer, kSending ? "dest" : "source");
  CheckTag(tag);
  HintsOf(info);
  Need(request, "request");
  *request = UserRequest::Create(
      &own, std::make_unique<Partitioned>(own, buffer, partitions, peer, tag, kSending), true);
}

template <class Use>
void WithTransfer(MPI_Request request, Use use) {
  auto& partitioned = OperationOf<Partitioned>(request, "partitioned");
  try {
    use(partitioned.transfer);
  } catch (const Error& error) {
    throw ErrorOn{error, FindObject<UserRequest>(request)->comm};
  }
}

}  // namespace

void Pready_range(int partition_low, int partition_high, MPI_Request request) {
  WithTransfer(request, [&](PartitionedTransfer& transfer) {
    Require(partition_low <= partition_high, MPI_ERR_ARG, "partition_low is above partition_high");
    for (int partition = partition_low; partition <= partition_high; ++partition)
      transfer.Ready(partition);
  });
}

void Pready(int partition, MPI_Request request) { Pready_range(partition, partition, request); }

void Pready_list(int length, const int array_of_partitions[], MPI_Request request) {
  for (const int partition : NeedArray(array_of_partitions, length, "array_of_partitions"))
    Pready(partition, request);
}

void Parrived(MPI_Request request, int partition, int* flag) {
  Need(flag, "flag") = 1;
  if (request != MPI_REQUEST_NULL)
    WithTransfer(request,
                 [&](PartitionedTransfer& transfer) { *flag = transfer.Arrived(partition); });
}

}  // namespace ingot::mpi
