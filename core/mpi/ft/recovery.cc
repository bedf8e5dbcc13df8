// ULFM: the calls with which survivors learn of failures, and carry on.
#include "core/mpi/common/requests.h"
#include "core/mpi/ft/agreement.h"

namespace ingot::mpi {
namespace {

// A peer may have passed a failure on before this rank has read the launcher's notice of it.
FaultTolerance& CaughtUp(const Communicator& comm) {
  Runtime& runtime = *Runtime::Current();
  if (comm.worker.job().tolerates_faults) runtime.process_manager().CatchUp();
  comm.worker.Housekeep();
  return runtime.fault_tolerance();
}

void ReturnFailed(const Communicator& comm, std::vector<int> failed, MPI_Group* group) {
  Result(group, "failedgrp").Set(NewGroup(comm.group->Sibling(std::move(failed))));
}

class AgreementOperation : public Operation {
 public:
  AgreementOperation(Communicator& comm, int flag) : worker_(comm.worker), agreement_(comm, flag) {}

  bool done() override { return agreement_.done(); }
  void Finish(MPI_Status* status) override {
    SetEmptyStatus(status);
    Conclude(agreement_.outcome());
  }
  void Run() {
    worker_.WaitUntil([this] { return done(); });
    Finish(MPI_STATUS_IGNORE);
  }

 private:
  virtual void Conclude(const Agreement::Outcome& outcome) = 0;

  Worker& worker_;
  Agreement agreement_;
};

class AgreeOnFlag final : public AgreementOperation {
 public:
  AgreeOnFlag(Communicator& comm, int& flag) : AgreementOperation(comm, flag), flag_(flag) {}

 private:
  void Conclude(const Agreement::Outcome& outcome) override {
    flag_ = outcome.flag;
    Require(!outcome.has_news, MPIX_ERR_PROC_FAILED,
            "a member has failed, and not all have acknowledged that");
  }

  int& flag_;
};

class Shrink final : public AgreementOperation {
 public:
  explicit Shrink(Communicator& comm)
      : AgreementOperation(comm, 0),
        shrunk(Make<Communicator>(comm.worker, context::kUndecided, comm.group, comm.remote)) {}

  Ref<Communicator> shrunk;

 private:
  void Conclude(const Agreement::Outcome& outcome) override {
    if (shrunk->context != context::kUndecided) return;
    const auto survivors = [&](const Ref<const Group>& group) {
      std::vector<int> members = group->JobRanks();
      std::erase_if(members,
                    [&](int each) { return std::ranges::count(outcome.failed, each) != 0; });
      return group->Sibling(std::move(members));
    };
    shrunk->SetGroups(survivors(shrunk->group),
                      shrunk->inter() ? survivors(shrunk->remote) : nullptr);
    shrunk->context = outcome.context;
  }
};

}  // namespace

void Comm_revoke(MPI_Comm comm) {
  Communicator& own = CommOf(comm);
  Runtime::Current()->fault_tolerance().Revoke(own);
}

void Comm_is_revoked(MPI_Comm comm, int* flag) {
  Communicator& own = CommOf(comm);
  if (own.revoked == Failure::kNone) own.worker.Poll();
  Runtime::Current()->fault_tolerance().Review();
  Need(flag, "flag") = own.revoked != Failure::kNone ? 1 : 0;
}

void Comm_shrink(MPI_Comm comm, MPI_Comm* newcomm) {
  Communicator& own = CommOf(comm);
  Need(newcomm, "newcomm") = MPI_COMM_NULL;
  Shrink shrink(own);
  shrink.Run();
  *newcomm = NewChildComm(shrink.shrunk, own);
}

void Comm_ishrink(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  Communicator& own = CommOf(comm);
  Need(newcomm, "newcomm");
  Need(request, "request");
  auto shrink = std::make_unique<Shrink>(own);
  *newcomm = NewChildComm(shrink->shrunk, own);
  *request = UserRequest::Create(&own, std::move(shrink));
}

void Comm_agree(MPI_Comm comm, int* flag) { AgreeOnFlag(CommOf(comm), Need(flag, "flag")).Run(); }

void Comm_iagree(MPI_Comm comm, int* flag, MPI_Request* request) {
  Communicator& own = CommOf(comm);
  Result(request, "request")
      .Set(UserRequest::Create(&own, std::make_unique<AgreeOnFlag>(own, Need(flag, "flag"))));
}

void Comm_get_failed(MPI_Comm comm, MPI_Group* failedgrp) {
  const Communicator& own = CommOf(comm);
  ReturnFailed(own, CaughtUp(own).FailedIn(own), failedgrp);
}

void Comm_ack_failed(MPI_Comm comm, int num_to_ack, int* num_acked) {
  Communicator& own = CommOf(comm);
  Require(num_to_ack >= 0, MPI_ERR_ARG, "num_to_ack is ", num_to_ack, ", and must not be negative");
  Need(num_acked, "num_acked");
  CaughtUp(own).Acknowledge(own, num_to_ack);
  *num_acked = own.acknowledged;
}

void Comm_failure_ack(MPI_Comm comm) {
  int acknowledged = 0;
  Comm_ack_failed(comm, INT_MAX, &acknowledged);
}

void Comm_failure_get_acked(MPI_Comm comm, MPI_Group* failedgrp) {
  const Communicator& own = CommOf(comm);
  std::vector<int> failed = Runtime::Current()->fault_tolerance().FailedIn(own);
  failed.resize(own.acknowledged);
  ReturnFailed(own, std::move(failed), failedgrp);
}

}  // namespace ingot::mpi
