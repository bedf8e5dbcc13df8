// A collective operation as a list of steps. It is planned once and then run, by a blocking call,
// in the background, or again and again. Steps start in order; a fence waits for all before it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/comm/communicator.h"
#include "core/datatype/buffer.h"
#include "core/datatype/op.h"
#include "core/engine/engine.h"

namespace ingot {

inline constexpr const char* kSizesDisagree =
    "a rank sent more or less than its receiver expected; the ranks' counts or datatypes disagree";

class Schedule final : private Task {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;

  // Plans with `plan(Schedule&)`, runs to the end, and throws if a message was truncated.
  template <class Plan>
  static void Run(Communicator& comm, Plan plan, uint8_t kind = Signature::kInternal) {
    const Borrowed borrowed(comm, kind);
    plan(*borrowed.schedule);
    borrowed.schedule->RunToEnd();
  }

  void Begin(Communicator& comm, uint8_t kind = Signature::kInternal) {
    comm_ = &comm;
    signature_ = {kind};
    exact_ = false;
  }
  // Ranks that name different roots exchange nothing. Across groups they all do name others.
  void SetRoot(int root) { signature_.Mix(comm_->inter() ? 0 : root); }
  // A message that is shorter than its buffer is then an error too.
  void DemandExactSizes() { exact_ = true; }
  Communicator& comm() const { return *comm_; }

  // Peers are ranks of the job. An empty buffer is no message; Signal and Await are one.
  void Send(int peer, const Buffer& buffer, Traffic traffic = kCollective);
  void Receive(int peer, const Buffer& buffer, Traffic traffic = kCollective);
  void Signal(int peer, Traffic traffic = kCollective);
  void Await(int peer, Traffic traffic = kCollective);
  void Fence();
  void Copy(const Buffer& from, const Buffer& to);
  // out = left OP right. If `out` is `left`, `right` may be overwritten.
  void Reduce(const Buffer& left, const Buffer& right, const Buffer& out);

  void SetReduction(const Reduction& reduction) {
    reduction_ = reduction;
    if (!comm_->inter()) signature_.Mix(reinterpret_cast<uintptr_t>(reduction.op));
    exact_ = true;
  }
  bool commutative() const { return reduction_.commutative(); }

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
  void Number();
  void Start();
  bool done() const { return done_; }
  void ThrowIfFailed() const;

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

  // Blocking calls reuse schedules, and so their memory.
  struct Borrowed {
    Borrowed(Communicator& comm, uint8_t kind);
    Borrowed(const Borrowed&) = delete;
    ~Borrowed();

    Schedule* schedule;
  };

  void Post(const Step& step);
  void RunToEnd();
  void Resume() override;
  bool Concerns(int rank) const override;
  void Perform(const Step& step);
  void Compute(const Step& step);

  Communicator* comm_ = nullptr;
  Reduction reduction_;
  std::vector<Step> steps_;
  std::vector<Scratch> temporaries_;
  std::vector<Ref<const Object>> kept_;
  size_t since_fence_ = 0;

  std::vector<Request> requests_;  // Enough for the messages between any two fences.
  size_t in_use_ = 0;
  size_t next_ = 0;
  int tag_ = 0;
  bool done_ = true;
  Signature signature_;
  bool exact_ = false;
  bool truncated_ = false;
  // After one, this rank sends it in place of data, so that no other ends with a wrong result.
  Failure failure_ = Failure::kNone;
};

}  // namespace ingot
