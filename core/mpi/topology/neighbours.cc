// The neighbourhood collectives.
#include "core/mpi/collective/forms.h"

namespace ingot::mpi {
namespace {

void Plan(Schedule& schedule, collective::Blocks out, collective::Blocks in) {
  Require(schedule.comm().topology != nullptr, MPI_ERR_TOPOLOGY, "comm has no topology");
  collective::PlanNeighbours(schedule, out, in);
}

auto SameBlock(const void* address, int64_t count, MPI_Datatype type) {
  return [=](int) { return BufferOf(address, count, type, kSendbuf); };
}

auto EqualBlocks(const void* address, int64_t count, MPI_Datatype type, const BufferNames& names) {
  return [=](int i) { return BufferOf(address, count, type, names).Slice(i * count, count); };
}

}  // namespace

void Neighbor_allgather(Schedule& schedule, const void* sendbuf, Count sendcount,
                        MPI_Datatype sendtype, void* recvbuf, Count recvcount,
                        MPI_Datatype recvtype) {
  Plan(schedule, SameBlock(sendbuf, sendcount, sendtype),
       EqualBlocks(recvbuf, recvcount, recvtype, kRecvbuf));
}
using Neighbor_allgatherForms = Forms<Neighbor_allgather, Signature::KindOf("Neighbor_allgather")>;

void Neighbor_allgatherv(Schedule& schedule, const void* sendbuf, Count sendcount,
                         MPI_Datatype sendtype, void* recvbuf, Counts recvcounts,
                         Displacements displs, MPI_Datatype recvtype) {
  Plan(schedule, SameBlock(sendbuf, sendcount, sendtype),
       VariedBlocks(recvbuf, recvcounts, displs, recvtype, kRecvbuf));
}
using Neighbor_allgathervForms =
    Forms<Neighbor_allgatherv, Signature::KindOf("Neighbor_allgatherv")>;

void Neighbor_alltoall(Schedule& schedule, const void* sendbuf, Count sendcount,
                       MPI_Datatype sendtype, void* recvbuf, Count recvcount,
                       MPI_Datatype recvtype) {
  Plan(schedule, EqualBlocks(sendbuf, sendcount, sendtype, kSendbuf),
       EqualBlocks(recvbuf, recvcount, recvtype, kRecvbuf));
}
using Neighbor_alltoallForms = Forms<Neighbor_alltoall, Signature::KindOf("Neighbor_alltoall")>;

void Neighbor_alltoallv(Schedule& schedule, const void* sendbuf, Counts sendcounts,
                        Displacements sdispls, MPI_Datatype sendtype, void* recvbuf,
                        Counts recvcounts, Displacements rdispls, MPI_Datatype recvtype) {
  Plan(schedule, VariedBlocks(sendbuf, sendcounts, sdispls, sendtype, kSendbuf),
       VariedBlocks(recvbuf, recvcounts, rdispls, recvtype, kRecvbuf));
}
using Neighbor_alltoallvForms = Forms<Neighbor_alltoallv, Signature::KindOf("Neighbor_alltoallv")>;

void Neighbor_alltoallw(Schedule& schedule, const void* sendbuf, Counts sendcounts,
                        const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void* recvbuf,
                        Counts recvcounts, const MPI_Aint rdispls[],
                        const MPI_Datatype recvtypes[]) {
  Plan(schedule, TypedBlocks(sendbuf, sendcounts, sdispls, sendtypes, kSendbuf),
       TypedBlocks(recvbuf, recvcounts, rdispls, recvtypes, kRecvbuf));
}
using Neighbor_alltoallwForms = Forms<Neighbor_alltoallw, Signature::KindOf("Neighbor_alltoallw")>;

}  // namespace ingot::mpi
