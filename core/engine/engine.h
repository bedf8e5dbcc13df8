// Moves messages between the ranks of a job: matching, protocols, progress and waiting. It knows
// ranks of the job and envelopes, not communicators. Callers hold the library lock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/base/call.h"
#include "core/base/clock.h"
#include "core/base/library_lock.h"
#include "core/base/ref.h"
#include "core/engine/activity.h"
#include "core/engine/matcher.h"
#include "core/engine/network.h"
#include "core/engine/peer.h"
#include "core/engine/request.h"
#include "core/engine/signature.h"

namespace ingot {

class Engine {
 public:
  // Joins the job, or ends it with a message. There is one engine, shared by all who ask while
  // it lives; the last reference to go waits for the other ranks, and leaves the job.
  static std::shared_ptr<Engine> Acquire();
  // Null if there is none.
  static Engine* Current() { return current_; }

  Engine(const Engine&) = delete;
  ~Engine();

  const Job& job() const { return network_.bootstrap.job(); }
  const NodeMap& nodes() const { return network_.bootstrap.nodes(); }
  PmiClient* launcher() { return network_.bootstrap.launcher(); }

  // Ends the job with "rank R on HOST: MESSAGE".
  [[noreturn]] void Abort(int exit_code, absl::string_view message);

  // A number that no other call in this job returns, with two low bits for the caller's use.
  uint64_t NewContext() { return static_cast<uint64_t>(job().rank + 1) << 40 | ++contexts_ << 2; }

  // Sends a small message at once, with no request. If it returns false, use Send.
  [[gnu::always_inline]] bool TrySendNow(int rank, const Envelope& envelope, const Buffer& buffer) {
    Peer* peer = peers_[rank].get();
    const int64_t bytes = buffer.bytes();
    if (peer == nullptr || bytes > peer->quick_limit || !peer->sends.empty() ||
        bytes + kMessageOverhead > peer->allowance || buffer.on_device()) [[unlikely]] {
      return false;
    }
    return network_.transports.With(
        peer->route, [&](auto& transport) __attribute__((always_inline)) {
          if constexpr (std::remove_reference_t<decltype(transport)>::kStages) return false;
          std::byte* record = transport.Reserve(peer->link, sizeof(EagerRecord) + bytes);
          if (record == nullptr) [[unlikely]]
            return false;
          Pack(buffer, 0, bytes, record + sizeof(EagerRecord));
          new (record) EagerRecord{Kind::kEager, static_cast<uint32_t>(bytes), envelope.ByField()};
          transport.Publish(peer->link, sizeof(EagerRecord) + bytes);
          transport.Push(peer->link);
          peer->allowance -= bytes + kMessageOverhead;
          peer->messages += 1;
          peer->bytes += bytes;
          return true;
        });
  }

  // The same for bytes that fit in a cache line with their envelope, on the fastest transports.
  [[gnu::always_inline]] bool TrySendLine(int rank, Envelope envelope, const std::byte* data,
                                          size_t bytes) {
    Peer* peer = peers_[rank].get();
    if (peer == nullptr || static_cast<int64_t>(bytes) > peer->quick_limit ||
        bytes > kLineRecord - sizeof(EagerRecord) || !peer->sends.empty() ||
        peer->allowance < 2 * kMessageOverhead) [[unlikely]] {
      return false;
    }
    return network_.transports.With(
        peer->route, [&](auto& transport) __attribute__((always_inline)) {
          if constexpr (Peeks<decltype(transport)>) {
            Link* link = peer->link;
            if (!transport.HasLine(link)) [[unlikely]]
              return false;
            std::byte* record = transport.ReserveLine(link);
            peer->allowance -= static_cast<int64_t>(bytes) + kMessageOverhead;
            peer->messages += 1;
            peer->bytes += bytes;
            new (record) EagerRecord{Kind::kEager, static_cast<uint32_t>(bytes), envelope};
            CopyFew(record + sizeof(EagerRecord), data, bytes);
            transport.PublishLine(link, record, sizeof(EagerRecord) + bytes);
            return true;
          }
          return false;
        });
  }

