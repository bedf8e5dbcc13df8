// Moves the simulated fabric's data.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <utility>
#include <vector>

#include "tests/verbs/simulation/device.h"

namespace ingot::verbs::simulated {
namespace {

constexpr uint32_t kRoutingHeader = 40;
constexpr uint32_t kPacketNumbers = 1 << 24;

std::set<uint32_t> sending;

void Rule(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the fabric's rule is broken: %s\n", rule);
  std::abort();
}

char* Reach(const ibv_pd* domain, const ibv_sge& span, unsigned access) {
  auto* start = reinterpret_cast<char*>(span.addr);
  if (span.length == 0) return start;
  const auto found = regions.find(span.lkey);
  Rule(found != regions.end() && found->second->pd == domain, "a key is of a live region");
  const Region& region = *found->second;
  Rule(start >= region.addr &&
           start + span.length <= static_cast<char*>(region.addr) + region.length,
       "an access lies within its region");
  Rule((region.access & access) == access, "a region allows the access");
  return start;
}

void Report(ibv_cq* queue, const ibv_wc& completion) {
  std::deque<ibv_wc>& entries = static_cast<Completions*>(queue)->entries;
  Rule(std::ssize(entries) < queue->cqe, "a completion queue never overflows");
  entries.push_back(completion);
}

void Retire(QueuePair& pair, ibv_wc_status status) {
  const ibv_send_wr& asked = pair.requests.front().asked;
  ++pair.unreported;
  if (status != IBV_WC_SUCCESS || pair.signals_all || (asked.send_flags & IBV_SEND_SIGNALED) != 0) {
    pair.unreported = 0;
    Report(pair.send_cq, {.wr_id = asked.wr_id, .status = status, .qp_num = pair.qp_num});
  }
  pair.requests.pop_front();
}

// Returns false if the target has no receive for it.
bool Deliver(const QueuePair& from, const Request& request, QueuePair& to) {
  const ibv_wr_opcode opcode = request.asked.opcode;
  const uint32_t bytes = request.local.length;
  const bool writes = opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  const ibv_sge remote{request.asked.wr.rdma.remote_addr, bytes, request.asked.wr.rdma.rkey};
  if (opcode == IBV_WR_RDMA_READ) {
    std::copy_n(Reach(to.pd, remote, IBV_ACCESS_REMOTE_READ), bytes,
                Reach(from.pd, request.local, IBV_ACCESS_LOCAL_WRITE));
    return true;
  }
  std::deque<Receive>& receives =
      to.srq != nullptr ? static_cast<SharedReceives*>(to.srq)->posted : to.receives;
  if (opcode != IBV_WR_RDMA_WRITE && receives.empty()) return false;
  const char* source = (request.asked.send_flags & IBV_SEND_INLINE) != 0
                           ? request.inlined.data()
                           : Reach(from.pd, request.local, 0);
  if (writes) std::copy_n(source, bytes, Reach(to.pd, remote, IBV_ACCESS_REMOTE_WRITE));
  Of(from.context).usage->writes += writes && bytes != 0 ? 1 : 0;
  if (opcode == IBV_WR_RDMA_WRITE) return true;

  const Receive receive = receives.front();
  receives.pop_front();
  const uint32_t header = to.qp_type == IBV_QPT_UD ? kRoutingHeader : 0;
  if (!writes) {
    Rule(header + bytes <= receive.target.length, "a send fits its receive");
    std::copy_n(source, bytes, Reach(to.pd, receive.target, IBV_ACCESS_LOCAL_WRITE) + header);
  }
  Report(to.recv_cq, {.wr_id = receive.id,
                      .opcode = writes ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                      .byte_len = header + bytes,
                      .imm_data = request.asked.imm_data,
                      .qp_num = to.qp_num,
                      .wc_flags = opcode == IBV_WR_SEND ? 0U : unsigned{IBV_WC_WITH_IMM}});
  return true;
}

// Returns false if the request must be tried again.
bool CarryOutFirst(QueuePair& pair) {
  const Request& request = pair.requests.front();
  const bool datagram = pair.qp_type == IBV_QPT_UD;
  const auto found = queue_pairs.find(datagram ? request.asked.wr.ud.remote_qpn : pair.destination);
  QueuePair* to = found != queue_pairs.end() ? found->second : nullptr;
  if (datagram) {
    Rule(request.asked.wr.ud.ah->context == pair.context, "an address handle outlives its sends");
    if (to != nullptr && to->qp_type == IBV_QPT_UD) Deliver(pair, request, *to);
  } else if (to == nullptr || (to->state != IBV_QPS_RTR && to->state != IBV_QPS_RTS) ||
             to->qp_type != IBV_QPT_RC || to->expected_packet != pair.next_packet) {
    Retire(pair, IBV_WC_RETRY_EXC_ERR);
    Flush(pair);
    return false;
  } else {
    Rule(to->destination == pair.qp_num, "no packet fits another connection");
    if (!Deliver(pair, request, *to)) return false;
    to->expected_packet = pair.next_packet = (pair.next_packet + 1) % kPacketNumbers;
    ++pair.carried;
  }
  Retire(pair, IBV_WC_SUCCESS);
  return true;
}

int PostSend(ibv_qp* handle, ibv_send_wr* first, ibv_send_wr**) {
  auto& pair = *static_cast<QueuePair*>(handle);
  Rule(pair.state == IBV_QPS_RTS || pair.state == IBV_QPS_ERR, "a sender is connected");
  for (const ibv_send_wr* each = first; each != nullptr; each = each->next) {
    Rule(pair.requests.size() + pair.unreported < pair.depths.max_send_wr,
         "a send queue never overflows");
    Request request{*each, each->num_sge != 0 ? *each->sg_list : ibv_sge{}};
    if ((each->send_flags & IBV_SEND_INLINE) != 0) {
      Rule(request.local.length <= pair.depths.max_inline_data, "inline data fits");
      request.inlined.assign(reinterpret_cast<char*>(request.local.addr), request.local.length);
    }
    pair.requests.push_back(std::move(request));
  }
  sending.insert(pair.qp_num);
  if (pair.state == IBV_QPS_ERR) Flush(pair);
  return 0;
}

int Append(std::deque<Receive>& posted, size_t depth, const ibv_recv_wr* first) {
  for (; first != nullptr; first = first->next) posted.push_back({first->wr_id, *first->sg_list});
  Rule(posted.size() <= depth, "a receive queue never overflows");
  return 0;
}

}  // namespace

void SetOperations(ibv_context& context) {
  context.ops.post_send = PostSend;
  context.ops.post_recv = [](ibv_qp* handle, ibv_recv_wr* first, ibv_recv_wr**) {
    auto& pair = *static_cast<QueuePair*>(handle);
    return Append(pair.receives, pair.depths.max_recv_wr, first);
  };
  context.ops.post_srq_recv = [](ibv_srq* handle, ibv_recv_wr* first, ibv_recv_wr**) {
    auto& shared = *static_cast<SharedReceives*>(handle);
    return Append(shared.posted, shared.depth, first);
  };
  context.ops.poll_cq = [](ibv_cq* queue, int most, ibv_wc* taken) {
    std::deque<ibv_wc>& entries = static_cast<Completions*>(queue)->entries;
    int count = 0;
    for (; count < most && !entries.empty(); entries.pop_front()) taken[count++] = entries.front();
    return count;
  };
  context.ops.req_notify_cq = [](ibv_cq*, int) { return 0; };
}

void Flush(QueuePair& pair) {
  pair.state = IBV_QPS_ERR;
  while (!pair.requests.empty()) Retire(pair, IBV_WC_WR_FLUSH_ERR);
  for (const Receive& each : std::exchange(pair.receives, {}))
    Report(pair.recv_cq, {.wr_id = each.id, .status = IBV_WC_WR_FLUSH_ERR, .qp_num = pair.qp_num});
}

void Step(std::mt19937* random) {
  std::erase_if(sending, [&](uint32_t number) {
    const auto found = queue_pairs.find(number);
    if (found == queue_pairs.end()) return true;
    QueuePair& pair = *found->second;
    while (!pair.requests.empty() && (random == nullptr || (*random)() % 4 != 0) &&
           CarryOutFirst(pair)) {
    }
    return pair.requests.empty();
  });
}

bool BreakConnection(std::mt19937& random, uint32_t carried) {
  std::vector<QueuePair*> working;
  for (const auto& [number, pair] : queue_pairs) {
    if (pair->state == IBV_QPS_RTS && pair->carried >= carried) working.push_back(pair);
  }
  if (!working.empty()) Flush(*working[random() % working.size()]);
  return !working.empty();
}

}  // namespace ingot::verbs::simulated
