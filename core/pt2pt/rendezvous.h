// Large and synchronous messages, and their cancellation. Each side counts down the bytes of the
// message, whichever way they went, and is done at zero.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "core/pt2pt/peer.h"

namespace ingot {

class Worker;

class Rendezvous {
 public:
  // One side of one message.
  struct Side {
    Request* request;
    bool sending;
    uint64_t remaining;  // Bytes that are not yet accounted for.
    uint64_t remote_id = 0;
    MemoryHandle memory;
    Region remote_region;
    // The part that this side has asked its transport to move, and in how many transfers.
    uint64_t bulk_offset = 0;
    uint64_t bulk_bytes = 0;
    int transfers = 0;
    bool declined = false;  // The transport could not move one of those.
    bool answered = false;  // A sender knows that the message is matched.
    bool aborted = false;
    bool pipelined = false;  // It is in the hands of the paths for devices.
    bool far_device = false;
  };

  explicit Rendezvous(Worker& worker) : worker_(worker) {}

  RtsRecord Begin(Peer& peer, Request* send, bool carries);
  // Returns whether a receive was waiting for it.
  bool OnRts(Peer& peer, Bytes record);
  // For an RTS that leaves the unexpected messages.
  void Forget(Message& message) { unmatched_.erase({message.peer, message.rts().send_id}); }
  // `data` matters only if the RTS carries that.
  void Accept(Peer& peer, Request* receive, const RtsRecord& rts, const std::byte* data);
  void OnControl(Peer& peer, const ControlRecord& record);
  void OnData(Peer& peer, Bytes record);
  void OnTransferFinished(uint64_t id, bool moved);

  // It refuses the peer unless that has such a side. After a loss it may give null instead.
  Side* Find(Peer& peer, uint64_t id, bool sending);
  // The caller flushes the peer, which completes the request once nothing remains.
  void Account(uint64_t id, uint64_t bytes);

  // Copies the shares that senders have not begun, as they are busy or away from MPI.
  bool TakeOverShares();
  // For when only unmatched sends are left, and the transports are about to close.
  void DeregisterAll();
  // Ends the messages that a loss has doomed, and says whether there were any.
  bool FailDoomed();

  const absl::node_hash_map<uint64_t, Side>& sides() const { return sides_; }
  const std::map<std::string, RailTraffic>& device_traffic() const { return device_traffic_; }

  // In device_rendezvous.cc, in a build with an accelerator.
  bool TrySendCopy(Peer& peer, Request& send);

 private:
  class DevicePipeline;

  template <class T>
  void StartMoving(T& transport, Peer& peer, uint64_t id, const RtsRecord& rts);
  void OnCts(Peer& peer, Side& side, const ControlRecord& cts);
  void OnCancel(Peer& peer, uint64_t send_id);
  void OnAbort(Peer& peer, uint64_t send_id, uint16_t error);

  MemoryHandle RegisterOnDevice(Peer& peer, Request& send);
  void AcceptOnDevice(Peer& peer, uint64_t id, const RtsRecord& rts);
  void AfterReadOnDevice(uint64_t id, bool moved);
  void OnPipeline(Peer& peer, Side& side, const ControlRecord& record);
  void CountDeviceTraffic(const char* path, uint64_t bytes);

  Worker& worker_;
  absl::node_hash_map<uint64_t, Side> sides_;
  absl::flat_hash_map<std::pair<Peer*, uint64_t>, Message*> unmatched_;  // By the sender's id.
  std::deque<uint64_t> shared_;  // Receives whose senders were asked for a share, oldest first.
  std::map<std::string, RailTraffic> device_traffic_;  // By path.
};

}  // namespace ingot
