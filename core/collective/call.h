// What is known of one collective call before an algorithm is chosen for it.
#pragma once

#include <climits>

#include "core/comm/communicator.h"
#include "core/datatype/op.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class CollectiveCall {
 public:
  CollectiveCall() = default;
  explicit CollectiveCall(Communicator& comm, uint8_t kind = Signature::kInternal)
      : comm_(&comm), signature_{kind} {}

  Communicator& comm() const { return *comm_; }
  // Ranks that name different roots exchange nothing. Across groups they all do name others.
  void SetRoot(int root) { signature_.Mix(comm_->inter() ? 0 : root); }
  void SetReduction(const Reduction& reduction) {
    reduction_ = reduction;
    if (!comm_->inter()) signature_.Mix(reinterpret_cast<uintptr_t>(reduction.op));
    exact_ = true;
  }
  const Reduction& reduction() const { return reduction_; }
  Signature signature() const { return signature_; }
  // A message that is shorter than its buffer is then an error too.
  void DemandExactSizes(bool exact = true) { exact_ = exact; }

  // The tag of the communicator's next collective. Persistent ones have tags of their own, below
  // any wildcard, as they may outlive any number of others.
  static int NextTag(Communicator& comm, bool persistent = false) {
    return persistent ? INT_MIN + static_cast<int>(comm.persistent_collectives++ & (INT_MAX / 2))
                      : static_cast<int>(comm.collectives++ & INT_MAX);
  }
  // Why it cannot finish, if a rank of the communicator is lost or has revoked it.
  Failure Loss() const { return comm_->worker.LossForCollectives(comm_->context); }
  static Failure SizesDisagree() {
    return Remember({MPI_ERR_TRUNCATE,
                     "a rank sent more or less than its receiver expected; the ranks' counts or "
                     "datatypes disagree"});
  }

 protected:
  Communicator* comm_ = nullptr;
  Signature signature_;
  bool exact_ = false;
  Reduction reduction_;
};

}  // namespace ingot
