// The collectives that move data.
#include "core/collective/direct.h"
#include "core/mpi/collective/forms.h"
#include "core/mpi/pt2pt/quick.h"

namespace ingot::mpi {
namespace {

using collective::EvenBlocks;

int Ranks(const Schedule& schedule) { return schedule.comm().remote->size(); }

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

void Barrier(Schedule& schedule) { collective::PlanBarrier(schedule); }
using BarrierForms = Forms<Barrier, Signature::KindOf("Barrier")>;

[[gnu::flatten]] void BarrierNow(MPI_Comm comm) {
  if (LibraryLock::enabled() || !collective::Direct::Barrier(CommOf(comm)))
    BarrierForms::Blocking(comm);
}

void Bcast(Schedule& schedule, void* buffer, Count count, MPI_Datatype datatype, int root) {
  const Role role(schedule, root);
  if (role.is_root || role.takes_part)
    collective::PlanBroadcast(schedule, BufferOf(buffer, count, datatype), root);
}
using BcastForms = Forms<Bcast, Signature::KindOf("Bcast")>;

[[gnu::flatten]] void BcastNow(void* buffer, Count count, MPI_Datatype datatype, int root,
                               MPI_Comm comm) {
  quick::Call call;
  if (!std::in_range<int>(count) ||
      !call.Accept(buffer, static_cast<int>(count), datatype, root, 0, comm) ||
      !collective::Direct::Broadcast(*call.comm, static_cast<std::byte*>(buffer), call.bytes, root))
    BcastForms::Blocking(buffer, count, datatype, root, comm);
}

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

void Alltoall(Schedule& schedule, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
              void* recvbuf, Count recvcount, MPI_Datatype recvtype) {
  const Buffer in = WholeOf(recvbuf, recvcount, recvtype, Ranks(schedule), kRecvbuf);
  const bool in_place = InPlace(schedule, sendbuf);
  Require(sendbuf != recvbuf || sendtype != recvtype || in.bytes() == 0, MPI_ERR_BUFFER,
          "sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf");
  collective::PlanAlltoall(
      schedule, in_place ? in : WholeOf(sendbuf, sendcount, sendtype, Ranks(schedule), kSendbuf),
      in, in_place);
}
using AlltoallForms = Forms<Alltoall, Signature::KindOf("Alltoall")>;

[[gnu::flatten]] void AlltoallNow(const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
                                  void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                                  MPI_Comm comm) {
  quick::Call call;
  if (sendcount != recvcount || sendtype != recvtype || sendbuf == recvbuf ||
      IsPredefined(sendbuf) || !std::in_range<int>(recvcount) ||
      !call.Accept(recvbuf, static_cast<int>(recvcount), recvtype, 0, 0, comm) ||
      Accelerator::KindOf(sendbuf) != MemoryKind::kHost ||
      !collective::Direct::Alltoall(*call.comm, static_cast<const std::byte*>(sendbuf),
                                    static_cast<std::byte*>(recvbuf), call.bytes))
    AlltoallForms::Blocking(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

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
