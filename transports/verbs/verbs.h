// The transport over InfiniBand, RoCE and iWARP: records are RDMA writes into the peer's ring,
// and large messages are RDMA reads between users' buffers, striped over the rails. In a large job
// only the busiest peers have rings, and only the latest have connections.
#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ring/poll_set.h"
#include "platform/poller.h"
#include "transports/transport.h"
#include "transports/verbs/bounce_buffers.h"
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
  static constexpr size_t kEagerLimit = 16 << 10;

  Component Open(TransportHost& host);
  std::string Address() const { return address_.Serialize(); }
  static bool Joins(const std::string& a, const std::string& b);
  Link* Connect(int peer);
  void Forget(int peer);

  static size_t MaxRecord(Link* link) { return Own(link).max_record; }
  // What the ring takes without waiting for a credit.
  static size_t EagerLimit(Link* link) {
    return std::min<size_t>(Own(link).ring_bytes / 4 * 3, kEagerLimit);
  }
  std::byte* Reserve(Link* link, size_t bytes) {
    VerbsLink& own = Own(link);
    if (own.stage == VerbsLink::Stage::kOpen && own.replay.empty()) return RoomFor(own, bytes);
    Want(own);
    return nullptr;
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
  static void ReleaseProcess() { platform::UnmapMonitor::Stop(); }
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
    const auto deliver_once = [&](Bytes record) {
      if (link.TakeArrival()) deliver(&link, record);
    };
    int count = link.region ? link.rings.Drain(deliver_once) : 0;
    for (; !link.inbox.empty(); link.inbox.pop_front(), ++count) {
      ++link.unreported;
      deliver_once(std::as_bytes(std::span(link.inbox.front())));
    }
    if (count < 0) [[unlikely]]
      host_->broken.push_back({link.peer, absl::DataLossError("it sent a malformed record")});
    if (!link.replay.empty()) [[unlikely]]
      Resend(link);
    ReturnCredit(link);
    return count > 0;
  }
  void ReturnCredit(VerbsLink& link) {
    if (!link.region) return Acknowledge(link, false);
    if (link.rings.OwesCredit()) SendCredit(link);
  }

  static std::byte* RoomFor(VerbsLink& link, size_t bytes);
  void Post(Connection& connection, const rdma::Write& write);
  void SendCredit(VerbsLink& link);
  bool TakeCompletions();
  void Complete(Connection& connection, const ibv_wc& completion);
  void CompleteReceive(Connection& connection, const ibv_wc& completion);

  // In ringless.cc.
  static std::byte* RoomInPool(VerbsLink& link, size_t bytes);
  void SendThroughPool(VerbsLink& link, std::optional<size_t> record_bytes);
  void Acknowledge(VerbsLink& link, bool all);
  static void TakeFromPool(VerbsLink& link, const ibv_wc& completion);

  // In bulk.cc.
  void StartOnHost(VerbsLink& link, PendingRead read);
  void StartWaitingToBounce();
  void StartTransfer(VerbsLink& link, const PendingRead& read);
  void EndTransfer(const PendingRead& read, bool moved);
  void FindRailsForReads(VerbsLink& link);
  void IssueReads(VerbsLink& link);
  void CompleteRead(Connection& connection);

  // In links.cc.
  VerbsLink& LinkTo(int peer);
  absl::Status BuildLink(VerbsLink& link, const VerbsAddress& theirs);
  void OpenLink(VerbsLink& link);
  void Vacate(VerbsLink& link);
  void PrepareMain(VerbsLink& link);
  absl::Status MakeRings(VerbsLink& link);
  void FreeRings(VerbsLink& link);
  void Dial(Connection& connection);
  void ProgressConnections();
  const Job& job() const override { return host_->job; }
  Connection* ConnectionFor(const Invitation& invitation, const Rail& rail) override;
  void Watch(Connection& connection) override;
  void Ready(Connection& connection) override;

  // In budget.cc.
  struct Census {
    ptrdiff_t free = 0;
    ptrdiff_t dialling = 0;
    ptrdiff_t closing = 0;
  };
  void SetBudget();
  Census TakeCensus() const;
  ptrdiff_t MostDialling() const;
  void Want(VerbsLink& link);
  void DialWaiting();
  bool Admit(VerbsLink& link);
  void MakeRoom();
  bool OffersRing(const VerbsLink& link) const { return link.IsBusy() && rings_ < most_rings_; }
  void ReviewRings();

  // In closing.cc.
  void BeginClosing(VerbsLink& link);
  void CancelClosing(VerbsLink& link);
  bool ProgressClosings();
  bool StepTowardsClosed(VerbsLink& link);
  void BeginEpoch(VerbsLink& link);
  void Close(VerbsLink& link);
  void CloseAndResume(VerbsLink& link);

  // In failover.cc.
  void Fail(Connection& connection, absl::Status cause) override;
  void Retract(Connection& connection);
  bool Recover();
  void Salvage(VerbsLink& link);
  void Relink(VerbsLink& link, uint16_t generation);
  void GiveUp(VerbsLink& link);
  void Resend(VerbsLink& link);
  void TakeDeviceEvents(ibv_context* context);
  void CheckLiveness();
  bool IsSilent(Connection& connection, Clock::duration gap);
  void Ping(Connection& connection);

  // In the order in which they must outlive each other.
  TransportHost* host_ = nullptr;
  VerbsAddress address_;
  Ports ports_;
  CmConnector cm_{*this, ports_};
  std::list<DirectConnector> direct_;
  BounceBuffers bounce_;
  RegistrationCache cache_;
  DeviceRegistrations device_registrations_;
  std::map<int, VerbsLink> links_;
  platform::Poller poller_;
  std::vector<Connection*> connecting_;
  std::vector<Connection*> failed_;
  std::list<std::pair<VerbsLink*, PendingRead>> waiting_to_bounce_;
  rdma::CheckTimer checks_;
  std::vector<VerbsLink*> with_news_;
  ring::PollSet<VerbsLink> polled_;

  std::list<VerbsLink*> open_;
  std::list<VerbsLink*> waiting_;
  std::vector<VerbsLink*> closing_;
  bool rationed_ = false;  // Whether the job has more peers than may be open.
  int64_t most_open_ = 0;
  int64_t most_rings_ = 0;
  int64_t rings_ = 0;
  uint32_t passes_ = 0;  // Calls of Progress.
};

}  // namespace ingot::verbs
