// The collectives that move data.
#include "core/mpi/collective/forms.h"

namespace ingot::mpi {
namespace {

using collective::EvenBlocks;

int Ranks(const CollectiveCall& call) { return call.comm().remote->size(); }

// This rank's own part in a rooted collective. In place, it is the root's block of `all`.
Buffer OwnPart(const Schedule& schedule, Role role, const void* address, int64_t count,
               MPI_Datatype type, const BufferNames& names, collective::Blocks all) {
  if (role.is_root && InPlace(schedule, address)) return all(schedule.comm().rank);
  return role.takes_part ? BufferOf(address, count, type, names) : Ignored();
}

// Data would be overwritten before it has been sent.
void PlanExchange(Schedule& schedule, const void* sendbuf, collective::Blocks out,
                  const void* recvbuf, collective::Blocks in) {
  for (int i = 0; sendbuf == recvbuf && i < Ranks(schedule); ++i) {
    Require(out(i).bytes() == 0 || in(i).bytes() == 0 || out(i).first() != in(i).first(),
            MPI_ERR_BUFFER, "sendbuf and recvbuf overlap; pass MPI_IN_PLACE as sendbuf");
  }
  collective::PlanAlltoallv(schedule, out, in, InPlace(schedule, sendbuf));
}

}  // namespace

template <class Call>
void Barrier(Call& call) {
  collective::PlanBarrier(call);
}
using BarrierForms = Forms<Barrier<Schedule>, Signature::KindOf("Barrier")>;
using BarrierNow = ImmediateForm<Barrier<collective::BlockingCall>, Signature::KindOf("Barrier")>;

template <class Call>
void Bcast(Call& call, void* buffer, Count count, MPI_Datatype datatype, int root) {
  const Role role(call, root);
  collective::PlanBroadcast(
      call, role.is_root || role.takes_part ? BufferOf(buffer, count, datatype) : Ignored(), root);
}
using BcastForms = Forms<Bcast<Schedule>, Signature::KindOf("Bcast")>;
using BcastNow = ImmediateForm<Bcast<collective::BlockingCall>, Signature::KindOf("Bcast")>;

void Gather(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
            void* recvbuf, Count recvcount, MPI_Datatype recvtype, int root) {
  const Role role(schedule, root);
  const Buffer all =
      role.is_root ? WholeOf(recvbuf, recvcount, recvtype, Ranks(schedule), kRecvbuf) : Ignored();
  collective::PlanGather(schedule,
                         OwnPart(schedule, role, sendbuf, sendcount, sendtype, kSendbuf,
                                 EvenBlocks(all, Ranks(schedule))),
                         all, root);
}
using GatherForms = Forms<Gather, Signature::KindOf("Gather")>;

void Gatherv(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
             void* recvbuf, Counts recvcounts, Displacements displs, MPI_Datatype recvtype,
             int root) {
  const auto all = VariedBlocks(recvbuf, recvcounts, displs, recvtype, kRecvbuf);
  collective::PlanGatherv(
      schedule,
      OwnPart(schedule, {schedule.comm(), root}, sendbuf, sendcount, sendtype, kSendbuf, all), all,
      root);
}
using GathervForms = Forms<Gatherv, Signature::KindOf("Gatherv")>;

void Scatter(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
             void* recvbuf, Count recvcount, MPI_Datatype recvtype, int root) {
  const Role role(schedule, root);
  const Buffer all =
      role.is_root ? WholeOf(sendbuf, sendcount, sendtype, Ranks(schedule), kSendbuf) : Ignored();
  collective::PlanScatter(schedule, all,
                          OwnPart(schedule, role, recvbuf, recvcount, recvtype, kRecvbuf,
                                  EvenBlocks(all, Ranks(schedule))),
                          root);
}
using ScatterForms = Forms<Scatter, Signature::KindOf("Scatter")>;

void Scatterv(Schedule& schedule, const void* sendbuf, Counts sendcounts, Displacements displs,
              MPI_Datatype sendtype, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
              int root) {
  const auto all = VariedBlocks(sendbuf, sendcounts, displs, sendtype, kSendbuf);
  collective::PlanScatterv(
      schedule, all,
      OwnPart(schedule, {schedule.comm(), root}, recvbuf, recvcount, recvtype, kRecvbuf, all),
      root);
}
using ScattervForms = Forms<Scatterv, Signature::KindOf("Scatterv")>;

void Allgather(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
               void* recvbuf, Count recvcount, MPI_Datatype recvtype) {
  const Buffer all = WholeOf(recvbuf, recvcount, recvtype, Ranks(schedule), kRecvbuf);
  collective::PlanAllgather(schedule,
                            InPlace(schedule, sendbuf)
                                ? EvenBlocks(all, Ranks(schedule))(schedule.comm().rank)
                                : BufferOf(sendbuf, sendcount, sendtype, kSendbuf),
                            all);
}
using AllgatherForms = Forms<Allgather, Signature::KindOf("Allgather")>;

void Allgatherv(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
                void* recvbuf, Counts recvcounts, Displacements displs, MPI_Datatype recvtype) {
  const auto all = VariedBlocks(recvbuf, recvcounts, displs, recvtype, kRecvbuf);
  collective::PlanAllgatherv(schedule,
                             InPlace(schedule, sendbuf)
                                 ? all(schedule.comm().rank)
                                 : BufferOf(sendbuf, sendcount, sendtype, kSendbuf),
                             all);
}
using AllgathervForms = Forms<Allgatherv, Signature::KindOf("Allgatherv")>;

template <class Call>
void Alltoall(Call& call, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
              void* recvbuf, Count recvcount, MPI_Datatype recvtype) {
  const Buffer in = WholeOf(recvbuf, recvcount, recvtype, Ranks(call), kRecvbuf);
  const bool in_place = InPlace(call, sendbuf);
  Require(sendbuf != recvbuf || sendtype != recvtype || in.bytes() == 0, MPI_ERR_BUFFER,
          "sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf");
  collective::PlanAlltoall(
      call, in_place ? in : WholeOf(sendbuf, sendcount, sendtype, Ranks(call), kSendbuf), in,
      in_place);
}
using AlltoallForms = Forms<Alltoall<Schedule>, Signature::KindOf("Alltoall")>;
using AlltoallNow =
    ImmediateForm<Alltoall<collective::BlockingCall>, Signature::KindOf("Alltoall")>;

void Alltoallv(Schedule& schedule, const void* sendbuf, Counts sendcounts, Displacements sdispls,
               MPI_Datatype sendtype, void* recvbuf, Counts recvcounts, Displacements rdispls,
               MPI_Datatype recvtype) {
  PlanExchange(schedule, sendbuf, VariedBlocks(sendbuf, sendcounts, sdispls, sendtype, kSendbuf),
               recvbuf, VariedBlocks(recvbuf, recvcounts, rdispls, recvtype, kRecvbuf));
}
using AlltoallvForms = Forms<Alltoallv, Signature::KindOf("Alltoallv")>;

void Alltoallw(Schedule& schedule, const void* sendbuf, Counts sendcounts, Displacements sdispls,
               const MPI_Datatype sendtypes[], void* recvbuf, Counts recvcounts,
               Displacements rdispls, const MPI_Datatype recvtypes[]) {
  PlanExchange(schedule, sendbuf, TypedBlocks(sendbuf, sendcounts, sdispls, sendtypes, kSendbuf),
               recvbuf, TypedBlocks(recvbuf, recvcounts, rdispls, recvtypes, kRecvbuf));
}
using AlltoallwForms = Forms<Alltoallw, Signature::KindOf("Alltoallw")>;

}  // namespace ingot::mpi
