#include "transports/tcp/stream.h"

#include <sys/socket.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "platform/handles.h"
#include "platform/host.h"

namespace ingot::tcp {
namespace {

constexpr size_t kMostStaged = 4 * kLargestRecord;

size_t Framed(size_t length) { return sizeof(Frame) + (length + 7) / 8 * 8; }

}  // namespace

std::byte* Outgoing::Stage(size_t bytes) {
  if (staged_.size() < filled_ + Framed(bytes)) staged_.resize(filled_ + Framed(bytes));
  return &staged_[filled_] + sizeof(Frame);
}

std::byte* Outgoing::Reserve(size_t bytes) {
  return filled_ + Framed(bytes) <= kMostStaged ? Stage(bytes) : nullptr;
}

void Outgoing::Publish(size_t bytes) {
  Store(&staged_[filled_], Frame{Frame::kRecord, static_cast<uint32_t>(bytes)});
  filled_ += Framed(bytes);
}

void Outgoing::AppendBulk(const Transfer& transfer) {
  Store(Stage(sizeof(BulkTarget)),
        BulkTarget{transfer.remote.address, transfer.remote_offset, transfer.bytes});
  Store(&staged_[filled_], Frame{Frame::kBulk, sizeof(BulkTarget)});
  filled_ += Framed(sizeof(BulkTarget));
  bulk_.push_back({filled_, Bytes(transfer.local, transfer.bytes), transfer.cookie});
}

absl::Status Outgoing::SendTo(int socket, bool hold,
                              std::vector<TransportHost::Finished>& finished) {
  while (!empty()) {
    iovec parts[16];
    size_t count = 0;
    size_t total = 0;
    const auto add = [&](const std::byte* data, size_t bytes) {
      if (bytes != 0) parts[count++] = {const_cast<std::byte*>(data), bytes};
      total += bytes;
    };
    size_t at = sent_;
    auto bulk = bulk_.begin();
    for (; bulk != bulk_.end() && count + 3 <= std::size(parts); at = bulk++->after) {
      add(staged_.data() + at, bulk->after - at);
      add(bulk->unsent.data(), bulk->unsent.size());
    }
    if (bulk == bulk_.end()) add(staged_.data() + at, filled_ - at);

    msghdr message{};
    message.msg_iov = parts;
    message.msg_iovlen = count;
    const ssize_t written = count == 1 ? send(socket, parts[0].iov_base, total,
                                              MSG_NOSIGNAL | (hold ? platform::kHoldBack : 0))
                                       : sendmsg(socket, &message, MSG_NOSIGNAL);
    if (written < 0)
      return platform::ShouldRetry() ? absl::OkStatus() : platform::ErrnoStatus("cannot send");
    Advance(written, finished);
    if (static_cast<size_t>(written) < total) break;
  }
  return absl::OkStatus();
}

void Outgoing::Advance(size_t bytes, std::vector<TransportHost::Finished>& finished) {
  while (!bulk_.empty() && sent_ + bytes >= bulk_.front().after) {
    Bulk& bulk = bulk_.front();
    bytes -= bulk.after - std::exchange(sent_, bulk.after);
    const size_t taken = std::min(bytes, bulk.unsent.size());
    bulk.unsent = bulk.unsent.subspan(taken);
    bytes -= taken;
    if (!bulk.unsent.empty()) return;
    finished.push_back({bulk.cookie, true});
    bulk_.pop_front();
  }
  sent_ += bytes;
  if (empty()) sent_ = filled_ = 0;
}

std::span<std::byte> Incoming::NextRoom(std::span<std::byte> scratch, bool bulk_expected) const {
  if (!unfilled_.empty()) return unfilled_;
  const std::span<std::byte> room = scratch.subspan(partial_.size());
  if (!bulk_expected) return room;
  // Bulk data that is read along with its frame must be copied, so read little beyond a record.
  const size_t rest_of_record = partial_.size() < sizeof(Frame)
                                    ? 0
                                    : Framed(Load<Frame>(partial_.data()).length) - partial_.size();
  return room.first(rest_of_record + 2048);
}

bool Incoming::Absorb(size_t bytes, std::span<std::byte> scratch, int peer,
                      const ExposedBuffers& exposed, absl::FunctionRef<void(Bytes)> deliver) {
  if (!unfilled_.empty()) {
    unfilled_ = unfilled_.subspan(bytes);
    return true;
  }
  std::ranges::copy(partial_, scratch.begin());
  Bytes input = scratch.first(partial_.size() + bytes);
  while (input.size() >= sizeof(Frame)) {
    const auto frame = Load<Frame>(input.data());
    const bool valid = frame.kind == Frame::kRecord
                           ? frame.length <= kLargestRecord
                           : frame.kind == Frame::kBulk && frame.length == sizeof(BulkTarget);
    if (!valid) return false;
    if (input.size() < Framed(frame.length)) break;
    const Bytes body = input.subspan(sizeof frame, frame.length);
    input = input.subspan(Framed(frame.length));
    if (frame.kind == Frame::kRecord) {
      deliver(body);
      continue;
    }
    const auto target = Load<BulkTarget>(body.data());
    const auto buffer = exposed.find(target.region);
    if (buffer == exposed.end() || buffer->second.peer != peer ||
        target.offset > buffer->second.bytes.size() ||
        target.bytes > buffer->second.bytes.size() - target.offset) {
      return false;
    }
    const size_t here = std::min<size_t>(target.bytes, input.size());
    CopyBytes(buffer->second.bytes.data() + target.offset, input.data(), here);
    unfilled_ = buffer->second.bytes.subspan(target.offset + here, target.bytes - here);
    input = input.subspan(here);
  }
  partial_.assign(input.begin(), input.end());
  return true;
}

}  // namespace ingot::tcp
