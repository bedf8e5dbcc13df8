// Partitioned communication. The sender says once how it is partitioned; after that each of its
// partitions is a message, which leaves as soon as it is ready.
#pragma once

#include <vector>

#include "core/comm/communicator.h"
#include "core/engine/engine.h"

namespace ingot {

class PartitionedTransfer final : private Task {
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
    uint64_t context;
    int64_t partitions;
    int64_t bytes;  // Of each.
  };

  static Activity Announce(Engine& engine, int rank, Envelope envelope, Terms terms);
  void Resume() override;
  void CheckPartition(int partition, bool sending) const;
  void PostReceives();
  bool Landed(size_t message);

  Communicator& comm_;
  Buffer buffer_;
  Ref<const Datatype> type_;
  int partitions_;
  int peer_;
  bool sending_;
  bool active_ = false;
  bool agreed_;
  Terms terms_{};
  Request introduction_{};
  std::vector<Request> messages_;
  // A sender's have been sent; a receiver's are in the program's buffer.
  std::vector<bool> handled_;
  size_t finished_ = 0;
  std::optional<Scratch> packed_;  // Where the sender's partitions split the receiver's items.
};

}  // namespace ingot
