// The registered buffers of one rail, which all its peers without a ring share: one set behind a
// shared receive queue, and one to send from. Its size does not depend on the job's.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "platform/handles.h"
#include "transports/verbs/handles.h"

namespace ingot::verbs {

class BufferPool {
 public:
  // A message of 4 KiB fits with its header.
  static constexpr uint32_t kBufferBytes = 4096 + 128;
  // A sender that finds no receive is told so by the adapter, which then tries again by itself.
  static constexpr uint32_t kReceives = 256;
  static constexpr uint32_t kSends = 64;
  // Marks the work request of a receive, whose low bits are the buffer.
  static constexpr uint64_t kReceiveTag = uint64_t{1} << 63;

  // Null if the device refuses.
  static std::unique_ptr<BufferPool> Create(ibv_pd* domain);

  std::byte* At(uint16_t buffer) const { return memory_.data() + size_t{buffer} * kBufferBytes; }
  ibv_sge Span(uint16_t buffer, uint32_t bytes) const {
    return {reinterpret_cast<uintptr_t>(At(buffer)), bytes, region_->lkey};
  }
  ibv_srq* receives() const { return receives_.get(); }
  bool PostReceive(uint16_t buffer);

  // Free for sending. A record is written in the last, which is taken only when it is posted.
  std::vector<uint16_t> idle;

 private:
  platform::Mapping memory_;
  Owned<ibv_mr> region_;
  Owned<ibv_srq> receives_;
};

}  // namespace ingot::verbs