  // With a `failure`, the receive gets that in place of the data.
  void Send(int rank, Request* send, Failure failure = Failure::kNone) noexcept;

  // Sends a copy of a few bytes, in order with other sends, and never waits.
  void SendDetached(int rank, const Envelope& envelope, Bytes bytes);

  [[gnu::always_inline]] void Receive(Request* receive) noexcept {
    receive->Reset();
    Message* message = unexpected_.Find(receive->envelope);
    if (message == nullptr) return posted_.Add(receive);
    Receive(receive, unexpected_.Remove(message));
  }

  // False, too, while a message is claimed.
  bool AllIsExpected() const { return unexpected_bytes_ == 0; }
  // Receive, for when that is so, there is no owner, and the buffer is `bytes` at its address on
  // the host.
  void Post(Request* receive, size_t bytes) {
    receive->Reset();
    receive->plain_room = static_cast<int64_t>(bytes);
    posted_.Add(receive);
  }

  // Waits a moment for that rank's next record, and takes it if it is the whole message, with no
  // request. Returns its size; or -1, and then use Receive. The envelope has no wildcard.
  [[gnu::always_inline]] int64_t TryReceiveNow(int rank, Envelope envelope, std::byte* data,
                                               size_t room) {
    Peer* peer = peers_[rank].get();
    // Now and then it declines, so that other peers are served too.
    if (peer == nullptr || !peer->peekable || !posted_.empty() || !unexpected_.empty() ||
        !backlog_.empty() || ++peeks_ == 0) [[unlikely]] {
      return -1;
    }
    return network_.transports.With(
        peer->route, [&](auto& transport) __attribute__((always_inline))->int64_t {
          if constexpr (Peeks<decltype(transport)>) {
            Bytes record;
            for (int tries = kPeeks; (record = transport.Peek(peer->link)).empty();) {
              if (--tries == 0) return -1;
            }
            transport.ExpectReply(peer->link);
            const auto& header = *reinterpret_cast<const EagerRecord*>(record.data());
            const size_t bytes = record.size() - sizeof header;
            if (bytes > room || header.kind != Kind::kEager || header.total != bytes ||
                header.envelope != envelope) [[unlikely]] {
              return -1;
            }
            CopyBytes(data, record.data() + sizeof header, bytes);
            transport.Consume(peer->link, record);
            ++received_;
            Charge(*peer, bytes);
            return static_cast<int64_t>(bytes);
          }
          return -1;
        });
  }

  // The message that such a receive would get now, if any. Claim hides it from other receives.
  Message* Probe(const Envelope& receive) { return unexpected_.Find(receive); }
  // Waits for one. It throws if `from`, as in a Request, is lost.
  Message* AwaitMessage(const Envelope& selector, int from);
  Message::Owner Claim(Message* message) { return unexpected_.Remove(message); }
  void Receive(Request* receive, Message::Owner message) noexcept;

  // The request still completes, with `cancelled` set if it was in time.
  void Cancel(Request* request);

  bool has_losses() const { return !lost_.empty(); }
  // Why an operation that needs that rank, or belongs to that task, cannot complete.
  Failure LossFor(int rank, const Task* task = nullptr) const;

  // Remembers a collective for a while, to recognise another rank's that differs from it.
  void NoteCollective(uint64_t context, int number, Signature signature) {
    begun_[begun_count_++ % begun_.size()] = {context, current_call, number, signature};
    if (begun_count_ % (begun_.size() / 2) == 0) [[unlikely]]
      CheckCollectives(32);
  }

  // windows.cc

  bool UsesSharedMemory();
  // Whether the transport to that rank may be able to do the next three.
  bool ReachesWindows(int rank);
  Exposure ExposeWindow(int rank, std::byte* data, size_t bytes);
  void Conceal(const Exposure& exposure);
  // Moves the request's contiguous buffer into or out of the region. When it completes the bytes
  // are in place, unless `cancelled` says that the transport declined.
  void MoveDirectly(int rank, Request* request, const Region& region, uint64_t offset,
                    bool writing);

