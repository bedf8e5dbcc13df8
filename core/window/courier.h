// The origin's side towards one target whose memory it cannot map. Large contiguous puts and gets
// go by the transport's own reads and writes; everything else is an order to the target's Host.
#pragma once

#include <list>
#include <memory>

#include "core/engine/engine.h"
#include "core/window/operation.h"

namespace ingot::rma {

// For a request: when the origin's buffers may be used again.
struct Outcome {
  bool done = true;
  Failure failure = Failure::kNone;
};

class Courier {
 public:
  Courier(Communicator& comm, int rank, bool may_expose)
      : comm_(comm), rank_(rank), may_expose_(may_expose) {}
  Courier(const Courier&) = delete;

  // `outcome` may be null.
  void Start(const Operation& operation, const std::shared_ptr<Outcome>& outcome);
  // Sends a lock, an unlock or a flush, once what has been started is out of this rank's hands.
  // A flush that has nothing to confirm is left out.
  void Ask(Verb verb);
  // Waits until all that has been started or asked for is done, as far as this rank can tell.
  void Await();
  // The first since the last call.
  Failure TakeFailure() { return std::exchange(failure_, Failure::kNone); }

 private:
  struct Errand final : Task {
    void Resume() override { courier->Advance(*this); }

    Courier* courier;
    std::list<Errand>::iterator place;
    uint64_t number;
    Operation operation;
    Ref<const Datatype> types[3];
    std::shared_ptr<Outcome> outcome;
    bool direct = false;
    std::vector<std::byte> order;
    std::vector<int64_t> description;
    Request messages[3] = {};
    Request reply{};
    union {
      Receipt receipt;
      Region region{};
    };
  };

  Errand& Open(const Operation& operation);
  Order OrderFor(const Operation& operation, int tag) const;
  bool TrySendNow(const Operation& operation);
  bool TryDirect(Errand& errand);
  void Dispatch(Errand& errand);
  void Advance(Errand& errand);
  void AwaitUpTo(uint64_t number);

  Communicator& comm_;
  int rank_;
  bool may_expose_;
  std::optional<Region> region_;
  bool unconfirmed_ = false;  // An order with no reply has gone since the last flush.
  uint64_t opened_ = 0;
  uint64_t last_direct_ = 0;
  Failure failure_ = Failure::kNone;
  std::list<Errand> errands_;
};

}  // namespace ingot::rma
