// A collective operation as a list of steps. It is planned once and then run, by a blocking call,
// in the background, or again and again. Steps start in order; a fence waits for all before it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/collective/call.h"

namespace ingot {

class Schedule final : private Task, public CollectiveCall {
 public:
  using Data = Buffer;

  Schedule() = default;
  Schedule(const Schedule&) = delete;

  // Calls reuse schedules, and so their memory.
  struct Recycle {
    void operator()(Schedule* schedule) const;
  };
  using Borrowed = std::unique_ptr<Schedule, Recycle>;
  static Borrowed Borrow(const CollectiveCall& call);

  // Plans with `plan(Schedule&)`, runs to the end, and throws if that failed.
  template <class Plan>
  static void Run(const CollectiveCall& call, Plan plan) {
    ThrowIf(call.Loss());
    const Borrowed schedule = Borrow(call);
    schedule->blocking_ = true;
    plan(*schedule);
    schedule->RunSoFar();
    schedule->ThrowIfFailed();
  }
  template <class Plan>
  static void Run(Communicator& comm, Plan plan) {
    Run(CollectiveCall(comm), plan);
  }

  void Begin(const CollectiveCall& call) { static_cast<CollectiveCall&>(*this) = call; }

  // Peers are ranks of the local group, or with kBetweenGroups of the remote one. An empty buffer
  // is no message; Signal and Await are one.
  void Send(int peer, const Buffer& buffer, Traffic traffic = kCollective);
  void Receive(int peer, const Buffer& buffer, Traffic traffic = kCollective);
  void Signal(int peer, Traffic traffic = kCollective);
  void Await(int peer, Traffic traffic = kCollective);
  void Fence();
  void Copy(const Buffer& from, const Buffer& to);
  // out = left OP right. If `out` is `left`, `right` may be overwritten.
  void Reduce(const Buffer& left, const Buffer& right, const Buffer& out);

  // These live as long as the plan.
  Buffer Temporary(int64_t count, const Datatype& type, const Buffer& like = {});
  Buffer TemporaryLike(const Buffer& buffer) {
    return Temporary(buffer.count, *buffer.type, buffer);
  }
  Buffer TemporaryBytes(int64_t bytes, const Buffer& like = {}) {
    return Temporary(bytes, Predefined(MPI_BYTE), like);
  }
  void Keep(const Object& object) { kept_.emplace_back(&object); }
  // For a plan that outlives its call, in which the program may free its types and operation.
  void KeepArguments();

  // Takes the communicator's next tag, once: ranks may start persistent operations in any order.
  void Number(bool persistent = false);
  void Start();
  bool done() const { return done_; }
  void ThrowIfFailed() const { ThrowIf(failure_); }

  // The plan of a blocking call may go in parts, of which each depends on what the last has found.
  // It must have checked all its arguments before it runs the first.
  bool blocking() const { return blocking_; }
  void RunSoFar();
  int tag() const { return tag_; }
  bool failed() const { return failure_ != Failure::kNone; }
  void Fail(Failure failure) {
    if (!failed()) failure_ = failure;
  }

  // Fails the call if a block has another size than it may.
  void CheckSize(uint64_t sent, int64_t expected);

 private:
  struct Step {
    enum Action : uint8_t { kSend, kReceive, kFence, kCopy, kReduce };

    Action action;
    Traffic traffic;
    int peer;
    Buffer target;  // What is sent, received or written.
    Buffer left;
    Buffer right;
  };

  void Post(const Step& step);
  void Resume() override;
  void Perform(const Step& step);
  void Compute(const Step& step);

  std::vector<Step> steps_;
  std::vector<Scratch> temporaries_;
  std::vector<Ref<const Object>> kept_;
  size_t since_fence_ = 0;

  std::vector<Request> requests_;  // Enough for the messages between any two fences.
  size_t in_use_ = 0;
  size_t next_ = 0;
  int tag_ = 0;
  bool done_ = true;
  bool blocking_ = false;
  bool numbered_ = false;
  bool spins_ = false;  // It is running within its own call, which has nothing else to do.
  // After one, this rank sends it in place of data, so that no other ends with a wrong result.
  Failure failure_ = Failure::kNone;

  size_t small_used_ = 0;
  alignas(std::max_align_t) std::byte small_[2048];  // Small temporaries need no allocation.
};

}  // namespace ingot
