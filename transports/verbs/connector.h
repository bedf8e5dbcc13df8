// The two ways of establishing a connection. Both are driven from the transport's Progress, and
// never block.
#pragma once

#include <array>
#include <list>
#include <vector>

#include "absl/status/status.h"
#include "transports/verbs/connection.h"
#include "transports/verbs/probe.h"

namespace ingot::verbs {

// The transport, as a connector sees it.
class ConnectionOwner {
 public:
  virtual const Job& job() const = 0;
  // The connection that an invitation is for. Null unless it is from this job, and came by that
  // rail.
  virtual Connection* ConnectionFor(const Invitation& invitation, const Rail& rail) = 0;
  // It is not yet established; the owner calls Dial again whenever its `next_try` has passed.
  virtual void Watch(Connection& connection) = 0;
  virtual void Ready(Connection& connection) = 0;
  virtual void Fail(Connection& connection, absl::Status cause) = 0;

 protected:
  ~ConnectionOwner() = default;
};

// Through librdmacm, where both ports have IP addresses. The lower rank wins a tie. The dialler
// sends first, as iWARP demands, and that message is what makes the other end ready.
class CmConnector {
 public:
  CmConnector(ConnectionOwner& owner, const Ports& ports) : owner_(owner), ports_(ports) {}

  void Dial(Connection& connection);
  void HandleEvents();

 private:
  struct Event;

  void Accept(const Event& event);
  void Advance(Connection& connection, const Event& event);
  void Retry(Connection& connection, const Event& event);
  absl::Status Propose(Connection& connection, int (*propose)(rdma_cm_id*, rdma_conn_param*));

  ConnectionOwner& owner_;
  const Ports& ports_;
};

// By LID or GID and queue-pair number, which the two ends trade in datagrams. Each repeats its
// invitation until it knows that the other can receive. Both do the same, so there is no tie.
class DirectConnector {
 public:
  DirectConnector(ConnectionOwner& owner, Rail& rail) : owner_(owner), rail_(rail) {}

  // Creates the rail's datagram queue pair, and enters it in the rail's address.
  absl::Status Open();
  void Dial(Connection& connection);
  bool HandleDatagrams();
  void Arm() const { ibv_req_notify_cq(completions_.get(), 0); }
  const Rail& rail() const { return rail_; }

 private:
  static constexpr uint32_t kSlots = 64;  // For each direction.
  static constexpr uint32_t kSlotBytes = 128;

  std::byte* Slot(uint64_t index) const { return memory_.data() + index * kSlotBytes; }
  bool PostReceive(uint64_t slot);
  void Handle(const Invitation& invitation);
  absl::Status Prepare(Connection& connection);
  void Send(Connection& connection);

  ConnectionOwner& owner_;
  Rail& rail_;
  platform::Mapping memory_;
  Owned<ibv_mr> region_;
  Owned<ibv_cq> completions_;
  std::array<std::shared_ptr<ibv_ah>, kSlots> paths_;  // Of the latest send from each slot.
  Owned<ibv_qp> queue_pair_;
  uint32_t sent_ = 0;
  uint32_t sending_ = 0;
};

}  // namespace ingot::verbs
