#include "transports/verbs/connection.h"

#include <endian.h>

#include <cerrno>

namespace ingot::verbs {

Invitation Connection::Invite(const Job& job) const {
  return {.hello = job.HelloTo(link->peer),
          .key = link->region->rkey,
          .address = reinterpret_cast<uintptr_t>(link->rings.memory.data()),
          .queue_pair = queue_pair->qp_num,
          .resume_at = link->resume_at,
          .generation = link->generation,
          .connection = index,
          .listening = listening,
          .satisfied = state == State::kReady};
}

void Connection::Heed(const Invitation& invitation) const {
  if (this != link->main) return;
  link->arriving = invitation.resume_at;
  link->remote_address = invitation.address;
  link->remote_key = invitation.key;
}

absl::Status Connection::CreateQueuePair() {
  if (queues == nullptr) {
    const auto joined = rail->JoinQueues();
    if (!joined.ok()) return joined.status();
    queues = *joined;
  }
  ibv_qp_init_attr attributes = rail->QueuePairAttributes(*queues);
  if (id) {
    if (rdma_create_qp(id.get(), rail->domain.get(), &attributes) == 0) queue_pair = id->qp;
  } else {
    own_queue_pair.reset(ibv_create_qp(rail->domain.get(), &attributes));
    queue_pair = own_queue_pair.get();
  }
  if (queue_pair == nullptr) return DeviceError("cannot create a queue pair", rail->name);
  rail->connection_of_queue_pair[queue_pair->qp_num] = this;
  return id ? PostOwnReceives() : absl::OkStatus();
}

absl::Status Connection::PostOwnReceives() {
  if (queues->receives || rail->PostReceives(*queues, kReceivesPerConnection, queue_pair))
    return absl::OkStatus();
  return DeviceError("cannot post receives", rail->name);
}

void Connection::DestroyQueuePair() {
  if (queue_pair != nullptr) {
    rail->RescueCompletions(*queues, queue_pair);
    rail->connection_of_queue_pair.erase(queue_pair->qp_num);
  }
  queue_pair = nullptr;
  id.reset();
  own_queue_pair.reset();
}

void Connection::Renew() {
  Connection fresh;
  fresh.link = link;
  fresh.rail = rail;
  fresh.index = index;
  fresh.use_cm = use_cm;
  fresh.remote = remote;
  fresh.queues = queues;
  *this = std::move(fresh);
}

bool Connection::Post(ibv_send_wr* first, ibv_send_wr* last, uint32_t count) {
  posted += count;
  unsignalled += count;
  const bool is_read = last->opcode == IBV_WR_RDMA_READ;
  first->wr_id = kSendTag | posted;
  last->wr_id = (is_read ? kReadTag : kSendTag) | posted;
  if (is_read || unsignalled >= kSignalEvery) {
    last->send_flags |= IBV_SEND_SIGNALED;
    unsignalled = 0;
  }
  ibv_send_wr* refused = nullptr;
  const int error = ibv_post_send(queue_pair, first, &refused);
  if (error != 0) errno = error < 0 ? -error : error;
  return error == 0;
}

namespace {

struct Announcement {
  Announcement(const Rail& rail, News news)
      : source{reinterpret_cast<uintptr_t>(rail.scratch.data()), static_cast<uint32_t>(news),
               rail.scratch_region->lkey},
        request{.sg_list = &source,
                .num_sge = 1,
                .opcode = IBV_WR_SEND,
                .send_flags = rail.inline_bytes != 0 ? unsigned{IBV_SEND_INLINE} : 0} {}

  ibv_sge source;
  ibv_send_wr request;
};

}  // namespace

bool Connection::PostWrite(const rdma::Write& wanted) {
  const auto [from, remote_offset, bytes, news] = wanted;
  ibv_sge source{reinterpret_cast<uintptr_t>(from), static_cast<uint32_t>(bytes),
                 link->region->lkey};
  ibv_send_wr write{.sg_list = &source,
                    .num_sge = 1,
                    .opcode = IBV_WR_RDMA_WRITE,
                    .send_flags = bytes <= rail->inline_bytes ? unsigned{IBV_SEND_INLINE} : 0};
  write.wr.rdma = {link->remote_address + remote_offset, link->remote_key};
  if (link->announce == Announce::kImmediate) {
    write.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
    write.imm_data = htobe32(static_cast<uint32_t>(news));
  }
  if (link->announce != Announce::kSend) return Post(&write, &write, 1);
  Announcement announcement(*rail, news);
  write.next = &announcement.request;
  return Post(&write, write.next, 2);
}

bool Connection::PostSend(News news) {
  Announcement announcement(*rail, news);
  return Post(&announcement.request, &announcement.request, 1);
}

bool Connection::PostPing() {
  ibv_sge discard{reinterpret_cast<uintptr_t>(rail->scratch.data()), 1, rail->scratch_region->lkey};
  ibv_send_wr request{.sg_list = &discard, .num_sge = 1, .opcode = IBV_WR_RDMA_READ};
  request.wr.rdma = {link->remote_address, link->remote_key};
  chunks.push_back({});
  return Post(&request, &request, 1);
}

bool Connection::PostRead(PendingRead& read, uint64_t bytes) {
  const Transfer& transfer = read.transfer;
  ibv_sge target{reinterpret_cast<uintptr_t>(transfer.local + read.issued),
                 static_cast<uint32_t>(bytes), read.registration->On(*rail)->lkey};
  ibv_send_wr request{.sg_list = &target, .num_sge = 1, .opcode = IBV_WR_RDMA_READ};
  request.wr.rdma = {transfer.remote.address + transfer.remote_offset + read.issued,
                     transfer.remote.keys[index]};
  if (chunks.empty()) asked = Clock::now();
  chunks.push_back({&read, read.issued, bytes});
  read.issued += bytes;
  ++read.in_flight;
  if (!read.writes) return Post(&request, &request, 1);
  // A write's completion does not say that it has landed; that of a read behind it does.
  ibv_sge discard{reinterpret_cast<uintptr_t>(rail->scratch.data()), 1, rail->scratch_region->lkey};
  ibv_send_wr proof = request;
  proof.sg_list = &discard;
  proof.wr.rdma.remote_addr += bytes - 1;
  request.opcode = IBV_WR_RDMA_WRITE;
  request.next = &proof;
  return Post(&request, &proof, 2);
}

}  // namespace ingot::verbs