  // Takes a record as if a transport had brought it from that rank.
  void Deliver(int rank, Bytes record);

  void Spawn(Activity activity) { ready_.push_back(activity.task); }
  // `co_await` it to look again at something that no transport will announce.
  auto NextPoll() {
    struct Awaiter : std::suspend_always {
      void await_suspend(Activity::Handle activity) const { tasks.push_back(&activity.promise()); }
      std::vector<Task*>& tasks;
    };
    return Awaiter{{}, polling_};
  }

  // Does what can be done now, for a call that must not wait.
  void Poll();
  // For a call that has no need to poll, but that a program may spin on while others wait for it.
  void PollNowAndThen() {
    if (++unpolled_ % 64 == 0) [[unlikely]]
      Poll();
  }

  template <class Done>
  void WaitUntil(Done done) {
    for (Idleness idleness; !done();) {
      if (Progress() || (!Idle(idleness) && SleepUntil(done))) idleness = {};
    }
  }
  void Wait(const Request& request) {
    WaitUntil([&] { return request.done(); });
  }

 private:
  static constexpr int kPeeks = 1024;  // About a microsecond.

  struct Idleness {
    uint32_t polls = 0;
    Clock::time_point since;
  };

  // A thread that sleeps.
  struct Waiter {
    const char* call;
    absl::FunctionRef<bool()> done;
    Clock::time_point since;
    bool reported = false;
  };

  struct Begun {
    uint64_t context;
    const char* call;
    int number;
    Signature signature;
  };

  // One side of a large message.
  struct Rendezvous {
    Request* request;
    bool sending;
    uint64_t remaining;  // Bytes that are not yet accounted for.
    uint64_t remote_id = 0;
    Exposure exposure;
    // The part that this side has asked its transport to move.
    uint64_t bulk_offset = 0;
    uint64_t bulk_bytes = 0;
    bool by_relay = false;  // It is in the hands of the paths for devices.
    bool far_device = false;
  };

  Engine() = default;

  // engine.cc
  void Start();
  Peer& NewPeer(int rank, Route route);
  Peer& PeerFor(int rank);
  Link* LinkOf(Peer& peer);
  [[noreturn]] void Refuse(int rank, absl::string_view cause);

  void Report();

  // progress.cc
  bool Progress() noexcept;
  bool DoChores();
  bool Tend();
  bool TendIfDue(Clock::time_point now);
  // False when it is time to sleep.
  bool Idle(Idleness& idleness);
  void Sleep(absl::FunctionRef<bool()> done);

  // losses.cc
  void OnBroken(const TransportHost::Broken& broken);
  bool Reroute(Peer& peer);
  void OnReplayed(Peer& peer, Bytes record);
  void HearLauncher(bool read);
  void Lose(Peer& peer, const std::string& message);
  bool FailDoomed();

  // watch.cc. The first returns, always true, once it is done or something has happened.
  bool SleepUntil(absl::FunctionRef<bool()> done);
  void Watch(Waiter& waiter);
  bool IsQuiet() const;
  bool IsBlocked() const;
  std::string DescribeWait() const;
  // Among so many of the oldest unexpected messages.
  void CheckCollectives(size_t most = 1024);

  void Complete(Request* request) {
    request->stage = Request::Stage::kDone;
    if (request->owner != nullptr && --request->owner->unfinished == 0)
      ready_.push_back(request->owner);
  }

  // Stores part of a message. A failure is the request's to report.
  [[gnu::always_inline]] static void Deposit(Request& receive, const std::byte* from,
                                             uint64_t offset, uint64_t bytes) {
    const auto unpack = [&]() __attribute__((always_inline)) {
      Unpack(from, static_cast<int64_t>(offset), static_cast<int64_t>(bytes), receive.buffer);
    };
    receive.buffer.on_device() ? Attempt(receive.failure, unpack) : unpack();
  }

