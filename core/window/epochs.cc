// The three ways of synchronising a window.
#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/collective/values.h"
#include "core/window/lock_wait.h"
#include "core/window/window.h"

namespace ingot {
namespace {

bool AllDone(const std::vector<Request>& requests) {
  return std::ranges::all_of(requests, &Request::done);
}

constexpr const char* kLockWords = "the lock on the window of";

Activity AwaitLock(rma::LockWait& wait, bool& over) {
  while (!wait.IsOver()) co_await wait.NextChance();
  over = true;
}

}  // namespace

// It asks all before it waits for any.
void Window::Synchronise(std::span<Remote* const> targets, bool remotely, bool unlocking) {
  using enum Remote::Hold;
  const auto releases = [&](const Remote* target) {
    return unlocking && (target->hold == kShared || target->hold == kExclusive);
  };
  for (Remote* target : targets) {
    if (!target->origin || !remotely) continue;
    const rma::Opcode unlock =
        target->hold == kShared ? rma::Opcode::kUnlockShared : rma::Opcode::kUnlockExclusive;
    target->origin->Ask(releases(target) && target->locks == nullptr ? unlock
                                                                     : rma::Opcode::kFlush);
  }
  Failure failure = Failure::kNone;
  for (Remote* target : targets) {
    if (target->origin) remotely ? target->origin->Await() : target->origin->AwaitBuffers();
    if (target->origin && failure == Failure::kNone) failure = target->origin->TakeFailure();
    if (releases(target) && target->locks != nullptr)
      target->locks->Release(target->hold == kExclusive);
    if (unlocking) target->hold = kNone;
  }
  if (remotely) Sync();
  ThrowIf(failure);
}

void Window::Fence(int assertion) {
  Require(locks_held_ == 0 && !all_locked_ && !started_ && !exposed_, MPI_ERR_RMA_SYNC,
          "another kind of epoch is open");
  Failure failure = Failure::kNone;
  if (!all_mapped_) Attempt(failure, [&] { Synchronise(KnownRemotes(), true, false); });
  collective::Barrier(*comm);
  fenced_ = (assertion & MPI_MODE_NOSUCCEED) == 0;
  ThrowIf(failure);
}

std::vector<int> Window::RanksOf(const Group& group) const {
  std::vector<int> ranks = group.JobRanks();
  for (int& rank : ranks) {
    rank = comm->group->Find(rank);
    Require(rank != MPI_UNDEFINED, MPI_ERR_GROUP, "group has a member that the window lacks");
  }
  return ranks;
}

std::vector<Request> Window::Expect(std::span<const int> ranks, rma::Signal signal) {
  std::vector<Request> receives(ranks.size());
  for (size_t i = 0; i < ranks.size(); ++i) {
    receives[i] = {Buffer::OfBytes(nullptr, 0), {comm->context | rma::kSignals, ranks[i], signal}};
    receives[i].from = comm->group->JobRank(ranks[i]);
    comm->worker.Receive(&receives[i]);
  }
  return receives;
}

void Window::Post(const Group& origins) {
  Require(!exposed_, MPI_ERR_RMA_SYNC, "the window is posted already; call MPI_Win_wait first");
  const std::vector<int> ranks = RanksOf(origins);
  fenced_ = false;
  exposed_ = Expect(ranks, rma::kCompleted);
  // It must not wait for the origins, and with no credit left these sends would.
  for (const int rank : ranks)
    comm->worker.SendDetached(comm->group->JobRank(rank),
                              {comm->context | rma::kSignals, comm->rank, rma::kPosted}, {});
}

void Window::Start(const Group& targets) {
  Require(!started_ && locks_held_ == 0 && !all_locked_, MPI_ERR_RMA_SYNC,
          "an access epoch is open already");
  started_ = RanksOf(targets);
  fenced_ = false;
  const std::vector<Request> posts = Expect(*started_, rma::kPosted);
  comm->worker.WaitUntil([&] { return AllDone(posts); });
  for (const Request& post : posts) post.ThrowIfFailed();

  for (const int rank : *started_) RemoteOf(rank).started = true;
}

void Window::Complete() {
  Require(started_.has_value(), MPI_ERR_RMA_SYNC, "MPI_Win_start was not called");
  const std::vector<int> ranks = *std::exchange(started_, std::nullopt);
  std::vector<Remote*> targets;
  for (const int rank : ranks) targets.emplace_back(&RemoteOf(rank))->started = false;
  Failure failure = Failure::kNone;
  Attempt(failure, [&] { Synchronise(targets, true, false); });
  std::list<Request> sends;
  const Request signal{Buffer::OfBytes(nullptr, 0),
                       {comm->context | rma::kSignals, comm->rank, rma::kCompleted}};
  for (const int rank : ranks) {
    if (!comm->worker.TrySend(comm->group->JobRank(rank), signal.envelope, signal.buffer))
      comm->worker.Send(comm->group->JobRank(rank), &sends.emplace_back(signal));
  }
  comm->worker.WaitUntil([&] { return std::ranges::all_of(sends, &Request::done); });
  ThrowIf(failure);
}

bool Window::EndExposure(bool wait) {
  Require(exposed_.has_value(), MPI_ERR_RMA_SYNC, "MPI_Win_post was not called");
  const auto over = [&] { return !exposed_ || AllDone(*exposed_); };
  wait ? comm->worker.WaitUntil(over) : comm->worker.Poll();
  if (!over()) return false;
  if (!exposed_) return true;  // Another thread has ended it meanwhile.
  const std::vector<Request> completions = *std::exchange(exposed_, std::nullopt);
  for (const Request& completion : completions) completion.ThrowIfFailed();
  return true;
}

void Window::Acquire(Remote& target, bool exclusive) {
  using enum Remote::Hold;
  Worker& worker = comm->worker;
  if (std::exchange(target.hold, kAsked) == kAsked)
    return worker.WaitUntil([&] { return target.hold != kAsked; });  // Another thread has.
  // While this waits, kAsked keeps other threads from asking too.
  absl::Cleanup give_up = [&] { target.hold = kNone; };
  const auto owner = [&] { return comm->group->JobRank(target.rank); };
  if (target.locks == nullptr) {
    const Waiter::Reason reason(worker.waiter(), kLockWords, owner, false);
    target.origin->Ask(exclusive ? rma::Opcode::kLockExclusive : rma::Opcode::kLockShared);
    target.origin->Await();
    ThrowIf(target.origin->TakeFailure());
  } else if (rma::LockWait wait(*comm, *target.locks, exclusive); !wait.IsOver()) {
    const Waiter::Reason reason(worker.waiter(), kLockWords, owner, false);
    bool over = false;
    worker.Spawn(AwaitLock(wait, over));
    worker.WaitUntil([&] { return over; });
    ThrowIf(wait.failure);
  } else {
    ThrowIf(wait.failure);
  }
  std::move(give_up).Cancel();
  target.hold = exclusive ? kExclusive : kShared;
}

void Window::Lock(int rank, bool exclusive, int assertion) {
  Remote& target = RemoteOf(rank);
  Require(target.hold == Remote::Hold::kNone && !all_locked_ && !started_, MPI_ERR_RMA_SYNC,
          "an access epoch is open on rank ", rank, " already");
  fenced_ = false;
  ++locks_held_;
  (assertion & MPI_MODE_NOCHECK) != 0 ? void(target.hold = Remote::Hold::kUnchecked)
                                      : Acquire(target, exclusive);
}

void Window::Unlock(int rank) {
  Remote* target = &RemoteOf(rank);
  Require(target->hold != Remote::Hold::kNone && !all_locked_, MPI_ERR_RMA_SYNC, "rank ", rank,
          " was not locked with MPI_Win_lock");
  --locks_held_;
  Synchronise({&target, 1}, true, true);
}

void Window::LockAll(int assertion) {
  Require(locks_held_ == 0 && !all_locked_ && !started_, MPI_ERR_RMA_SYNC,
          "an access epoch is open already");
  fenced_ = false;
  all_locked_ = assertion;
  // The program may load from and store to its neighbours' memory with no further call.
  for (int i = 0; i < neighbours_->size() && (assertion & MPI_MODE_NOCHECK) == 0; ++i)
    Acquire(RemoteOf(comm->group->Find(neighbours_->JobRank(i))), false);
}

void Window::UnlockAll() {
  Require(std::exchange(all_locked_, std::nullopt).has_value(), MPI_ERR_RMA_SYNC,
          "MPI_Win_lock_all was not called");
  Synchronise(KnownRemotes(), true, true);
}

void Window::FlushRemotes(std::optional<int> rank, bool remotely) {
  Remote* target = rank ? &RemoteOf(*rank) : nullptr;
  rank ? Synchronise({&target, 1}, remotely, false) : Synchronise(KnownRemotes(), remotely, false);
  if (!remotely) comm->worker.Poll();
}

}  // namespace ingot
