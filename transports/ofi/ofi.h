// The transport over libfabric, for Slingshot, EFA and Omni-Path. Some of those order no writes, so
// there is no ring: records travel in numbered packets, and large messages are RMA reads. All peers
// share one endpoint and one set of registered buffers.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/clock.h"
#include "platform/handles.h"
#include "transports/ofi/endpoint.h"
#include "transports/transport.h"

namespace ingot::ofi {

inline constexpr size_t kPacketBytes = 16 << 10;

// Records follow it, each with its length in 8 bytes before it, and padded to 8 bytes.
struct PacketHeader {
  Hello hello;
  uint32_t number;
};

struct Packet {
  size_t used;
  alignas(8) std::byte bytes[kPacketBytes];
};

struct OfiLink : Link {
  Hello hello;
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  // Records that the provider has not taken yet. It is not registered, so that peers which do not
  // answer cannot use up the buffers of those that do.
  std::unique_ptr<Packet> staged;
  uint32_t sent = 0;
  uint32_t received = 0;
  uint16_t in_flight = 0;
  bool waiting = false;  // It is in the list of those with something staged.
  bool warned = false;
  Clock::time_point refused_since;
};

class OfiTransport : public WithoutRails {
 public:
  static constexpr bool kStages = true;
  static constexpr absl::string_view kName = "ofi";
  static constexpr BulkAbilities kBulk = {.reads = true, .writes = false};
  static constexpr size_t kEagerLimit = 32 << 10;
  static constexpr bool kTransfersOutliveLinks = true;  // A read cannot be taken back.

  ~OfiTransport() { endpoint_.Stop(); }

  Component Open(TransportHost& host);
  std::string Address() const;
  static bool Joins(const std::string& a, const std::string& b);
  Link* Connect(int peer);
  void Forget(int peer);

  static size_t MaxRecord(Link*) { return kPacketBytes - sizeof(PacketHeader) - 8; }
  std::byte* Reserve(Link* link, size_t bytes);
  static void Publish(Link* link, size_t bytes);
  void Push(Link* link);

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    return PollEndpoint(deliver);
  }
  bool Progress();
  // Few providers have a descriptor to wait on, and it slows those that do.
  static void Arm(Wakeups& wakeups) { wakeups.Within(std::chrono::milliseconds(1)); }
  static void Disarm() {}
  // A provider may need further calls for a send that has not completed.
  static bool Drained(Link* link) { return !Own(link).staged && Own(link).in_flight == 0; }

  // In bulk.cc.
  MemoryHandle RegisterMemory(Link* link, std::byte* data, size_t bytes);
  static void DeregisterMemory(const MemoryHandle& memory);
  void Read(Link* link, const Transfer& transfer);
  void Write(Link*, const Transfer& transfer) {
    host_->finished.push_back({transfer.cookie, false});
  }

 private:
  using Deliverer = absl::FunctionRef<void(Link*, Bytes)>;

  // What a completion leads back to.
  struct Operation {
    enum class Kind : uint8_t { kSend, kReceive, kRead };

    fi_context2 for_provider;
    Kind kind;
    OfiLink* link;
    std::byte* buffer;
  };

  // It has one piece in flight at a time.
  struct PendingRead : Operation {
    Transfer transfer;
    Owned<fid_mr> region;
    uint64_t done = 0;
    uint64_t asked = 0;
  };

  static OfiLink& Own(Link* link) { return *static_cast<OfiLink*>(link); }
  static void* DescriptorOf(const Owned<fid_mr>& region) {
    return region ? fi_mr_desc(region.get()) : nullptr;
  }

  absl::Status MakeBuffers();
  bool Send(OfiLink& link);
  void PostReceives();
  bool PollEndpoint(Deliverer deliver);
  void Complete(Operation& operation, size_t bytes, Deliverer deliver);
  void TakeError();
  void Receive(Bytes packet, Deliverer deliver);
  void Unpack(OfiLink& link, Bytes packet, Deliverer deliver);
  void Break(OfiLink& link, absl::Status cause);

  // In bulk.cc.
  void IssueReads();
  void CompleteRead(PendingRead& read, bool worked);

  TransportHost* host_ = nullptr;
  Endpoint endpoint_;
  platform::Mapping buffers_;
  Owned<fid_mr> region_;
  std::vector<Operation> operations_;  // One for each buffer. It is never resized.
  std::vector<Operation*> idle_sends_;
  std::vector<Operation*> idle_receives_;
  std::map<int, OfiLink> links_;
  OfiLink forgotten_;  // What is still in flight to a peer that is gone leads here.
  std::vector<OfiLink*> waiting_;
  std::vector<std::unique_ptr<Packet>> spare_packets_;
  // Those that have overtaken an earlier one, by their peers and numbers.
  std::map<std::pair<int, uint32_t>, std::vector<uint64_t>> early_;
  std::list<PendingRead> reads_;
  bool reads_to_issue_ = false;
};

}  // namespace ingot::ofi
