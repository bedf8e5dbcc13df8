#include "transports/shm/shm.h"

#include <sys/socket.h>

#include <algorithm>

#include "platform/memory.h"

namespace ingot::shm {

std::byte* ShmTransport::ReserveWithCredit(ShmLink& link, size_t bytes) {
  if (link.out == nullptr) return nullptr;
  // Pairs with the releasing store in CreditIfOwed.
  link.writer.Credit(link.out->segment->credit.load(std::memory_order_acquire));
  std::byte* room = link.writer.Reserve(bytes);
  link.blocked = room == nullptr;
  return room;
}

void ShmTransport::Wake(Fifo& fifo, std::atomic<uint32_t>& sleeps) {
  sleeps.store(0, std::memory_order_relaxed);
  // If this fails, a wake-up is already waiting, or the peer has gone and Progress will say so.
  send(fifo.socket.get(), "", 1, MSG_NOSIGNAL);
}

bool ShmTransport::Progress() {
  const bool connected = ProgressSockets();
  return incoming_.Review() || connected;
}

void ShmTransport::Arm(Wakeups& wakeups) {
  for (const auto& link : links_) {
    if (link->in != nullptr) link->in->segment->receiver_sleeps.store(1, std::memory_order_relaxed);
    if (link->blocked) link->out->segment->sender_sleeps.store(1, std::memory_order_relaxed);
  }
  // Orders the flags before the caller's last look at the rings; pairs with WakeIfAsleep.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (address_.remote_fence != 0) platform::RemoteFence();
  poller_.AppendTo(wakeups.descriptors);
  if (!unoffered_.empty()) wakeups.Within(std::chrono::milliseconds(1));
}

void ShmTransport::Disarm() {
  for (const auto& link : links_) {
    if (link->in != nullptr) link->in->segment->receiver_sleeps.store(0, std::memory_order_relaxed);
    if (link->out != nullptr) link->out->segment->sender_sleeps.store(0, std::memory_order_relaxed);
  }
}

bool ShmTransport::Copy(Link* link, std::byte* local, uint64_t remote, size_t bytes, bool writing) {
  pid_t& process = Own(link).process;
  if (process != 0 && !(writing ? platform::WriteProcess(process, remote, local, bytes)
                                : platform::ReadProcess(process, remote, local, bytes)))
    process = 0;
  return process != 0;
}

void ShmTransport::Move(Link* link, const Transfer& transfer, bool writing) {
  const uint64_t remote = transfer.remote.address + transfer.remote_offset;
  host_->finished.push_back(
      {transfer.cookie, Copy(link, transfer.local, remote, transfer.bytes, writing)});
}

void ShmTransport::Break(ShmLink& link, absl::string_view cause) {
  host_->broken.push_back({link.peer, absl::UnavailableError(cause)});
}

}  // namespace ingot::shm
