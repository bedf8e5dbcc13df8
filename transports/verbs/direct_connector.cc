#include <algorithm>
#include <bit>

#include "core/base/bytes.h"
#include "transports/verbs/connector.h"

namespace ingot::verbs {
namespace {

constexpr uint32_t kQueueKey = 0x1a607;
constexpr size_t kRoutingHeader = 40;  // Precedes every datagram in its receive buffer.

// Numbers of queue pairs come back, and a stray packet of an earlier connection must not fit a new
// one. Both ends get the same answer.
uint32_t FirstPacket(const Invitation& invitation, uint32_t own_queue_pair) {
  const std::array<uint32_t, 4> unique = {
      own_queue_pair + invitation.queue_pair, invitation.epoch,
      static_cast<uint32_t>(std::min(invitation.hello.from, invitation.hello.to)),
      static_cast<uint32_t>(std::max(invitation.hello.from, invitation.hello.to))};
  return Fingerprint(AsBytes(unique)) & 0xffffff;
}

}  // namespace

absl::Status DirectConnector::Open() {
  static_assert(kRoutingHeader + sizeof(Invitation) <= kSlotBytes);
  static_assert(std::has_single_bit(kSlots), "slots must stay in turn when `sent_` wraps");
  auto memory = platform::Mapping::Private(size_t{2} * kSlots * kSlotBytes);
  if (!memory.ok()) return memory.status();
  memory_ = *std::move(memory);
  region_.reset(
      ibv_reg_mr(rail_.domain.get(), memory_.data(), memory_.size(), IBV_ACCESS_LOCAL_WRITE));
  if (region_)
    completions_.reset(ibv_create_cq(rail_.context, 2 * kSlots, nullptr, rail_.channel.get(), 0));
  ibv_qp_init_attr attributes{
      .send_cq = completions_.get(),
      .recv_cq = completions_.get(),
      .cap = {.max_send_wr = kSlots, .max_recv_wr = kSlots, .max_send_sge = 1, .max_recv_sge = 1},
      .qp_type = IBV_QPT_UD,
      .sq_sig_all = 1};
  if (completions_) queue_pair_.reset(ibv_create_qp(rail_.domain.get(), &attributes));
  bool ready = queue_pair_ &&
               Modify(queue_pair_.get(),
                      {.qp_state = IBV_QPS_INIT,
                       .qkey = kQueueKey,
                       .pkey_index = rail_.pkey_index,
                       .port_num = rail_.port},
                      IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) &&
               Modify(queue_pair_.get(), {.qp_state = IBV_QPS_RTR}, 0) &&
               Modify(queue_pair_.get(), {.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN);
  for (uint32_t slot = 0; ready && slot < kSlots; ++slot) ready = PostReceive(slot);
  if (!ready) return DeviceError("cannot create a datagram queue pair", rail_.name);
  rail_.address.datagram_qp = queue_pair_->qp_num;
  return absl::OkStatus();
}

bool DirectConnector::PostReceive(uint64_t slot) {
  ibv_sge target{reinterpret_cast<uintptr_t>(Slot(slot)), kSlotBytes, region_->lkey};
  ibv_recv_wr request{.wr_id = slot, .sg_list = &target, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  return ibv_post_recv(queue_pair_.get(), &request, &refused) == 0;
}

absl::Status DirectConnector::Prepare(Connection& connection) {
  if (connection.queue_pair != nullptr) return absl::OkStatus();
  owner_.Watch(connection);
  connection.state = Connection::State::kDialling;
  ibv_ah_attr path = rail_.PathTo(connection.remote);
  connection.path = Owned<ibv_ah>(ibv_create_ah(rail_.domain.get(), &path));
  if (!connection.path) return DeviceError("cannot find a path to it", rail_.name);
  if (absl::Status status = connection.CreateQueuePair(); !status.ok()) return status;
  if (rail_.Initialise(connection.queue_pair)) return connection.PostOwnReceives();
  return DeviceError("cannot initialise a queue pair", rail_.name);
}

void DirectConnector::Dial(Connection& connection) {
  if (absl::Status status = Prepare(connection); !status.ok())
    return owner_.Fail(connection, std::move(status));
  Send(connection);
}

void DirectConnector::Send(Connection& connection) {
  using std::chrono::milliseconds;
  connection.next_try =
      Clock::now() + std::clamp<Clock::duration>(Clock::now() - connection.started,
                                                 milliseconds(20), milliseconds(1000));
  if (sending_ == kSlots) {
    connection.next_try = Clock::now();
    return;
  }
  const uint64_t slot = kSlots + sent_ % kSlots;
  Store(Slot(slot), connection.Invite(owner_.job()));
  ibv_sge source{reinterpret_cast<uintptr_t>(Slot(slot)), sizeof(Invitation), region_->lkey};
  ibv_send_wr request{.wr_id = slot, .sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND};
  request.wr.ud = {connection.path.get(), connection.remote.datagram_qp, kQueueKey};
  ibv_send_wr* refused = nullptr;
  if (ibv_post_send(queue_pair_.get(), &request, &refused) != 0) return;
  paths_[sent_++ % kSlots] = connection.path;
  ++sending_;
}

bool DirectConnector::HandleDatagrams() {
  bool any = false;
  for (ibv_wc done; ibv_poll_cq(completions_.get(), 1, &done) > 0; any = true) {
    if (done.wr_id >= kSlots) {
      --sending_;
    } else if (done.status == IBV_WC_SUCCESS) {
      const auto invitation = Load<Invitation>(Slot(done.wr_id) + kRoutingHeader);
      PostReceive(done.wr_id);
      if (done.byte_len == kRoutingHeader + sizeof invitation) Handle(invitation);
    }
  }
  return any;
}

void DirectConnector::Handle(const Invitation& invitation) {
  Connection* connection = owner_.ConnectionFor(invitation, rail_);
  if (connection == nullptr || connection->use_cm ||
      connection->state == Connection::State::kAbandoned)
    return;
  absl::Status status = Prepare(*connection);
  if (status.ok() && !connection->listening) {
    connection->Heed(invitation);
    connection->listening =
        rail_.Connect(connection->queue_pair, connection->remote, invitation.queue_pair,
                      FirstPacket(invitation, connection->queue_pair->qp_num));
    if (!connection->listening) status = DeviceError("cannot connect a queue pair", rail_.name);
  }
  if (!status.ok()) return owner_.Fail(*connection, std::move(status));
  if (invitation.listening != 0) owner_.Ready(*connection);
  if (invitation.satisfied == 0) Send(*connection);
}

}  // namespace ingot::verbs
