// Moves a large message of which one end or both are on a device, and that no adapter can move
// directly. The two ranks talk in messages of their own, in host memory:
//
//   Within a node:  the receiver sends a ticket for its buffer, and the sender copies into it.
//   Otherwise:      the data goes in chunks through pinned memory, so that the sender's copy, the
//                   wire and the receiver's copy overlap.
//
// Either way the sender ends with a verdict, so a failure there is an error at both ends.
#pragma once

#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {

class Rendezvous::DevicePipeline {
 public:
  // `id` is the rendezvous's on this rank, and `channel` on the sender.
  DevicePipeline(Worker& worker, Request& request, uint64_t id, uint64_t channel, uint64_t bytes)
      : worker_(&worker),
        request_(&request),
        id_(id),
        channel_(channel),
        bytes_(static_cast<int64_t>(bytes)) {}

  static Activity Send(DevicePipeline pipeline, bool with_ticket);
  static Activity Receive(DevicePipeline pipeline);
  // Sends a small message from a copy in host memory, unless the copy fails.
  static bool TrySendCopy(Worker& worker, Peer& peer, Request& send);

 private:
  enum Tag : int { kTicket, kCopied, kChunk, kVerdict };
  class Stage;

  void Post(Request& message, Tag tag, const Buffer& buffer, bool sending) const;
  bool SharesNode() const;
  void Finish(const char* path) const;

  Worker* worker_;
  Request* request_;
  uint64_t id_;
  uint64_t channel_;
  int64_t bytes_;
};

}  // namespace ingot
