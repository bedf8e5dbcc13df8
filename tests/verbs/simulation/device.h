// The objects of the simulated fabric. Each starts with what libibverbs would hand out.
#pragma once

#include <infiniband/verbs.h>

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "tests/verbs/simulation/fabric.h"

namespace ingot::verbs::simulated {

struct Context : ibv_context {
  Hardware hardware;
  int rank;
  int rail;
  Usage* usage;
};

struct Region : ibv_mr {
  unsigned access;
};

struct Completions : ibv_cq {
  std::deque<ibv_wc> entries;
};

struct Receive {
  uint64_t id;
  ibv_sge target;
};

struct SharedReceives : ibv_srq {
  uint32_t depth;
  std::deque<Receive> posted;
};

struct Request {
  ibv_send_wr asked;
  ibv_sge local;
  std::string inlined;
};

struct QueuePair : ibv_qp {
  ibv_qp_cap depths;
  bool signals_all;
  uint32_t destination;
  uint32_t next_packet;
  uint32_t expected_packet;
  uint32_t carried;
  uint32_t unreported;  // Carried out with no completion, and so still taking room.
  std::deque<Request> requests;
  std::deque<Receive> receives;
};

inline std::map<uint32_t, QueuePair*> queue_pairs;
inline std::unordered_map<uint32_t, Region*> regions;

inline Context& Of(ibv_context* context) { return *static_cast<Context*>(context); }

// Fills in the operations that libibverbs calls inline.
void SetOperations(ibv_context& context);
// Puts it in the error state, and completes all that it had.
void Flush(QueuePair& pair);

}  // namespace ingot::verbs::simulated
