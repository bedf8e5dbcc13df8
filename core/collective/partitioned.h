// Partitioned communication. The sender says once how it is partitioned; after that each of its
// partitions is a message, which leaves as soon as it is ready.
#pragma once

#include <vector>

#include "core/comm/communicator.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class PartitionedTransfer {
 public:
  // `buffer` has all the partitions. `peer` is a rank of `comm`, or MPI_PROC_NULL.
  PartitionedTransfer(Communicator& comm, const Buffer& buffer, int partitions, int peer, int tag,
                      bool sending);
  PartitionedTransfer(const PartitionedTransfer&) = delete;
  ~PartitionedTransfer();

  void Start();
  bool done();
  // Returns the bytes that a receive got, and throws if anything failed.
  int64_t Finish() const;

  void Ready(int partition);
  bool Arrived(int partition);

 private:
  struct Terms {
    ContextId context;
    int64_t partitions;
    int64_t bytes;  // Of each.
  };

  // Receives the sender's terms. Transfers match in the order in which they were made, so it goes
  // on waiting for them if its transfer is freed first. It frees itself.
  struct Introduction final : Task {
    void Resume() override;

    PartitionedTransfer* transfer;
    Terms terms;
    Request receive;
  };

  void CheckPartition(int partition, bool sending) const;
  void Send(int partition);
  void PostReceives();
  bool Landed(size_t message);

  Communicator& comm_;
  Buffer buffer_;
  Ref<const Datatype> type_;
  int partitions_;
  int peer_;
  bool sending_;
  bool active_ = false;
  Terms terms_{};
  Introduction* introduction_ = nullptr;  // Until the terms are known.
  Failure failure_ = Failure::kNone;
  std::vector<Request> messages_;
  // A sender's have been sent; a receiver's are in the program's buffer.
  std::vector<bool> handled_;
  size_t finished_ = 0;
  std::optional<Scratch> packed_;  // Where the sender's partitions split the receiver's items.
};

}  // namespace ingot
