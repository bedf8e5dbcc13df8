// The transport over InfiniBand, RoCE and iWARP: records are RDMA writes into the peer's ring,
// and large messages are RDMA reads between users' buffers, striped over the rails.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "core/ring/poll_set.h"
#include "platform/poller.h"
#include "transports/transport.h"
#include "transports/verbs/connection.h"
#include "transports/verbs/connector.h"
#include "transports/verbs/device_registrations.h"
#include "transports/verbs/probe.h"
#include "transports/verbs/registration_cache.h"

namespace ingot::verbs {

class VerbsTransport final : private ConnectionOwner {
 public:
  static constexpr bool kStages = false;
  static constexpr absl::string_view kName = "verbs";
  // Only a read's completion proves that the data is in place: between rails nothing is ordered.
  static constexpr BulkAbilities kBulk = {.reads = true, .writes = false};
  static constexpr size_t kEagerLimit = 6144;

  Component Open(TransportHost& host);
  std::string Address() const { return address_.Serialize(); }
  static bool Joins(const std::string& a, const std::string& b);
  Link* Connect(int peer);

  // What fits however the next rail may announce it.
  static size_t MaxRecord(Link* link) {
    return ring::Shape(std::max(Own(link).ring_bytes, ring::Shape::kSmallest), true).max_payload();
  }
  static std::byte* Reserve(Link* link, size_t bytes) {
    return Own(link).replay.empty() ? RoomFor(Own(link), bytes) : nullptr;
  }
  void Publish(Link* link, size_t bytes);
  static void Push(Link*) {}

  template <class Deliver>
  bool Poll(Deliver&& deliver) {
    if (links_.empty()) return false;
    bool any = TakeCompletions();
    // Delivering never adds to this list: only TakeCompletions does.
    for (VerbsLink* link : with_news_) {
      link->has_news = false;
      Drain(*link, deliver);
    }
    with_news_.clear();
    any |= polled_.Poll([&](VerbsLink& link) { return Drain(link, deliver); });
    return any;
  }
  bool Progress();
  void Arm(Wakeups& wakeups);
  static void Disarm() {}
  static bool Drained(Link*) { return true; }

  MemoryHandle RegisterMemory(Link* link, std::byte* data, size_t bytes);
  void DeregisterMemory(const MemoryHandle& memory) {
    cache_.Release(static_cast<Registration*>(memory.handle));
  }
  void Read(Link* link, const Transfer& transfer);
  MemoryHandle RegisterDevice(Link* link, std::byte* data, const DeviceMemory& memory);
  void ReadToDevice(Link* link, const Transfer& transfer, const DeviceMemory& memory);
  // For windows only.
  MemoryHandle RegisterWindow(Link* link, std::byte* data, size_t bytes);
  void Write(Link* link, const Transfer& transfer);

  Unacknowledged Detach(int peer);

  static constexpr bool kHasRails = true;
  std::string DeviceOf(int peer) const { return links_.at(peer).main->rail->name; }
  std::vector<RailTraffic> ReadsByRail() const;

 private:
  static VerbsLink& Own(Link* link) { return *static_cast<VerbsLink*>(link); }

  template <class Deliver>
  bool Drain(VerbsLink& link, Deliver& deliver) {
    // Until the connection is ready, the numbers of its records are not known.
    if (link.main->state != Connection::State::kReady) [[unlikely]]
      return false;
    const int count = link.rings.Drain([&](Bytes record) {
      if (link.arriving++ != link.received) [[unlikely]]
        return;
      ++link.received;
      deliver(&link, record);
    });
    if (count < 0) [[unlikely]]
      host_->broken.push_back({link.peer, absl::DataLossError("it sent a malformed record")});
    if (!link.replay.empty()) [[unlikely]]
      Resend(link);
    if (link.rings.OwesCredit()) SendCredit(link);
    return count > 0;
  }

  static std::byte* RoomFor(VerbsLink& link, size_t bytes);
  void Post(Connection& connection, const rdma::Write& write);
  void SendCredit(VerbsLink& link);
  bool TakeCompletions();
  void Complete(Connection& connection, const ibv_wc& completion);

  // In bulk.cc.
  void StartTransfer(VerbsLink& link, const Transfer& transfer, Registration* registration,
                     bool writes = false);
  void IssueReads(VerbsLink& link);
  void CompleteRead(Connection& connection);

  // In links.cc.
  VerbsLink& LinkTo(int peer);
  absl::Status BuildLink(VerbsLink& link, const VerbsAddress& theirs);
  absl::Status MakeRings(VerbsLink& link);
  void Dial(Connection& connection);
  void ProgressConnections();
  const Job& job() const override { return host_->job; }
  Connection* ConnectionFor(const Invitation& invitation, const Rail& rail) override;
  void Watch(Connection& connection) override;
  void Ready(Connection& connection) override;

  // In failover.cc.
  void Fail(Connection& connection, absl::Status cause) override;
  void Retract(Connection& connection);
  bool Recover();
  void Salvage(VerbsLink& link);
  void Relink(VerbsLink& link, uint16_t generation);
  void GiveUp(VerbsLink& link);
  void Resend(VerbsLink& link);
  void WarnOfFaults(VerbsLink& link);
  void TakeDeviceEvents(ibv_context* context);
  void CheckLiveness();
  void Ping(Connection& connection);

  // In the order in which they must outlive each other.
  TransportHost* host_ = nullptr;
  VerbsAddress address_;
  Ports ports_;
  CmConnector cm_{*this, ports_};
  std::list<DirectConnector> direct_;
  RegistrationCache cache_;
  DeviceRegistrations device_registrations_;
  std::map<int, VerbsLink> links_;
  platform::Poller poller_;
  std::vector<Connection*> connecting_;
  std::vector<Connection*> failed_;
  Clock::time_point last_checked_;
  std::vector<VerbsLink*> with_news_;
  ring::PollSet<VerbsLink> polled_;
};

}  // namespace ingot::verbs
