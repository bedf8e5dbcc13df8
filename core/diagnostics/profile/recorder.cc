// One rank's counts. Every table has a bound, so that memory does not grow with the run.
#include <sched.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <filesystem>
#include <thread>

#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/call.h"
#include "core/base/text.h"
#include "core/diagnostics/observer.h"
#include "core/diagnostics/profile/call_sites.h"
#include "core/diagnostics/profile/folder.h"
#include "platform/host.h"

namespace ingot::profile {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMostComms = 1024;
constexpr size_t kMostWaits = 1 << 16;
// A rank that is killed outright loses at most a quarter of its run, or this much.
constexpr milliseconds kLongestInterval(60'000);
constexpr milliseconds kShortestInterval(1000);

// It costs a fraction of the clock, and is scaled to that afterwards.
int64_t RawTicks() {
#ifdef __x86_64__
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
  return Clock::now().time_since_epoch().count();
#endif
}

// A wait is timed by the clock, and a test as any call is.
struct Waited {
  int64_t Nanoseconds(double rate) const {
    return blocked + static_cast<int64_t>(static_cast<double>(testing_ticks) * rate);
  }

  int64_t blocked = 0;
  int64_t testing_ticks = 0;
};

// The calls that a thread is in. There are several only within the program's callbacks.
struct OpenCalls {
  struct Open {
    CallSites::Site* site;  // Null if it is not counted.
    Tally* comm;
    int64_t start;
    int64_t charged;
    int64_t bytes;
    Waited* in_vain;  // Null unless it is a test that has found nothing.
  };

  int depth = 0;
  int16_t thread = -1;
  std::array<Open, 4> calls{};
};
[[gnu::tls_model("initial-exec")]] constinit thread_local OpenCalls open_calls;

std::atomic<bool> terminating = false;

void OnTerminate(int /*signal*/) {
  const int error = errno;
  terminating = true;
  Presence::Ring();
  errno = error;
}

// hwloc knows too, but takes longer to load than a short job runs.
std::vector<int> BoundProcessors() {
  std::vector<int> processors;
#ifdef __linux__
  cpu_set_t set;
  const bool known = sched_getaffinity(0, sizeof set, &set) == 0;
  for (int i = 0; known && i < CPU_SETSIZE; ++i) {
    if (CPU_ISSET(i, &set)) processors.push_back(i);
  }
#endif
  return processors;
}

bool HasRdmaAdapter() {
  std::error_code ignored;
  return std::filesystem::directory_iterator("/sys/class/infiniband", ignored) !=
         std::filesystem::directory_iterator();
}

class Recorder final : public Observer {
 public:
  absl::Status Attach(Worker& worker, const ProcessManager& manager, bool keeps_house) override {
    const Job& job = worker.job();
    worker_ = &worker;
    supervised_ = manager.supervises();
    ended_ = false;
    // A restored process has another processor's ticks.
    if (rate_ != 0)
      tick_offset_ = first_tick_ +
                     static_cast<int64_t>(Nanoseconds(Clock::now() - began_) / rate_) - RawTicks();
    worker.waiter().TimeWaits();
    folder_ = ProfileFolder(job.settings);
    if (folder_.empty()) return absl::OkStatus();
    std::error_code ignored;
    folder_ = std::filesystem::absolute(folder_, ignored);
    if (manager.spawned()) absl::StrAppend(&folder_, "/spawned-", absl::Hex(job.id()));
    if (job.settings.trace && job.restores == 0) {
      most_events_ = std::max<int64_t>(job.settings.trace_limit / job.size, 1);
      worker.TraceMessages();
    }
    // The call that starts MPI has begun before anything counted.
    if (sites_.all().empty()) ++sites_.Find(current_call, nullptr, nullptr).tally.count;
    processors_ = BoundProcessors();
    struct sigaction action {};
    if (keeps_house && sigaction(SIGTERM, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
      action.sa_handler = OnTerminate;
      action.sa_flags = SA_RESTART;
      sigaction(SIGTERM, &action, nullptr);
    }
    absl::Status status = WritePart(false);
    if (status.ok()) return status;
    folder_.clear();
    return absl::FailedPreconditionError(
        absl::StrCat(status.message(), "; give another folder for the profile"));
  }

  void Detach(bool conclude) override {
    NoteTraffic(!paused_);
    Calibrate();
    registrations_ += static_cast<int64_t>(worker_->registrations());
    if (conclude && !folder_.empty() && worker_->job().rank == 0) {
      for (const std::string& remark : ConcludeProfile(folder_, worker_->job().id())) Say(remark);
    }
    if (conclude) counted_.clear();
    worker_ = nullptr;
    due_ = Clock::time_point::max();
    struct sigaction action {};
    if (sigaction(SIGTERM, nullptr, &action) == 0 && action.sa_handler == OnTerminate)
      std::signal(SIGTERM, SIG_DFL);
    if (terminating) kill(getpid(), SIGTERM);
  }

  void Begin(const Call& call) override {
    OpenCalls& open = open_calls;
    if (open.depth++ >= std::ssize(open.calls)) return;
    OpenCalls::Open& own = open.calls[open.depth - 1];
    own.site = paused_ ? nullptr : &sites_.Find(call.function, call.return_address, call.frame);
    if (own.site == nullptr) return;
    own.bytes = std::max<int64_t>(call.bytes, 0);
    own.site->tally += {1, 0, own.bytes};
    if (call.bytes >= 0 && own.site->sends)
      ++sizes_[std::min<size_t>(std::bit_width(static_cast<uint64_t>(call.bytes)),
                                sizes_.size() - 1)];
    own.comm = &no_comm_;
    if (call.comm != nullptr) {
      if (call.comm->tally == nullptr) [[unlikely]]
        call.comm->tally = &TallyOf(call, *own.site);
      own.comm = static_cast<Tally*>(call.comm->tally);
    }
    *own.comm += {1, 0, own.bytes};
    own.charged = 0;
    own.in_vain = nullptr;
    own.start = Ticks();
  }

  void End() override {
    if (worker_ != nullptr) worker_->waiter().EndIdleTime();
    const int level = --open_calls.depth;
    if (level >= std::ssize(open_calls.calls) || open_calls.calls[level].site == nullptr) return;
    const Part::Event event = Charge(level);
    if (most_events_ != 0) [[unlikely]]
      Trace(event);
  }

  void OnWaited(int peer, Clock::duration time) override {
    if (Waited* waited = WaitedFor(peer)) waited->blocked += std::chrono::nanoseconds(time).count();
  }

  void OnTestedInVain(int peer) override {
    if (Waited* waited = WaitedFor(peer)) InnermostCall().in_vain = waited;
  }

  void OnMessage(int peer, int64_t bytes) override {
    const int64_t number = ++messages_[{peer, bytes >= 0}];
    if (!paused_ && IsOtherRank(peer))
      Trace({Ticks(), number, std::max<int64_t>(bytes, 0),
             bytes >= 0 ? Part::Event::kSend : Part::Event::kArrival, 0, 0, peer});
  }

  void Pause(bool paused) override {
    if (paused == paused_) return;
    NoteTraffic(!paused_);
    if (paused) paused_at_ = Clock::now();
    if (!paused) paused_for_ += Clock::now() - paused_at_;
    paused_ = paused;
  }

  bool IsDue() const override {
    return terminating || Clock::now() > due_.load(std::memory_order_relaxed);
  }

  void Write(bool last) override {
    if (folder_.empty() || worker_ == nullptr) return;
    if (const absl::Status status = ended_ && !last ? absl::OkStatus() : WritePart(last);
        !status.ok() && !std::exchange(warned_, true))
      Say(absl::StrCat("warning: the profile will lack rank ", worker_->job().rank, ": ",
                       status.message()));
    // Ingot's launcher concludes the profile of a job that fails. Under another, nobody would.
    if (!supervised_ && !last && worker_->job().rank == 0) {
      if (terminating) std::this_thread::sleep_for(milliseconds(100));
      ConcludeProfile(folder_, worker_->job().id(), true);
    }
    if (terminating) Detach(false);
  }

  void OnAbort() override {
    if (folder_.empty() || worker_ == nullptr) return;
    if (!ended_) WritePart(false).IgnoreError();
    if (supervised_) return;
    for (const std::string& remark :
         ConcludeProfile(folder_, worker_->job().id(), worker_->job().size > 1))
      Say(remark);
  }

  Totals TotalsOf(absl::string_view function) const override {
    Totals totals;
    const double rate = MeasureRate();
    for (const CallSites::Site& site : sites_.all()) {
      if (!function.empty() && function != site.function) continue;
      totals.calls += static_cast<double>(site.tally.count);
      totals.bytes += static_cast<double>(site.tally.bytes);
      totals.seconds += static_cast<double>(site.tally.time) * rate / 1e9;
    }
    for (const auto& [key, waited] : waits_)
      totals.waiting_seconds += static_cast<double>(waited.Nanoseconds(rate)) / 1e9;
    return totals;
  }

 private:
  static double Nanoseconds(Clock::duration time) { return Seconds(time) * 1e9; }
  int64_t Ticks() const { return RawTicks() + tick_offset_; }
  double MeasureRate() const {
    return Nanoseconds(Clock::now() - began_) /
           static_cast<double>(std::max<int64_t>(Ticks() - first_tick_, 1));
  }
  void Calibrate() { rate_ = MeasureRate(); }
  bool IsOtherRank(int peer) const {
    return worker_ != nullptr && peer >= 0 && peer != worker_->job().rank &&
           !worker_->job().IsForeign(peer);
  }
  static OpenCalls::Open& InnermostCall() {
    return open_calls.calls[std::min<size_t>(open_calls.depth, open_calls.calls.size()) - 1];
  }

  // Null if this thread's call, or that peer, is not counted.
  Waited* WaitedFor(int peer) {
    const CallSites::Site* site = open_calls.depth > 0 ? InnermostCall().site : nullptr;
    if (site == nullptr || !IsOtherRank(peer)) return nullptr;
    if (waits_.size() >= kMostWaits && !waits_.contains({site->number, peer}))
      site = &sites_.Find(site->function, nullptr, nullptr);
    return &waits_[{site->number, peer}];
  }

  // Counts the time of a call so far, and gives its event.
  Part::Event Charge(int level) {
    OpenCalls::Open& call = open_calls.calls[level];
    const int64_t length = Ticks() - call.start;
    const int64_t more = length - std::exchange(call.charged, length);
    call.site->tally.time += more;
    call.comm->time += more;
    if (call.in_vain != nullptr) call.in_vain->testing_ticks += more;
    if (level == 0) mpi_ticks_ += more;
    return {call.start, length, call.bytes, call.site->number,
            std::max<int16_t>(open_calls.thread, 0)};
  }

  void Trace(Part::Event event) {
    if (open_calls.thread < 0) open_calls.thread = threads_++;
    event.thread = open_calls.thread;
    std::ssize(events_) < most_events_ ? events_.push_back(event) : void(++dropped_);
  }

  Tally& TallyOf(const Call& call, const CallSites::Site& site) {
    const std::string name =
        !call.comm->name.empty()
            ? call.comm->name
            : absl::StrCat("unnamed, of ", call.comm_size, " ranks",
                           site.caller.empty() ? "" : ", first used in ", site.caller);
    return comms_[comms_.size() < kMostComms || comms_.contains(name) ? name : "others"];
  }

  // Takes what the worker has sent since the last time.
  void NoteTraffic(bool counts) {
    for (int rank = 0; worker_ != nullptr && rank < worker_->job().size; ++rank) {
      const Peer* peer = worker_->KnownPeer(rank);
      if (peer == nullptr || !IsOtherRank(rank)) continue;
      const Tally now{static_cast<int64_t>(peer->messages), 0, static_cast<int64_t>(peer->bytes)};
      const Tally before = std::exchange(counted_[rank], now);
      if (counts && now.count > before.count)
        traffic_[{rank, std::string(worker_->TransportTo(*peer))}] +=
            {now.count - before.count, 0, now.bytes - before.bytes};
    }
  }

  absl::Status WritePart(bool last) {
    const Job& job = worker_->job();
    worker_->waiter().EndIdleTime();
    std::vector<Part::Event> events(events_.begin(), events_.end());
    for (int level = std::min<int>(open_calls.depth, open_calls.calls.size()); level-- > 0;) {
      if (open_calls.calls[level].site == nullptr) continue;
      const Part::Event unfinished = Charge(level);
      if (std::ssize(events) < most_events_) events.push_back(unfinished);
    }
    NoteTraffic(!paused_);
    Calibrate();
    const auto scaled = [this](int64_t ticks) {
      return static_cast<int64_t>(static_cast<double>(ticks) * rate_);
    };
    const Clock::time_point now = Clock::now();
    Part part{.facts = {job.id(), job.host_id, job.rank, job.size,
                        static_cast<int64_t>(
                            Nanoseconds((paused_ ? paused_at_ : now) - began_ - paused_for_)),
                        scaled(mpi_ticks_), calendar_began_, last ? 1 : 0, has_rdma_ ? 1 : 0,
                        registrations_ + static_cast<int64_t>(worker_->registrations()), dropped_,
                        sizes_},
              .host = job.host,
              .program = program_,
              .processors = processors_};
    std::vector<int32_t> places;  // Of the sites, as the wrappers are left out.
    for (const CallSites::Site& site : sites_.all()) {
      places.push_back(static_cast<int32_t>(part.sites.size()));
      if (site.onward < 0)
        part.sites.push_back({part.Name(site.function),
                              part.Name(site.caller),
                              site.address,
                              {site.tally.count, scaled(site.tally.time), site.tally.bytes}});
    }
    for (const auto& [name, tally] : comms_)
      part.comms.push_back({part.Name(name), {tally.count, scaled(tally.time), tally.bytes}});
    for (const auto& [key, waited] : waits_)
      part.waits.push_back({places[key.first], key.second, waited.Nanoseconds(rate_)});
    for (const auto& [key, tally] : traffic_)
      part.traffic.push_back({key.first, part.Name(key.second), tally.count, tally.bytes});
    for (Part::Event& event : events) {
      const int64_t start = scaled(event.start - first_tick_);
      if (event.site >= 0)
        std::tie(event.length, event.site) =
            std::pair(scaled(event.start + event.length - first_tick_) - start, places[event.site]);
      event.start = start;
    }
    part.events = std::move(events);
    ended_ = last;
    due_ = last ? Clock::time_point::max()
                : now + std::clamp<Clock::duration>((now - began_) / 3, kShortestInterval,
                                                    kLongestInterval);
    return WriteProfilePart(folder_, part);
  }

  const std::string program_ = std::filesystem::path(platform::ExecutablePath()).filename();
  const bool has_rdma_ = HasRdmaAdapter();
  const int64_t calendar_began_ =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const Clock::time_point began_ = Clock::now();
  const int64_t first_tick_ = RawTicks();
  int64_t tick_offset_ = 0;
  double rate_ = 0;  // Nanoseconds for a tick.

  Worker* worker_ = nullptr;
  std::string folder_;  // Empty if it counts only for MPI_T.
  std::vector<int> processors_;
  bool supervised_ = false;
  bool ended_ = false;
  bool warned_ = false;
  std::atomic<Clock::time_point> due_ = Clock::time_point::max();
  bool paused_ = false;
  Clock::time_point paused_at_;
  Clock::duration paused_for_{};

  CallSites sites_;
  int64_t mpi_ticks_ = 0;
  decltype(Part::Facts::sizes) sizes_{};
  std::map<std::string, Tally> comms_;
  Tally no_comm_;
  absl::node_hash_map<std::pair<int32_t, int>, Waited> waits_;  // By site and peer.
  std::map<std::pair<int, std::string>, Tally> traffic_;        // By peer and transport.
  absl::flat_hash_map<int, Tally> counted_;
  int64_t registrations_ = 0;  // With transports that have closed.

  int64_t most_events_ = 0;
  std::deque<Part::Event> events_;
  int64_t dropped_ = 0;
  int16_t threads_ = 0;
  absl::flat_hash_map<std::pair<int, bool>, int64_t> messages_;  // By peer, and whether sent.
};

}  // namespace
}  // namespace ingot::profile

ingot::Observer* ingot::NewObserver() { return new profile::Recorder; }
