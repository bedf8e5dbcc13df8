// One rank's endpoint: it matches messages with receives, and moves them over its transports. It
// knows peers and envelopes, not communicators or launchers. Callers hold the library lock.
//
// This header names no transport, so its users are compiled once for every choice of them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/base/library_lock.h"
#include "core/pt2pt/activity.h"
#include "core/pt2pt/flow_control.h"
#include "core/pt2pt/matcher.h"
#include "core/pt2pt/peer_table.h"
#include "core/pt2pt/rendezvous.h"
#include "core/pt2pt/signature.h"
#include "core/pt2pt/supervisor.h"
#include "core/pt2pt/waiter.h"

namespace ingot {

class Router;

class Worker {
 public:
  Worker(const Job& job, Router& router, PeerTable& table, Supervisor& supervisor)
      : router_(router), peers_(table.size()), job_(job), table_(table), supervisor_(supervisor) {}
  Worker(const Worker&) = delete;

  const Job& job() const { return job_; }
  PeerTable& table() const { return table_; }
  // Returns the index by which to send to a process of another job.
  int AddPeer(ProcessName name);
  // An id that no other call in this job returns.
  ContextId NewContext() { return context::Draw(job_.rank, ++contexts_); }
  // Ends the job with "rank R on HOST: MESSAGE".
  [[noreturn]] void Abort(int exit_code, absl::string_view message);

  // Sending: eager.h and outbox.cc.

  // Sends a small message at once, with no request. If it returns false, use Send.
  bool TrySend(int rank, const Envelope& envelope, const Buffer& buffer);
  // The same inline and with no call, for bytes that share a cache line with their envelope.
  inline bool TrySendLine(int rank, Envelope envelope, const std::byte* data, size_t bytes);
  // With a `failure`, the receive gets that in place of the data.
  void Send(int rank, Request* send, Failure failure = Failure::kNone) noexcept;
  // Sends a copy of a few bytes, in order with other sends, and never waits.
  void SendDetached(int rank, const Envelope& envelope, Bytes bytes);

  // Receiving: eager.h and eager.cc.

  [[gnu::always_inline]] void Receive(Request* receive) noexcept {
    const uint64_t capacity = Request::CapacityOf(receive->buffer);
    unexpected_.empty() ? Post(receive, capacity)
                        : ReceiveAmongUnexpected(receive, capacity, posted_);
  }
  // The same, for when no message is unexpected. `capacity` is the request's field of that name.
  void Post(Request* receive, uint64_t capacity) {
    receive->Reset();
    receive->capacity = capacity;
    posted_.Add(receive);
  }
  // For active messages, which may never come. Such receives are in the way of no other.
  void Listen(Request* receive);
  // Waits a moment for the next record from that rank, or from Request::kAnyone, and takes it with
  // no request if it is a whole message that `selector` selects, which then becomes its envelope.
  // Returns its size; or -1, and then use Receive.
  inline int64_t TryReceive(int rank, Envelope& selector, std::byte* data, uint64_t capacity);

  // The same out of line.
  int64_t TryReceive(int rank, Envelope& selector, const Buffer& buffer);

  // The message that such a receive would get now, if any. `from` is as in a Request.
  Message* Probe(const Envelope& selector, int from) {
    Message* message = unexpected_.Find(selector);
    if (message == nullptr && flow_control_.peers_hold_sends())
      flow_control_.PullFor(selector, from);
    return message;
  }
  // Waits for one. It throws if `from` is lost.
  Message* AwaitMessage(const Envelope& selector, int from);
  // Hides a message from other receives.
  Message::Owner Claim(Message* message);
  void Receive(Request* receive, Message::Owner message) noexcept;

  // The request still completes, with `cancelled` set if it was in time.
  void Cancel(Request* request);

  // One-sided access: rdma.cc.

  bool UsesSharedMemory();
  // Copies between this process and an address in that rank's, if the transport can do so at once.
  bool TryCopy(int rank, std::byte* local, uint64_t remote, size_t bytes, bool writing);
  // Whether the transport to that rank may be able to do the next three.
  bool ReachesWindows(int rank);
  MemoryHandle RegisterWindow(int rank, std::byte* data, size_t bytes);
  void Deregister(const MemoryHandle& memory);
  // Moves the request's contiguous buffer into or out of the region. When it completes the bytes
  // are in place, unless `cancelled` says that the transport declined.
  void MoveDirectly(int rank, Request* request, const Region& region, uint64_t offset,
                    bool writing);

