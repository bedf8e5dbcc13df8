#include "core/mpi/ft/agreement.h"

#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot::mpi {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};
constexpr uint32_t kWhole = 1;

// Which of a ballot's flags is the local group's.
size_t OwnSide(const Communicator& comm) {
  return comm.inter() && !collective::IsSenior(comm) ? 1 : 0;
}

// Both groups as one, in a context that a revocation leaves open.
Communicator& ForAgreements(Communicator& comm) {
  if (comm.for_agreements) return *comm.for_agreements;
  std::vector<int> members = comm.Members();
  std::ranges::rotate(members, members.begin() + (OwnSide(comm) != 0 ? comm.size : 0));
  comm.for_agreements =
      Make<Communicator>(comm.worker, context::In(context::Space::kAgreement, comm.context),
                         comm.inter() ? comm.group->Sibling(std::move(members)) : comm.group);
  return *comm.for_agreements;
}

Buffer Words(const uint64_t* first, int64_t count) {
  return {Buffer::OfBytes(first, 0).address, count, &Predefined(MPI_UINT64_T)};
}

}  // namespace

Agreement::Agreement(Communicator& comm, int flag)
    : comm_(&comm), schedule_(Schedule::Borrow(CollectiveCall(ForAgreements(comm)))) {
  Schedule& schedule = *schedule_;
  own_ = {.members = schedule.comm().size,
          .failed = -1,
          .acknowledged = comm.acknowledged,
          .flags = {kAllBits, kAllBits},
          .context = comm.worker.NewContext()};
  own_.flags[OwnSide(comm)] = static_cast<uint32_t>(flag);
  parts_ = {own_.flags[0], own_.flags[1], schedule.comm().rank == 0 ? own_.context : kAllBits};
  schedule.SetReduction({FindKernel(MPI_BAND, Predefined(MPI_UINT64_T))});
  collective::PlanAllreduce(schedule, Words(parts_.data(), 3), Words(result_.data(), 3));
  schedule.Fence();
  // After a failure a schedule copies nothing, and sends only that failure.
  schedule.Copy(collective::Over(kWhole), collective::Over(whole_));
  collective::PlanAllreduce(schedule, Words(tokens_.data(), 1), Words(&tokens_[1], 1));
  schedule.Number();
  FaultTolerance& faults = runtime_.fault_tolerance();
  faults.Review();
  watcher_ = faults.watchers.insert(faults.watchers.end(), [this] { Step(); });
  schedule.Start();
}

Agreement::~Agreement() {
  if (Runtime::Current() == &runtime_) runtime_.fault_tolerance().watchers.erase(watcher_);
}

bool Agreement::done() {
  // Once it has cast a ballot, only news from the launcher can change anything.
  if (own_.failed < 0) Step();
  return decision_ || undecidable_;
}

void Agreement::Step() {
  if (decision_ || undecidable_ || !schedule_->done()) return;
  if (whole_ != 0) {
    own_.whole = kWhole;
    own_.flags = {result_[0], result_[1]};
    own_.context = result_[2];
  }
  if (!schedule_->failed()) {
    decision_ = own_;
    return;
  }
  FaultTolerance& faults = runtime_.fault_tolerance();
  if (own_.failed < 0) {
    undecidable_ = !faults.LauncherOversees(*comm_);
    const std::array<uint64_t, 3> name = {comm_->context, faults.HashOfMembers(*comm_),
                                          static_cast<uint64_t>(schedule_->tag())};
    own_.agreement = Fingerprint(AsBytes(name));
  }
  decision_ = faults.TakeDecision(own_.agreement);
  const auto failed = static_cast<int32_t>(faults.FailedIn(*comm_).size());
  if (!decision_ && !undecidable_ && std::exchange(own_.failed, failed) != failed)
    runtime_.process_manager().Cast(own_);
}

Agreement::Outcome Agreement::outcome() const {
  if (!decision_) schedule_->ThrowIfFailed();
  const Ballot decision = decision_.value_or(Ballot());
  std::vector<int> failed;
  if (decision.whole == 0) {
    failed = runtime_.fault_tolerance().FailedIn(*comm_);
    failed.resize(decision.failed);
  }
  const bool has_news = std::ssize(failed) > decision.acknowledged;
  return {.flag = static_cast<int>(decision.flags[comm_->inter() ? 1 - OwnSide(*comm_) : 0]),
          .has_news = has_news,
          .failed = std::move(failed),
          .context = decision.context};
}

}  // namespace ingot::mpi
