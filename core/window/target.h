// The target's side of a window: carries out the active messages of ranks that cannot reach its
// memory.
#pragma once

#include <deque>
#include <map>

#include "absl/container/node_hash_map.h"
#include "core/pt2pt/worker.h"
#include "core/window/operation.h"

namespace ingot::rma {

class Target {
 public:
  // A dynamic window has no `base`; its offsets are addresses.
  Target(Communicator& comm, Locks& locks, std::byte* base, int64_t bytes, bool dynamic);
  Target(const Target&) = delete;

  // Starts to take active messages.
  void Open();
  // For when no rank will send another active message.
  void Close();

  // Turns the offset of a target into its address. Throws unless it lies in the window.
  Buffer Locate(const Buffer& target) const;

  std::map<uintptr_t, int64_t> attached;  // The size at each address.

 private:
  struct OriginState {
    std::deque<std::vector<std::byte>> queue;
    bool served = false;
    Failure failure = Failure::kNone;
    MemoryHandle memory;
  };

  Activity Listen();
  Activity Serve(int rank);
  bool TryAtOnce(int rank, OriginState& origin, Bytes message);
  Operation Interpret(const ActiveMessage& header, std::span<const int64_t> description,
                      Ref<Datatype>& type) const;
  Envelope From(int rank, Traffic traffic, int tag) const {
    return {comm_.context | traffic, rank, tag};
  }
  void Reply(int rank, const ActiveMessage& header, const Buffer& buffer, Request& reply) const;

  Communicator& comm_;
  Locks& locks_;
  std::byte* base_;
  int64_t bytes_;
  bool dynamic_;
  Request listening_{};
  bool closing_ = false;
  int activities_ = 0;
  absl::node_hash_map<int, OriginState> origins_;
};

}  // namespace ingot::rma