  // Progress: progress.cc. Each of these may give up the library lock.

  // Does what can be done now, and says whether anything happened.
  bool Progress() noexcept;
  // The same for a call that must not wait, and that may be the only one for a long time.
  void Poll();
  // For a call that has no need to poll, but that a program may spin on while others wait for it.
  void PollNowAndThen() {
    if (SkipsPoll()) [[likely]]
      return;
    unpolled_ = 0;
    Poll();
  }
  // Whether that would not poll. If so, it counts as such a call.
  bool SkipsPoll() { return unpolled_ < 63 && ++unpolled_ != 0; }
  // True only if a poll would find nothing. It is in eager.h, and keeps the library lock.
  inline bool PollFindsNothing();

  template <class Done>
  void WaitUntil(Done done) {
    for (Waiter::Idleness idleness; !done();) {
      if (!Progress()) {
        if (waiter_.Pause(idleness)) continue;
        waiter_.SleepUntil(done);
      }
      idleness = {};
    }
  }
  template <class Done>
  void WaitUntil(Done done, Doorbell& doorbell) {
    waiter_.Attach(doorbell);
    const absl::Cleanup detach = [&] { waiter_.Detach(doorbell); };
    WaitUntil(done);
  }
  void Wait(const Request& request) {
    WaitUntil([&] { return request.done(); });
  }
  // The same with no spinning, for a wait that is likely to be long.
  void SleepUntil(absl::FunctionRef<bool()> done) {
    while (!done()) {
      if (!Progress()) waiter_.SleepUntil(done);
    }
  }

  // For the progress thread, while no other is inside MPI. It returns once nothing is pending, or
  // `recalled` holds, for which `bell` is readable, and says whether anything happened.
  bool HasWork() const;
  bool HasOperations() const;
  bool WorkInBackground(int bell, absl::FunctionRef<bool()> recalled);
  bool in_background() const { return in_background_; }
  // Holds one count of the task's `unfinished` until the program is inside MPI again.
  void DeferToProgram(Task& task) { deferred_.push_back(&task); }

  void Spawn(Activity activity) { ready_.push_back(activity.task); }
  // `co_await` it to look again at something that no transport will announce.
  auto NextPoll() {
    struct Awaiter : std::suspend_always {
      void await_suspend(Activity::Handle activity) const { tasks.push_back(&activity.promise()); }
      std::vector<Task*>& tasks;
    };
    return Awaiter{{}, polling_};
  }

  // Losses: failover.cc.

  // Gives a peer up, so that what needs it fails with that message. If it is not `broken` and a
  // transport may still touch a buffer on its behalf, this does nothing and returns false.
  bool Lose(int rank, const std::string& message, bool broken);
  bool has_losses() const { return !lost_.empty(); }
  // Why an operation that needs that rank, or belongs to that task, cannot complete.
  Failure LossFor(int rank, const Task* task = nullptr) const;

  // For diagnostics: inspection.cc.

  // Remembers a collective for a while, to recognise another rank's that differs from it.
  void NoteCollective(ContextId context, int number, Signature signature) {
    if (history_.Add(context, number, signature)) [[unlikely]]
      supervisor_.OnHistoryTurn();
  }
  const CollectiveHistory& history() const { return history_; }
  const UnexpectedMessages& unexpected() const { return unexpected_; }
  const Rendezvous& rendezvous() const { return rendezvous_; }
  Waiter& waiter() { return waiter_; }
  const Waiter& waiter() const { return waiter_; }
  const std::vector<Peer*>& backlog() const { return backlog_; }
  // Blocking probes count as receives.
  std::vector<Request*> PendingReceives() const;
  // Whether only a record from another rank could make anything happen.
  bool IsQuiet() const;
  uint32_t records_received() const { return received_; }
  uint32_t records_sent() const;
  // By "TRANSPORT" or "TRANSPORT/DEVICE".
  std::map<std::string, RailTraffic> TrafficByPath() const;

