// The origin's side towards one target whose memory it cannot map. Contiguous puts and gets go by
// the transport's own reads and writes, if they are large or the target is passive; everything else
// is an active message to the target.
#pragma once

#include <list>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "core/pt2pt/worker.h"
#include "core/window/operation.h"

namespace ingot::rma {

// For a request: when the origin's buffers may be used again.
struct LocalCompletion {
  bool done = true;
  Failure failure = Failure::kNone;
};

class Origin {
 public:
  // `base` is the window's address in the target's process, or 0 if it has none in host memory.
  Origin(Communicator& comm, int rank, uint64_t base, bool may_register)
      : comm_(comm), rank_(rank), base_(base), may_register_(may_register) {}
  Origin(const Origin&) = delete;

  // `outcome` may be null.
  void Start(Operation operation, const std::shared_ptr<LocalCompletion>& outcome, bool passive);
  // Sends a lock, an unlock or a flush, once what has been started is out of this rank's hands.
  // A flush that has nothing to confirm is left out.
  void Ask(Opcode opcode);
  // Waits until all that has been started or asked for is done, as far as this rank can tell.
  void Await();
  // Waits until the program may use its buffers again.
  void AwaitBuffers() { AwaitUpTo(last_with_buffers_); }
  // The first since the last call.
  Failure TakeFailure() { return std::exchange(failure_, Failure::kNone); }

 private:
  struct PendingOp final : Task {
    PendingOp() {}  // NOLINT(modernize-use-equals-default): a default one would zero it all.
    void Resume() override { origin->Advance(*this); }

    Origin* origin;
    std::list<PendingOp>::iterator place;
    uint64_t number;
    Operation operation;
    Ref<const Datatype> types[3];
    std::shared_ptr<LocalCompletion> outcome;
    bool direct = false;
    absl::InlinedVector<std::byte, 64> header;
    absl::InlinedVector<std::byte, 16> copy;  // Of a small put's data.
    std::vector<int64_t> description;
    Request messages[3];
    Request reply;
    union {
      Ack ack;
      Region region{};
    };
  };

  PendingOp& Open(const Operation& operation);
  ActiveMessage HeaderFor(const Operation& operation, int tag) const;
  bool TrySendNow(const Operation& operation);
  void AskForRegion();
  void MoveDirectly(PendingOp& pending);
  void Dispatch(PendingOp& pending);
  void Advance(PendingOp& pending);
  void AwaitUpTo(uint64_t number);

  Communicator& comm_;
  int rank_;
  uint64_t base_;
  bool may_register_;
  std::optional<Region> region_;
  bool unconfirmed_ = false;  // An active message with no reply has gone since the last flush.
  uint64_t opened_ = 0;
  uint64_t last_direct_ = 0;
  uint64_t last_with_buffers_ = 0;
  Failure failure_ = Failure::kNone;
  std::list<PendingOp> pending_;
};

}  // namespace ingot::rma
