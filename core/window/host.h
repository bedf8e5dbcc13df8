// The target's side of a window: carries out the orders of ranks that cannot reach its memory.
#pragma once

#include <deque>
#include <map>

#include "absl/container/node_hash_map.h"
#include "core/engine/engine.h"
#include "core/window/operation.h"

namespace ingot::rma {

class Host {
 public:
  // A dynamic window has no `base`; its offsets are addresses.
  Host(Communicator& comm, Locks& locks, std::byte* base, int64_t bytes, bool dynamic);
  Host(const Host&) = delete;

  // For when no rank will send another order.
  void Close();

  // Turns the offset of a target into its address. Throws unless it lies in the window.
  Buffer Locate(const Buffer& target) const;

  std::map<uintptr_t, int64_t> attached;  // The size at each address.

 private:
  struct Guest {
    std::deque<std::vector<std::byte>> orders;
    bool served = false;
    Failure failure = Failure::kNone;
    Exposure exposure;
  };

  Activity Listen();
  Activity Serve(int rank);
  bool TryAtOnce(Guest& guest, Bytes message);
  Operation Interpret(const Order& order, std::span<const int64_t> description,
                      Ref<Datatype>& type) const;
  Envelope From(int rank, Traffic traffic, int tag) const {
    return {comm_.context | traffic, rank, tag};
  }
  void Reply(int rank, const Order& order, const Buffer& buffer, Request& reply) const;

  Communicator& comm_;
  Locks& locks_;
  std::byte* base_;
  int64_t bytes_;
  bool dynamic_;
  Request listening_{};
  bool closing_ = false;
  int activities_ = 0;
  absl::node_hash_map<int, Guest> guests_;
};

}  // namespace ingot::rma