  // eager.cc
  bool PollTransports();
  bool Dispatch(Peer& peer, Bytes record);
  void Handle(Peer& peer, Bytes record);
  bool OnEager(Peer& peer, Bytes record);
  template <class T>
  bool ReceiveLines(T& transport, Link* link);
  void OnMore(Peer& peer, Bytes payload);
  void Fill(Peer& peer, Request* receive, Bytes payload);
  void KeepEager(Peer& peer, Bytes record);
  void Keep(Message::Owner message);
  [[gnu::always_inline]] void Charge(Peer& peer, uint64_t bytes, int64_t messages = 1) {
    peer.until_grant -= static_cast<int64_t>(bytes) + messages * kMessageOverhead;
    if (peer.until_grant <= 0 && !peer.starved) [[unlikely]]
      GrantIfPossible(peer);
  }
  void GrantIfPossible(Peer& peer);
  void Expect(bool holds, const Peer& peer) {
    if (!holds) [[unlikely]]
      Refuse(peer.rank, "it sent a malformed record");
  }

  // outbox.cc
  void Control(Peer& peer, const ControlRecord& record);
  bool Flush(Peer& peer);
  template <class T>
  class Outbox;

  // rendezvous.cc
  OfferRecord MakeOffer(Peer& peer, Request* send);
  void OnOffer(Peer& peer, const OfferRecord& offer);
  void Accept(Peer& peer, Request* receive, const OfferRecord& offer);
  void OnControl(Peer& peer, const ControlRecord& record);
  void OnClear(Peer& peer, const ControlRecord& clear);
  void OnCancel(Peer& peer, const ControlRecord& cancel);
  void OnData(Peer& peer, Bytes record);
  void OnBulkFinished(uint64_t id, bool moved);
  Rendezvous& Lookup(Peer& peer, uint64_t id, bool sending);
  void Account(uint64_t id, uint64_t bytes);

  // device_paths.cc, in a build with an accelerator.
  class Relay;
  bool TrySendCopy(Peer& peer, Request& send);
  Exposure ExposeOnDevice(Peer& peer, Request& send);
  void AcceptOnDevice(Peer& peer, uint64_t id, const OfferRecord& offer);
  void AfterReadOnDevice(uint64_t id, bool moved);
  void OnRelay(Peer& peer, const ControlRecord& record);
  void CountDeviceTraffic(const char* path, uint64_t bytes);

  static inline Engine* current_ = nullptr;

  std::vector<std::unique_ptr<Peer>> peers_;
  PostedReceives posted_;
  UnexpectedMessages unexpected_;
  int64_t unexpected_bytes_ = 0;
  uint32_t polls_ = 0;
  uint8_t peeks_ = 0;
  uint8_t unpolled_ = 0;
  uint32_t received_ = 0;  // Records.
  std::vector<Peer*> backlog_;
  std::vector<Task*> ready_;
  std::vector<Task*> polling_;
  Network network_;

  std::vector<Peer*> starved_;
  absl::node_hash_map<uint64_t, Rendezvous> rendezvous_;
  absl::flat_hash_map<uint64_t, Request*> direct_moves_;
  uint64_t next_id_ = 1;
  uint64_t contexts_ = 0;
  std::map<std::string, RailTraffic> device_traffic_;  // By path.
  Clock::time_point last_tended_;
  bool leaving_ = false;  // Past this point a peer may close its connections.

  std::vector<Peer*> lost_;
  std::vector<int> ended_;  // As the launcher tells, and not yet lost.
  bool condemned_ = false;  // The launcher is ending the job.
  Clock::time_point first_loss_;
  Clock::time_point last_heard_;

  std::vector<Waiter*> waiters_;
  RequestList probes_;
  uint64_t naps_ = 0;
  int wave_ = 0;
  std::string last_report_;
  std::array<Begun, 256> begun_{};
  uint32_t begun_count_ = 0;
};

}  // namespace ingot
