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
      : router_(router),
        peers_(table.size()),
        job_(job),
        table_(table),
        supervisor_(supervisor),
        contexts_(context::FirstOf(job.rank)) {}
  Worker(const Worker&) = delete;

  const Job& job() const { return job_; }
  PeerTable& table() const { return table_; }
  // An id that no other call returns, in this job or in any that it has met.
  ContextId NewContext() { return context::From(context::Space::kCommunicator, ++contexts_); }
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
  // The same, while the supervisor or any of those descriptors may have news that `done` looks at.
  void SleepUntil(absl::FunctionRef<bool()> done, std::span<const pollfd> descriptors) {
    waiter_.Watch(&descriptors);
    const absl::Cleanup unwatch = [&] { waiter_.Unwatch(&descriptors); };
    SleepUntil(done);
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
  // Runs `work` as that thread would: it keeps the library lock, and calls nothing of the
  // program's.
  bool InBackground(absl::FunctionRef<bool()> work);
  bool in_background() const { return in_background_; }
  // Holds one count of the task's `unfinished` until the program is inside MPI again.
  void DeferToProgram(Task& task) { deferred_.push_back(&task); }

  void Spawn(Activity activity) { ready_.push_back(activity.task); }
  // `co_await` it to look again at something that no transport will announce.
  // With `worthwhile`, only once that holds; only another rank's call may bring that about.
  auto NextPoll(const std::function<bool()>* worthwhile = nullptr) {
    struct Awaiter : std::suspend_always {
      void await_suspend(Activity::Handle activity) const {
        polling.push_back({&activity.promise(), worthwhile});
      }
      std::vector<Polling>& polling;
      const std::function<bool()>* worthwhile;
    };
    return Awaiter{{}, polling_, worthwhile};
  }

  // For saving the process: quiesce.cc.

  // Does what can be done without the program, until there is a lull.
  void Settle();
  // Around a change of transports, while every rank is quiet and nothing is in flight.
  void Unplug();
  void Replug();

  // Processes of other jobs: foreigners.cc.

  // Call it before the job's id is used, or a peer is introduced.
  void AwaitJob() { supervisor_.AwaitJob(); }
  // Returns the index by which to send to it.
  int AddPeer(const Introduction& introduction, std::string address);
  // Frees the indexes of those that are not `in_use`, unless a link to them is alive.
  void RemoveForeigners(absl::FunctionRef<bool(int)> in_use);
  // For a process that finalizes: waits until they have had all that it has sent.
  void PartFromForeigners();

  // Losses: losses.cc.

  // Why some of a communicator's operations can no longer complete.
  struct Closure {
    Failure all = Failure::kNone;
    Failure collectives = Failure::kNone;
    Failure wildcards = Failure::kNone;  // Receives from any source.
  };

  // Gives a peer up, so that what needs it fails with that message. If it is not `broken` and a
  // transport may still touch a buffer on its behalf, this does nothing and returns false.
  bool Lose(int rank, const std::string& message, bool broken);
  bool IsLost(int rank) const {
    return peers_[rank] != nullptr && peers_[rank]->loss != Failure::kNone;
  }
  // What is pending there fails at the next housekeeping.
  void Close(ContextId context, Closure closure);
  // Tells a peer of a revocation, in order with what else is sent there.
  void SendRevocation(int rank, ContextId context, uint64_t members);
  const Peer* KnownPeer(int rank) const { return peers_[rank].get(); }

  // Whether a rank is lost that the job cannot do without.
  bool is_doomed() const { return fatal_ != Failure::kNone; }
  // Why an operation in that context cannot complete. `rank` is its peer, as in Request::from.
  Failure LossFor(int rank, ContextId context) const {
    return troubled_ ? FindLoss(rank, context) : Failure::kNone;
  }
  // Whether a failure that is not acknowledged holds up the receives from any source there.
  bool Stalls(ContextId context) const {
    return troubled_ && job_.tolerates_faults &&
           FindLoss(Request::kAnyone, context) != FindLoss(Request::kNobody, context);
  }
  Failure LossForCollectives(ContextId context) const {
    return LossFor(Request::kNobody, context::WithKind(context, Signature::kInternal));
  }
  // Takes what the transports and the supervisor have to tell, and fails what is doomed.
  bool Housekeep(bool supervisor_readable = false);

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
  absl::string_view TransportTo(const Peer& peer) const;
  uint64_t registrations() const;
  // Has the supervisor told of every message, which none then passes by a shortcut.
  void TraceMessages() { attentive_ = traces_ = true; }

 private:
  friend FlowControl;
  friend Rendezvous;
  friend Waiter;
  template <class T>
  class Outbox;
  struct Polling {
    Task* task;
    const std::function<bool()>* worthwhile;
  };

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
  [[gnu::cold]] void Attend(const Peer& peer, Bytes record);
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
  bool HousekeepIfDue(Clock::time_point now);

  // failover.cc
  void OnBroken(const TransportHost::Broken& broken);
  bool FailOver(Peer& peer);
  void OnReplayed(Peer& peer, Bytes record);

  // foreigners.cc
  void OnBye(Peer& peer);
  void GiveUpDeparted();

  // losses.cc
  void DrainTransports();
  void ForgetInTransports(int rank);
  void DropLinks(Peer& peer);
  Failure FindLoss(int rank, ContextId context) const;
  void Fail(Request* request, Failure failure);
  bool FailDoomed();
  void DiscardUnexpected(absl::FunctionRef<bool(const Message&)> unwanted);

  Router& router_;
  std::vector<std::unique_ptr<Peer>> peers_;
  PostedReceives posted_;
  UnexpectedMessages unexpected_;
  uint32_t polls_ = 0;
  uint32_t received_ = 0;   // Records.
  bool troubled_ = false;   // A peer is lost, or a context is closed.
  bool attentive_ = false;  // A wait is being timed, or messages are traced.
  bool traces_ = false;
  uint8_t unpolled_ = 0;
  uint8_t spins_left_ = 0;  // TryReceive serves no other peer, so Progress must have its turn.
  // The peers that a receive from any source spins on, in a circle. Null unless that is all of
  // them.
  Peer* spun_ = nullptr;
  size_t spun_count_ = 0;
  std::vector<Peer*> backlog_;  // Those with something to send, and no room for it.
  std::vector<Task*> ready_;
  std::vector<Polling> polling_;
  FlowControl flow_control_{*this};

  const Job& job_;
  PeerTable& table_;
  Supervisor& supervisor_;
  Rendezvous rendezvous_{*this};
  Waiter waiter_{*this};
  PostedReceives listening_;
  RequestList probes_;
  absl::flat_hash_map<uint64_t, Request*> direct_moves_;
  Failure fatal_ = Failure::kNone;
  absl::flat_hash_map<ContextId, Closure> closures_;
  std::vector<int> departed_;  // They have said Bye, and their links are yet to go.
  bool in_background_ = false;
  bool replugged_ = false;
  std::vector<Task*> deferred_;
  int64_t last_coarse_time_ = 0;
  uint64_t ids_ = 0;
  uint64_t contexts_;
  Clock::time_point last_housekeeping_;
  CollectiveHistory history_;
};

}  // namespace ingot
