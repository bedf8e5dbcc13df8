// The transport over uDAPL: records are RDMA writes into the peer's ring, each followed by a small
// send, and large messages are RDMA reads between users' buffers, striped over the adapters.
#pragma once

#include <map>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "transports/udapl/connection.h"

namespace ingot::udapl {

class UdaplTransport {
 public:
  static constexpr bool kStages = false;
  static constexpr absl::string_view kName = "udapl";
  static constexpr absl::string_view kLayerOver = "verbs";
  static constexpr BulkAbilities kBulk = {.reads = true, .writes = false};
  // High, as each large message pays for registering its buffers.
  static constexpr size_t kEagerLimit = 16384;

  ~UdaplTransport();

  Component Open(TransportHost& host);
  std::string Address() const;
  static bool Joins(const std::string& a, const std::string& b);
  Link* Connect(int peer);
  void Forget(int peer);

  static size_t MaxRecord(Link*) { return ring::Shape(kRingBytes, false).max_payload(); }
  static std::byte* Reserve(Link* link, size_t bytes) {
    return Own(link).replay.empty() ? RoomFor(Own(link), bytes) : nullptr;
  }
  void Publish(Link* link, size_t bytes);
  static void Push(Link*) {}

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    return !links_.empty() && PollAdapters(deliver);
  }
  bool Progress();
  void Arm(Wakeups& wakeups) const;
  static void Disarm() {}
  static bool Drained(Link*) { return true; }

  MemoryHandle RegisterMemory(Link* link, std::byte* data, size_t bytes);
  void DeregisterMemory(const MemoryHandle& memory);
  void Read(Link* link, const Transfer& transfer);
  void Write(Link*, const Transfer& transfer) {
    host_->finished.push_back({transfer.cookie, false});
  }

  Unacknowledged Detach(int peer);

  static constexpr bool kHasRails = true;
  std::string DeviceOf(int peer) const { return links_.at(peer).main->adapter->name; }
  std::vector<RailTraffic> ReadsByRail() const;

 private:
  static constexpr uint32_t kRingBytes = 32 << 10;
  static_assert(kRingBytes <= rdma::kLargestChunk, "an endpoint writes no more at once");

  static UdaplLink& Own(Link* link) { return *static_cast<UdaplLink*>(link); }

  static std::byte* RoomFor(UdaplLink& link, size_t bytes);
  bool PollAdapters(absl::FunctionRef<void(Link*, Bytes)> deliver);
  bool TakeCompletions();
  void Complete(const DAT_DTO_COMPLETION_EVENT_DATA& completion);
  void CompleteRead(Connection& connection, const Connection::Posted& done);
  void Resume(UdaplLink& link);
  std::optional<Registration> Register(UdaplLink& link, std::byte* data, size_t bytes,
                                       Adapter::Use use);

  // In connect.cc.
  UdaplLink& LinkTo(int peer);
  absl::Status BuildLink(UdaplLink& link);
  static absl::Status MakeRings(UdaplLink& link);
  void Want(Connection& connection);
  absl::Status Prepare(Connection& connection, Handle& endpoint);
  void Discard(Connection& connection, Handle& endpoint);
  Invitation Invite(const Connection& connection) const;
  Connection* Heed(const void* data, DAT_COUNT bytes, const Adapter& adapter);
  void Dial(Connection& connection);
  void Answer(DAT_CR_HANDLE request, const Adapter& adapter);
  void Follow(const DAT_EVENT& event);

  // In failover.cc.
  // Gives the connection up, unless the status is good. Returns whether it was.
  bool Survives(Connection& connection, const absl::Status& status);
  void Retract(Connection& connection);
  bool Recover();
  void Relink(UdaplLink& link, uint16_t generation);
  void GiveUp(UdaplLink& link);
  void CheckLiveness();
  bool IsSilent(Connection& connection, Clock::duration gap);
  void Ping(Connection& connection);

  // In the order in which they must outlive each other.
  TransportHost* host_ = nullptr;
  std::list<Adapter> adapters_;
  std::map<const void*, std::unique_ptr<Registration>> exposed_;
  std::map<int, UdaplLink> links_;
  absl::flat_hash_map<DAT_EP_HANDLE, Connection*> connection_of_endpoint_;
  std::vector<DAT_EP_HANDLE> discarded_;
  std::vector<Handle> failed_attempts_;
  std::vector<Connection*> connecting_;
  std::vector<Connection*> failed_;
  rdma::CheckTimer checks_;
  std::vector<UdaplLink*> with_news_;
  uint64_t may_pin_ = 0;
};

}  // namespace ingot::udapl
