// The transport of last resort: the same records, on one TCP connection per pair of ranks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "platform/poller.h"
#include "transports/tcp/address.h"
#include "transports/tcp/connector.h"
#include "transports/tcp/stream.h"
#include "transports/transport.h"

namespace ingot::tcp {

struct TcpLink : Link {
  platform::UniqueFd socket;
  Outgoing outgoing;
  Incoming incoming;
  bool congested = false;  // The socket is full, and is watched for room.
  int burst = 0;           // Small pushes since the last poll.
  bool held = false;       // The kernel has bytes that it was told to hold back.
};

class TcpTransport : public WithoutRails {
 public:
  static constexpr bool kStages = true;
  static constexpr absl::string_view kName = "tcp";
  static constexpr BulkAbilities kBulk = {.reads = false, .writes = true};
  static constexpr size_t kEagerLimit = 65536;

  Component Open(TransportHost& host);
  std::string Address() const { return address_.Serialize(); }
  static bool Joins(const std::string& a, const std::string& b) { return !a.empty() && !b.empty(); }
  Link* Connect(int peer);
  void Forget(int peer);

  static size_t MaxRecord(Link*) { return kLargestRecord; }
  std::byte* Reserve(Link* link, size_t bytes);
  static void Publish(Link* link, size_t bytes) { Own(link).outgoing.Publish(bytes); }
  void Push(Link* link);

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    return !links_.empty() && PollSockets(deliver);
  }
  bool Progress();
  void Arm(Wakeups& wakeups);
  static void Disarm() {}
  static bool Drained(Link* link) { return Own(link).outgoing.empty() && !Own(link).held; }

  MemoryHandle RegisterMemory(Link* link, std::byte* data, size_t bytes);
  void DeregisterMemory(const MemoryHandle& memory) { exposed_.erase(memory.region.address); }
  void Read(Link*, const Transfer& transfer) {
    host_->finished.push_back({transfer.cookie, false});
  }
  void Write(Link* link, const Transfer& transfer);

 private:
  using Deliverer = absl::FunctionRef<void(Link*, Bytes)>;

  static TcpLink& Own(Link* link) { return *static_cast<TcpLink*>(link); }

  bool PollSockets(Deliverer deliver);
  bool Serve(TcpLink& link, Deliverer deliver);
  void Send(TcpLink& link, bool hold = false);
  void EndBursts();
  bool CheckLiveness();
  void Break(TcpLink& link, absl::Status cause);

  std::map<int, TcpLink> links_;
  TransportHost* host_ = nullptr;
  TcpAddress address_;
  Connector connector_;
  platform::Poller poller_;
  std::vector<std::byte> scratch_;
  ExposedBuffers exposed_;
  std::vector<TcpLink*> bursting_;
  uint64_t next_region_ = 1;
  Clock::time_point next_check_;
};

}  // namespace ingot::tcp