 private:
  friend FlowControl;
  friend Rendezvous;
  friend Waiter;
  template <class T>
  class Outbox;

  // worker.cc
  Peer& NewPeer(int rank, Route route);
  Peer& PeerFor(int rank);
  Link* Connect(Peer& peer);
  void NoteLink(Peer& peer, Link* link);
  [[noreturn, gnu::noinline]] void Refuse(int rank, absl::string_view cause);
  void Expect(bool holds, const Peer& peer) {
    if (!holds) [[unlikely]]
      Refuse(peer.rank, "it sent a malformed record");
  }
  uint64_t NewId() { return ++ids_; }
  void Complete(Request* request, Request::Stage how = Request::Stage::kDone) {
    request->stage = how;
    if (request->owner != nullptr) [[unlikely]]
      NotifyOwner(*request->owner);
  }
  [[gnu::noinline]] void NotifyOwner(Task& owner);

  // eager.h and eager.cc
  template <bool kLineOnly, class Pack>
  inline bool TrySendWith(int rank, Envelope envelope, size_t bytes, Pack pack);
  bool PollTransports();
  template <bool kLineOnly>
  inline bool TryComplete(Request& receive, Bytes record);
  // These three return false after the last thing that was awaited, when even a look for another
  // record would only delay the caller.
  inline bool Dispatch(Peer& peer, Bytes record);
  template <class T>
  bool DispatchLines(T& transport, Link* link);
  bool DispatchSlowly(Peer& peer, Bytes record);
  bool OnEager(Peer& peer, Bytes record);
  void OnFragment(Peer& peer, Bytes payload);
  void Fill(Peer& peer, Request* receive, Bytes payload);
  Request* TakeReceive(const Envelope& message) { return ReceivesFor(message).Take(message); }
  PostedReceives& ReceivesFor(const Envelope& envelope) {
    return context::SpaceOf(envelope.context) == context::Space::kActiveMessages ? listening_
                                                                                 : posted_;
  }
  void ReceiveAmongUnexpected(Request* receive, uint64_t capacity, PostedReceives& queue);
  void Store(Message::Owner message);

  // outbox.cc
  void SendControl(Peer& peer, const ControlRecord& record);
  bool Flush(Peer& peer);

  // progress.cc
  inline bool HasChores() const;
  bool DoChores();
  bool Housekeep(bool supervisor_readable = false);
  bool HousekeepIfDue(Clock::time_point now);

  // failover.cc
  void OnBroken(const TransportHost::Broken& broken);
  bool FailOver(Peer& peer);
  void OnReplayed(Peer& peer, Bytes record);
  void Fail(Request* request, Failure failure);
  bool FailDoomed();

  Router& router_;
  std::vector<std::unique_ptr<Peer>> peers_;
  PostedReceives posted_;
  UnexpectedMessages unexpected_;
  uint32_t polls_ = 0;
  uint32_t received_ = 0;  // Records.
  uint8_t unpolled_ = 0;
  uint8_t spins_left_ = 0;  // TryReceive serves no other peer, so Progress must have its turn.
  // The peers that a receive from any source spins on, in a circle. Null unless that is all of
  // them.
  Peer* spun_ = nullptr;
  size_t spun_count_ = 0;
  std::vector<Peer*> backlog_;  // Those with something to send, and no room for it.
  std::vector<Task*> ready_;
  std::vector<Task*> polling_;
  FlowControl flow_control_{*this};

  const Job& job_;
  PeerTable& table_;
  Supervisor& supervisor_;
  Rendezvous rendezvous_{*this};
  Waiter waiter_{*this};
  PostedReceives listening_;
  RequestList probes_;
  absl::flat_hash_map<uint64_t, Request*> direct_moves_;
  std::vector<Peer*> lost_;
  bool in_background_ = false;
  std::vector<Task*> deferred_;
  int64_t last_coarse_time_ = 0;
  uint64_t ids_ = 0;
  uint32_t contexts_ = 0;
  Clock::time_point last_housekeeping_;
  CollectiveHistory history_;
};

}  // namespace ingot
