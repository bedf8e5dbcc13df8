// The collectives that reduce, and their operations.
#include "core/mpi/collective/forms.h"

namespace ingot::mpi {
namespace {

constexpr BufferNames kIn{"sendbuf", "count", "datatype"};
constexpr BufferNames kOut{"recvbuf", "count", "datatype"};

// Sets the call's reduction, and returns its input.
Buffer Input(CollectiveCall& call, const void* sendbuf, const void* recvbuf, int64_t count,
             MPI_Datatype datatype, MPI_Op op) {
  const bool in_place = InPlace(call, sendbuf);
  const Buffer in = BufferOf(in_place ? recvbuf : sendbuf, count, datatype, in_place ? kOut : kIn);
  call.SetReduction(ReductionOf(op, *in.type));
  return in;
}

Buffer Output(const void* sendbuf, void* recvbuf, int64_t count, MPI_Datatype datatype) {
  const Buffer out = BufferOf(recvbuf, count, datatype, kOut);
  Require(sendbuf != recvbuf || out.bytes() == 0, MPI_ERR_BUFFER,
          "sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf");
  return out;
}

void Scatter(Schedule& schedule, const void* sendbuf, void* recvbuf,
             absl::FunctionRef<int64_t(int)> count_of, MPI_Datatype datatype, MPI_Op op) {
  const auto blocks = collective::Partition::Of(
      schedule.comm().size, [&](int rank) { return CheckCount(count_of(rank), "recvcount"); });
  const Buffer in = Input(schedule, sendbuf, recvbuf, blocks.total(), datatype, op);
  collective::PlanReduceScatter(
      schedule, in, Output(sendbuf, recvbuf, count_of(schedule.comm().rank), datatype), blocks);
}

void Prefix(Schedule& schedule, const void* sendbuf, void* recvbuf, int64_t count,
            MPI_Datatype datatype, MPI_Op op, bool inclusive) {
  IntraOf(HandleOf(schedule.comm()));
  const Buffer in = Input(schedule, sendbuf, recvbuf, count, datatype, op);
  const bool gets_nothing = !inclusive && schedule.comm().rank == 0 && sendbuf != recvbuf;
  collective::PlanScan(schedule, in, gets_nothing ? in : Output(sendbuf, recvbuf, count, datatype),
                       inclusive);
}

}  // namespace

void Reduce(Schedule& schedule, const void* sendbuf, void* recvbuf, Count count,
            MPI_Datatype datatype, MPI_Op op, int root) {
  const Role role(schedule, root);
  Require(role.is_root || !role.takes_part || sendbuf != MPI_IN_PLACE, MPI_ERR_BUFFER,
          "sendbuf may be MPI_IN_PLACE only at the root");
  const Buffer in =
      role.takes_part ? Input(schedule, sendbuf, recvbuf, count, datatype, op) : Ignored();
  collective::PlanReduce(
      schedule, in,
      role.is_root ? Output(role.takes_part ? sendbuf : MPI_IN_PLACE, recvbuf, count, datatype)
                   : Ignored(),
      root);
}
using ReduceForms = Forms<Reduce, Signature::KindOf("Reduce")>;

template <class Call>
void Allreduce(Call& call, const void* sendbuf, void* recvbuf, Count count, MPI_Datatype datatype,
               MPI_Op op) {
  const Buffer in = Input(call, sendbuf, recvbuf, count, datatype, op);
  collective::PlanAllreduce(call, in, Output(sendbuf, recvbuf, count, datatype));
}
using AllreduceForms = Forms<Allreduce<Schedule>, Signature::KindOf("Allreduce")>;
using AllreduceNow =
    ImmediateForm<Allreduce<collective::BlockingCall>, Signature::KindOf("Allreduce")>;

void Reduce_scatter(Schedule& schedule, const void* sendbuf, void* recvbuf, Counts recvcounts,
                    MPI_Datatype datatype, MPI_Op op) {
  Scatter(
      schedule, sendbuf, recvbuf, [&](int rank) { return recvcounts[rank]; }, datatype, op);
}
using Reduce_scatterForms = Forms<Reduce_scatter, Signature::KindOf("Reduce_scatter")>;

void Reduce_scatter_block(Schedule& schedule, const void* sendbuf, void* recvbuf, Count recvcount,
                          MPI_Datatype datatype, MPI_Op op) {
  Scatter(
      schedule, sendbuf, recvbuf, [&](int) { return recvcount; }, datatype, op);
}
using Reduce_scatter_blockForms =
    Forms<Reduce_scatter_block, Signature::KindOf("Reduce_scatter_block")>;

void Scan(Schedule& schedule, const void* sendbuf, void* recvbuf, Count count,
          MPI_Datatype datatype, MPI_Op op) {
  Prefix(schedule, sendbuf, recvbuf, count, datatype, op, true);
}
using ScanForms = Forms<Scan, Signature::KindOf("Scan")>;

void Exscan(Schedule& schedule, const void* sendbuf, void* recvbuf, Count count,
            MPI_Datatype datatype, MPI_Op op) {
  Prefix(schedule, sendbuf, recvbuf, count, datatype, op, false);
}
using ExscanForms = Forms<Exscan, Signature::KindOf("Exscan")>;

void Reduce_local(const void* inbuf, void* inoutbuf, Count count, MPI_Datatype datatype,
                  MPI_Op op) {
  const Buffer in = BufferOf(inbuf, count, datatype, {"inbuf", "count", "datatype"});
  const Buffer inout = BufferOf(inoutbuf, count, datatype, {"inoutbuf", "count", "datatype"});
  Require(inbuf != inoutbuf || in.bytes() == 0, MPI_ERR_BUFFER, "inbuf and inoutbuf are the same");
  ReductionOf(op, *in.type).Apply(in, inout, inout);
}

void Op_create(MPI_User_function* user_fn, int commute, MPI_Op* op) {
  Ref<UserOp> made = Make<UserOp>();
  made->narrow = &Need(user_fn, "user_fn");
  made->commutative = commute != 0;
  Result(op, "op").Set(NewHandle<MPI_Op>(made));
}

void Op_create_c(MPI_User_function_c* user_fn, int commute, MPI_Op* op) {
  Ref<UserOp> made = Make<UserOp>();
  made->wide = &Need(user_fn, "user_fn");
  made->commutative = commute != 0;
  Result(op, "op").Set(NewHandle<MPI_Op>(made));
}

void Op_commutative(MPI_Op op, int* commute) {
  Need(commute, "commute") =
      IsPredefinedOp(op) ? op != MPI_REPLACE && op != MPI_NO_OP : UserOpOf(op).commutative;
}

void Op_free(MPI_Op* op) {
  UserOpOf(Need(op, "op")).Release();
  *op = MPI_OP_NULL;
}

}  // namespace ingot::mpi
