// Reads large messages out of the sender's buffer. Any cache of registrations is the provider's.
#include <rdma/fi_rma.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "transports/ofi/ofi.h"

namespace ingot::ofi {

MemoryHandle OfiTransport::RegisterMemory(Link*, std::byte* data, size_t bytes) {
  auto region = endpoint_.Register({data, bytes}, FI_REMOTE_READ);
  const uint64_t key = region.ok() ? fi_mr_key(region->get()) : FI_KEY_NOTAVAIL;
  if (key == FI_KEY_NOTAVAIL) return {};
  MemoryHandle memory{{.address = endpoint_.RemoteAddress(data)}, region->release()};
  // A key may have 64 bits, and so takes the places of two rails' keys.
  Store(memory.region.keys.data(), key);
  return memory;
}

void OfiTransport::DeregisterMemory(const MemoryHandle& memory) {
  Close()(static_cast<fid_mr*>(memory.handle));
}

void OfiTransport::Read(Link* link, const Transfer& transfer) {
  PendingRead& read =
      reads_.emplace_back(Operation{.kind = Operation::Kind::kRead, .link = &Own(link)}, transfer);
  if (endpoint_.registers_local_buffers()) {
    auto region = endpoint_.Register({transfer.local, transfer.bytes}, FI_READ);
    if (!region.ok()) return CompleteRead(read, false);
    read.region = *std::move(region);
  }
  IssueReads();
}

void OfiTransport::IssueReads() {
  reads_to_issue_ = false;
  for (auto next = reads_.begin(); next != reads_.end();) {
    PendingRead& read = *next++;
    if (read.asked != 0) continue;
    const Transfer& transfer = read.transfer;
    const uint64_t bytes =
        std::min<uint64_t>(transfer.bytes - read.done, endpoint_.info().ep_attr->max_msg_size);
    const ssize_t code =
        read.link->address == FI_ADDR_NOTAVAIL
            ? -FI_ENOTCONN
            : fi_read(endpoint_.get(), transfer.local + read.done, bytes, DescriptorOf(read.region),
                      read.link->address,
                      transfer.remote.address + transfer.remote_offset + read.done,
                      Load<uint64_t>(transfer.remote.keys.data()), static_cast<Operation*>(&read));
    if (code == 0) {
      read.asked = bytes;
    } else if (code == -FI_EAGAIN) {
      reads_to_issue_ = true;
    } else {
      CompleteRead(read, false);
    }
  }
}

void OfiTransport::CompleteRead(PendingRead& read, bool worked) {
  read.done += std::exchange(read.asked, 0);
  if (worked && read.done < read.transfer.bytes) {
    reads_to_issue_ = true;
    return;
  }
  host_->finished.push_back({read.transfer.cookie, worked});
  reads_.erase(
      std::ranges::find_if(reads_, [&](const PendingRead& each) { return &each == &read; }));
}

}  // namespace ingot::ofi
