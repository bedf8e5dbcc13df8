#include "transports/verbs/connection.h"

#include <endian.h>

#include <cerrno>

namespace ingot::verbs {

Invitation Connection::Invite(const Job& job) const {
  return {.hello = job.HelloTo(link->peer),
          .key = link->region ? link->region->rkey : 0,
          .address = reinterpret_cast<uintptr_t>(link->rings.memory.data()),
          .queue_pair = queue_pair->qp_num,
          .resume_at = link->resume_at,
          .generation = link->generation,
          .epoch = link->epoch,
          .connection = index,
          .has_ring = link->region != nullptr,
          .listening = listening,
          .satisfied = state == State::kReady};
}

void Connection::Heed(const Invitation& invitation) const {
  if (this != link->main) return;
  link->arriving = invitation.resume_at;
  link->remote_address = invitation.address;
  link->remote_key = invitation.key;
  link->peer_offers_ring = invitation.has_ring != 0;
}

uint64_t Connection::ReadLoad() const {
  // A credit must always find room for its two requests, besides a write's two.
  if (state != State::kReady || room() < 4 || chunks.size() >= kReadsPerConnection)
    return rdma::kFull;
  uint64_t bytes = 0;
  for (const Chunk& each : chunks) bytes += each.bytes;
  return bytes < kReadBytesPerConnection ? bytes : rdma::kFull;
}

absl::Status Connection::CreateQueuePair() {
  if (queues == nullptr) {
    const auto joined = rail->JoinQueues(pooled);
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
  if (pooled || queues->receives || rail->PostReceives(*queues, kReceivesPerConnection, queue_pair))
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
  for (const uint16_t buffer : std::exchange(borrowed, {})) rail->pool->idle.push_back(buffer);
}

void Connection::Renew() {
  Connection fresh;
  fresh.link = link;
  fresh.rail = rail;
  fresh.index = index;
  fresh.use_cm = use_cm;
  fresh.remote = remote;
  fresh.pooled = pooled;
  if (queues != nullptr) ++queues->vacated_places;
  *this = std::move(fresh);
}

bool Connection::Post(ibv_send_wr* first, ibv_send_wr* last, uint32_t count, uint64_t tag) {
  posted += count;
  unsignalled += count;
  first->wr_id = kSendTag | posted;
  last->wr_id = tag | posted;
  if (tag != kSendTag || unsignalled >= kSignalEvery) {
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

bool Connection::PostFromPool(uint32_t bytes, uint32_t immediate) {
  BufferPool& pool = *rail->pool;
  ibv_sge source = pool.Span(pool.idle.back(), bytes);
  ibv_send_wr request{.sg_list = &source,
                      .num_sge = bytes != 0 ? 1 : 0,
                      .opcode = IBV_WR_SEND_WITH_IMM,
                      .imm_data = htobe32(immediate)};
  if (bytes <= rail->inline_bytes) {
    if (bytes != 0) request.send_flags = IBV_SEND_INLINE;
    return Post(&request, &request, 1);
  }
  borrowed.push_back(pool.idle.back());
  pool.idle.pop_back();
  return Post(&request, &request, 1, kBufferTag);
}

bool Connection::PostPing() {
  ibv_sge discard{reinterpret_cast<uintptr_t>(rail->scratch.data()), 1, rail->scratch_region->lkey};
  ibv_send_wr request{.sg_list = &discard, .num_sge = 1, .opcode = IBV_WR_RDMA_READ};
  request.wr.rdma = {link->remote_address, link->remote_key};
  // With no ring there is nothing to read, and a write of no bytes needs no key.
  if (!link->region) request = {.opcode = IBV_WR_RDMA_WRITE};
  chunks.push_back({});
  return Post(&request, &request, 1, kReadTag);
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
  if (!read.writes) return Post(&request, &request, 1, kReadTag);
  // A write's completion does not say that it has landed; that of a read behind it does.
  ibv_sge discard{reinterpret_cast<uintptr_t>(rail->scratch.data()), 1, rail->scratch_region->lkey};
  ibv_send_wr proof = request;
  proof.sg_list = &discard;
  proof.wr.rdma.remote_addr += bytes - 1;
  request.opcode = IBV_WR_RDMA_WRITE;
  request.next = &proof;
  return Post(&request, &proof, 2, kReadTag);
}

}  // namespace ingot::verbs
