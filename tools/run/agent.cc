// Starts one host's ranks, and relays between them and the launcher. It is their parent, and
// kills them if the launcher goes; the kernel kills them if it goes itself. In a large job it also
// starts the agents of further hosts, and passes their notes on.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "platform/limits.h"
#include "tools/run/branches.h"
#include "tools/run/child.h"
#include "tools/run/ending.h"
#include "tools/run/foreign.h"
#include "tools/run/pmi_listener.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ingot::run {
namespace {

using platform::UniqueFd;

// Past this, ranks' output stays in their pipes until the launcher has caught up.
constexpr size_t kMostQueued = 256 << 10;
constexpr std::chrono::milliseconds kHeartbeat(500);

// After a rank exits, a filter of its output has this long to finish, and longer if the launcher
// is slow to take what it writes. One that writes to a file shows only by holding PMI_FD, as any
// forgotten background process does, so it gets less.
constexpr std::chrono::seconds kLinger(5);
constexpr std::chrono::seconds kLingerWhenHeldUp(60);
constexpr std::chrono::milliseconds kLingerWithoutPipes(500);

class Agent {
 public:
  Agent(UniqueFd in, UniqueFd out) : launcher_(std::move(in), std::move(out)) {}

  int Run() {
    // A group of its own keeps the terminal's signals from it; the launcher forwards them.
    setpgid(0, 0);
    signals_ = CatchSignals({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
    while (launcher_.open() && !terminated_ &&
           (!started_ || busy() || launcher_.outlet().queued() != 0))
      Step();
    Signal(SIGKILL);
    branches_ = {};
    while (wait(nullptr) > 0) continue;
    return started_ && !terminated_ ? 0 : 1;
  }

 private:
  bool busy() const { return !children_.empty() || !branches_.empty() || branches_to_come_ > 0; }

  void Send(Note::Kind kind, int number, std::string body = "") {
    launcher_.Send({kind, host_, number, std::move(body)});
  }

  void Step() {
    std::vector<pollfd> set = {launcher_.Interest(),
                               launcher_.outlet().Interest(),
                               input_.Interest(),
                               {.fd = signals_, .events = POLLIN}};
    const size_t fixed = set.size();
    const bool room = launcher_.outlet().queued() < kMostQueued;
    for (const auto& [rank, child] : children_) {
      const auto events = static_cast<short>(child.pmi.queued() != 0 ? POLLIN | POLLOUT : POLLIN);
      set.insert(set.end(), {{.fd = room ? child.out.get() : -1, .events = POLLIN},
                             {.fd = room ? child.err.get() : -1, .events = POLLIN},
                             {.fd = child.pmi_open ? child.pmi.fd() : -1, .events = events}});
    }
    listener_.AppendTo(set);
    const auto first_branch = std::ssize(set);
    branches_.AppendTo(set, room);
    poll(set.data(), set.size(), static_cast<int>(kHeartbeat.count()));
    if (Clock::now() - last_beat_ >= kHeartbeat && room && busy()) {
      last_beat_ = Clock::now();
      Send(Note::kAlive, 0);
    }

    launcher_.outlet().Flush();
    auto ready = set.begin() + static_cast<ptrdiff_t>(fixed);
    for (auto& [rank, child] : children_) {
      if (ready++->revents != 0) Relay(rank, child.out, Note::kStdout);
      if (ready++->revents != 0) Relay(rank, child.err, Note::kStderr);
      if (ready++->revents != 0) RelayPmi(rank, child);
    }
    if (std::any_of(ready, set.begin() + first_branch,
                    [](const pollfd& each) { return each.revents != 0; }))
      listener_.Serve([this](int rank) { return Reconnect(rank); });
    branches_.Serve(std::span(set).subspan(first_branch),
                    [this](const Note& note) { launcher_.Send(note); });
    ForgetFinished(room);
    if (set[3].revents != 0) Reap();
    if (set[0].revents != 0) launcher_.Receive();
    for (std::optional<Note> note; !terminated_ && (note = launcher_.Next());) Obey(*note);
    input_.Flush();
    if (input_.queued() == 0 && std::exchange(input_owed_, false)) Send(Note::kInputTaken, 0);
  }

  void Obey(const Note& note) {
    if (!started_) {
      host_ = note.host;
      StartAll(note.body);
    } else if (note.host != host_) {
      if (note.kind == Note::kOrders &&
          Branches::ParentOf(note.host, orders_.numbers.fanout) == host_)
        --branches_to_come_;
      branches_.Send(note);
    } else if (note.kind == Note::kSignal) {
      Signal(note.number);
    } else if (note.kind == Note::kStopped) {
      for (const auto& [rank, child] : children_) {
        siginfo_t found{};
        if (!child.exited &&
            waitid(P_PID, child.process, &found, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
            found.si_pid != 0)
          Send(Note::kStopped, rank);
      }
    } else if (note.kind == Note::kInput) {
      note.body.empty() ? input_.Close() : input_.Write(note.body);
      input_owed_ = !note.body.empty();
    } else if (const auto child = children_.find(note.number); child != children_.end()) {
      if (note.kind == Note::kKill && !child->second.exited) kill(-child->second.process, SIGKILL);
      if (note.body.starts_with("cmd=finalize_ack")) child->second.pmi_in_use = false;
      child->second.pmi.Write(note.body);
    }
  }

  // Each rank leads a process group, so this reaches what a wrapper script has started too.
  // What outlives a rank is left to finish its output, until the last signal.
  void Signal(int signal) const {
    for (const auto& [rank, child] : children_) {
      if (!child.exited || signal == SIGKILL || signal == SIGCONT) kill(-child.process, signal);
    }
  }

  bool Relay(int rank, UniqueFd& pipe, Note::Kind kind) {
    std::string bytes;
    if (pipe && !ReadSome(pipe.get(), bytes)) pipe = {};
    if (!bytes.empty()) Send(kind, rank, bytes);
    return !bytes.empty();
  }

  // Bounded, as something that the rank started may go on writing.
  void DrainOutput(int rank, Child& child) {
    for (int i = 0; i < 16 && Relay(rank, child.out, Note::kStdout); ++i) continue;
    for (int i = 0; i < 16 && Relay(rank, child.err, Note::kStderr); ++i) continue;
  }

  bool RelayPmi(int rank, Child& child) {
    child.pmi.Flush();
    std::string bytes;
    child.pmi_open = ReadSome(child.pmi.fd(), bytes).has_value();
    if (bytes.empty() || child.exited) return false;
    child.pmi_in_use = child.spoke = true;
    Send(Note::kPmi, rank, bytes);
    return true;
  }

  // Refused while the connection is in use, or a rank's child could take its place.
  UniqueFd Reconnect(int rank) {
    const auto found = children_.find(rank);
    if (found == children_.end() || found->second.exited) return {};
    Child& child = found->second;
    for (int i = 0; i < 2 && RelayPmi(rank, child); ++i) continue;
    auto pair = platform::MakeSocketPair();
    if ((child.pmi_open && child.pmi_in_use) || !pair.ok()) return {};
    child.pmi = Outlet(std::move(pair->first));
    child.pmi_open = child.pmi_in_use = true;
    return std::move(pair->second);
  }

  void Reap() {
    std::string caught;
    ReadSome(signals_, caught);
    terminated_ |= caught.find_first_not_of(char{SIGCHLD}) != std::string::npos;
    while (const std::optional<Ending> ending = ReapChild()) {
      const auto found = std::ranges::find_if(children_, [&](const auto& entry) {
        return entry.second.process == ending->process && !entry.second.exited;
      });
      if (found == children_.end()) continue;
      auto& [rank, child] = *found;
      DrainOutput(rank, child);
      RelayPmi(rank, child);
      if (!child.spoke) Advise(rank);
      Send(Note::kExited, rank,
           absl::StrCat(AsBytes(ending->status), BlameLimits(*ending, child.spoke)));
      // A program that its wrapper left behind must not wait for answers.
      shutdown(child.pmi.fd(), SHUT_WR);
      if (rank == orders_.numbers.input_rank) input_.Close();
      child.exited = true;
      child.failed = ending->status != 0;
      child.exited_at = Clock::now();
      if (Finished(rank, child)) children_.erase(found);
    }
  }

  // Once for each program.
  void Advise(int rank) {
    const int program = std::ranges::find(orders_.ranks, rank, &Orders::Rank::rank)->program;
    if (orders_.numbers.job_size == 1 || !orders_.abi.empty() || !advised_.insert(program).second)
      return;
    const std::string advice = AdviseOnAbi(orders_.programs.at(program).command.at(0));
    if (!advice.empty()) Send(Note::kWarning, rank, advice);
  }

  void ForgetFinished(bool had_room) {
    const Clock::time_point before = std::exchange(last_step_, Clock::now());
    for (auto each = children_.begin(); each != children_.end();) {
      auto& [rank, child] = *each;
      if (child.exited && had_room) child.lingered += last_step_ - before;
      each = child.exited && Finished(rank, child) ? children_.erase(each) : std::next(each);
    }
  }

  // Whether to stop waiting for what a rank that has exited left behind.
  bool Finished(int rank, Child& child) {
    const bool held_up = Clock::now() - child.exited_at >= kLingerWhenHeldUp;
    if (!child.out && !child.err) {
      if (child.pmi_open && child.lingered < kLingerWithoutPipes && !held_up) return false;
    } else if (child.lingered < kLinger && !held_up) {
      return false;
    }
    DrainOutput(rank, child);
    if ((child.out || child.err) && !std::exchange(warned_of_output_, true)) {
      Send(Note::kWarning, rank,
           absl::StrCat("a process that it started still holds its output ",
                        (held_up ? kLingerWhenHeldUp : kLinger).count(), " s after it exited",
                        held_up ? ", and mpiexec's output is read too slowly" : "",
                        "; any more is lost. Wait for that process, or redirect its output"));
    }
    if (child.failed) kill(-child.process, SIGKILL);
    lifelines_.push_back(std::move(child.lifeline));
    return true;
  }

  void StartAll(const std::string& bytes) {
    const auto orders = Orders::Parse(bytes);
    if (!orders) {
      Say("the launcher is another version of Ingot; install the same one on every host");
      terminated_ = true;
      return;
    }
    started_ = true;
    orders_ = *orders;
    // A scheduler signals every process, and the launcher is to save the job first.
    if (orders_.MayBeSaved()) std::signal(SIGTERM, SIG_IGN);
    const auto& [protocol, job_size, hosts, fanout, input_rank, other_ranks, binding] =
        orders_.numbers;
    branches_ = Branches(host_, fanout);
    branches_to_come_ = std::clamp<int64_t>(hosts - int64_t{host_ + 1} * fanout, 0, fanout);
    const size_t ranks = orders_.ranks.size();
    platform::RaiseDescriptorLimit(4 * ranks + 2 * branches_to_come_ + 64);
    const auto topology = platform::Topology::Load();
    Send(Note::kReady, ranks + other_ranks > topology.At(platform::Level::kHwthread).size() ? 1 : 0,
         platform::DescribeLimits({platform::Limit::kAddressSpace, platform::Limit::kData}));
    if (!EnterDirectory(orders_)) return;
    for (size_t i = 0; i < ranks; ++i) {
      const int rank = orders_.ranks[i].rank;
      const auto processors = orders_.slots.empty() ? ProcessorsFor(binding, topology, i, ranks)
                                                    : ProcessorsIn(orders_.slots.at(i), topology);
      auto child = processors.ok() ? StartChild(orders_, i, *processors, listener_.name())
                                   : processors.status();
      if (!child.ok()) return Send(Note::kPmi, rank, AbortLine(orders_, rank, 1, child.status()));
      if (binding.report) Send(Note::kRemark, rank, DescribeBinding(*processors, topology));
      if (rank == input_rank) input_ = Outlet(std::move(child->in));
      children_[rank] = *std::move(child);
    }
  }

  // Hosts need not share the launcher's directory, unless a -wdir is relative to it.
  bool EnterDirectory(const Orders& orders) {
    if (orders.directory == "." || chdir(orders.directory.c_str()) == 0) return true;
    const absl::Status why = platform::ErrnoStatus("cannot enter " + orders.directory);
    std::optional<int> displaced;
    for (const auto [rank, program] : orders.ranks) {
      const std::string& own = orders.programs.at(program).directory;
      if (own.empty() && !displaced) displaced = rank;
      if (own.empty() || own.starts_with('/')) continue;
      const absl::Status error = absl::NotFoundError(
          absl::StrCat(why.message(), "; -wdir ", own, " is relative to it, so give a full path"));
      Send(Note::kPmi, rank, AbortLine(orders, rank, 1, error));
      return false;
    }
    std::error_code ignored;
    if (displaced) {
      Send(Note::kWarning, *displaced,
           absl::StrCat(why.message(), "; ranks on that host run in ",
                        std::filesystem::current_path(ignored).string(),
                        ". Choose a folder with -wdir"));
    }
    return true;
  }

  Channel launcher_;
  int host_ = 0;
  Orders orders_;
  Branches branches_;
  int64_t branches_to_come_ = 0;
  std::set<int> advised_;
  PmiListener listener_;
  int signals_ = -1;
  std::map<int, Child> children_;
  std::vector<UniqueFd> lifelines_;  // Of the ranks that have finished.
  Clock::time_point last_beat_ = Clock::now();
  Clock::time_point last_step_ = Clock::now();
  Outlet input_;
  bool input_owed_ = false;
  bool started_ = false;
  bool terminated_ = false;
  bool warned_of_output_ = false;
};

}  // namespace

int RunAgent(UniqueFd in, UniqueFd out) { return Agent(std::move(in), std::move(out)).Run(); }

}  // namespace ingot::run
