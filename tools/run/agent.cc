// Starts one host's ranks, and relays between them and the launcher. It is their parent, and
// kills them if the launcher goes; the kernel kills them if it goes itself.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "tools/run/channel.h"
#include "tools/run/orders.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ingot::run {
namespace {

using platform::UniqueFd;

// Past this, ranks' output stays in their pipes until the launcher has caught up.
constexpr size_t kMostQueued = 256 << 10;
constexpr std::chrono::milliseconds kHeartbeat(500);

struct Child {
  pid_t process = 0;
  Outlet pmi;
  bool pmi_open = true;
  UniqueFd out;
  UniqueFd err;
};

void SetVariable(const std::string& variable) {
  const size_t equals = variable.find('=');
  setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
}

class Agent {
 public:
  Agent(UniqueFd in, UniqueFd out) : launcher_(std::move(in), std::move(out)) {}

  int Run() {
    // A group of its own keeps the terminal's signals from it; the launcher forwards them.
    setpgid(0, 0);
    signals_ = CatchSignals({SIGCHLD, SIGTERM, SIGINT, SIGHUP});
    while (launcher_.open() && !terminated_ &&
           (!started_ || !children_.empty() || launcher_.outlet().queued() != 0))
      Step();
    Signal(SIGKILL);
    while (wait(nullptr) > 0) continue;
    return started_ && !terminated_ ? 0 : 1;
  }

 private:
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
    poll(set.data(), set.size(), static_cast<int>(kHeartbeat.count()));
    if (Clock::now() - last_beat_ >= kHeartbeat && room && !children_.empty()) {
      last_beat_ = Clock::now();
      launcher_.Send(Note::kAlive, 0);
    }

    launcher_.outlet().Flush();
    const pollfd* ready = set.data() + fixed;
    for (auto& [rank, child] : children_) {
      if (ready++->revents != 0) Relay(rank, child.out, Note::kStdout);
      if (ready++->revents != 0) Relay(rank, child.err, Note::kStderr);
      if (ready++->revents != 0) RelayPmi(rank, child);
    }
    if (set[3].revents != 0) Reap();
    if (set[0].revents != 0) launcher_.Receive();
    while (const auto note = launcher_.Next()) Obey(*note);
    input_.Flush();
    if (input_.queued() == 0 && std::exchange(input_owed_, false))
      launcher_.Send(Note::kInputTaken, 0);
  }

  void Obey(const Note& note) {
    if (note.kind == Note::kOrders) {
      StartAll(note.body);
    } else if (note.kind == Note::kSignal) {
      Signal(note.number);
    } else if (note.kind == Note::kInput) {
      note.body.empty() ? input_.Close() : input_.Write(note.body);
      input_owed_ = !note.body.empty();
    } else if (const auto child = children_.find(note.number); child != children_.end()) {
      child->second.pmi.Write(note.body);
    }
  }

  // Each rank leads a process group, so this reaches what a wrapper script has started too.
  void Signal(int signal) const {
    for (const auto& [rank, child] : children_) kill(-child.process, signal);
  }

  bool Relay(int rank, UniqueFd& pipe, Note::Kind kind) {
    std::string bytes;
    if (pipe && !ReadSome(pipe.get(), bytes)) pipe = {};
    if (!bytes.empty()) launcher_.Send(kind, rank, bytes);
    return !bytes.empty();
  }

  // Bounded, as something that the rank started may go on writing.
  void DrainOutput(int rank, Child& child) {
    for (int i = 0; i < 16 && Relay(rank, child.out, Note::kStdout); ++i) continue;
    for (int i = 0; i < 16 && Relay(rank, child.err, Note::kStderr); ++i) continue;
  }

  void RelayPmi(int rank, Child& child) {
    child.pmi.Flush();
    std::string bytes;
    child.pmi_open = ReadSome(child.pmi.fd(), bytes).has_value();
    if (!bytes.empty()) launcher_.Send(Note::kPmi, rank, bytes);
  }

  void Reap() {
    std::string caught;
    ReadSome(signals_, caught);
    terminated_ |= caught.find_first_not_of(char{SIGCHLD}) != std::string::npos;
    int status = 0;
    for (pid_t process = 0; (process = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto found = std::ranges::find(children_, process,
                                           [](const auto& entry) { return entry.second.process; });
      if (found == children_.end()) continue;
      auto& [rank, child] = *found;
      DrainOutput(rank, child);
      RelayPmi(rank, child);
      if (status != 0) kill(-process, SIGKILL);
      launcher_.Send(Note::kExited, rank, AsBytes(status));
      children_.erase(found);
    }
  }

  void StartAll(const std::string& bytes) {
    const auto orders = Orders::Parse(bytes);
    if (!orders) {
      Say("the launcher is another version of Ingot; install the same one on every host");
      terminated_ = true;
      return;
    }
    started_ = true;
    platform::RaiseDescriptorLimit(4 * orders->ranks.size() + 64);
    const std::vector<platform::Core> cores = platform::AllowedCores();
    size_t processors = 0;
    for (const platform::Core& core : cores) processors += core.size();
    launcher_.Send(Note::kReady, orders->ranks.size() > processors ? 1 : 0);
    for (const std::string& variable : orders->environment) SetVariable(variable);
    [[maybe_unused]] const int ignored = chdir(orders->directory.c_str());
    for (size_t i = 0; i < orders->ranks.size(); ++i) {
      const int rank = orders->ranks[i].rank;
      const absl::Status status =
          Start(*orders, i, ProcessorsFor(orders->binding, cores, i, orders->ranks.size()));
      if (!status.ok())
        return launcher_.Send(Note::kPmi, rank, AbortLine(*orders, rank, 1, status));
    }
  }

  static std::string AbortLine(const Orders& orders, int rank, int exit_code,
                               const absl::Status& why) {
    const std::string message =
        absl::StrCat("rank ", rank, " on ", orders.host, ": ", why.message());
    return absl::StrCat("cmd=abort exitcode=", exit_code,
                        " message=", absl::WebSafeBase64Escape(message.substr(0, 2048)), "\n");
  }

  absl::Status Start(const Orders& orders, size_t index, const std::vector<int>& processors) {
    const auto [rank, program] = orders.ranks[index];
    auto pmi = platform::MakeSocketPair();
    auto in = platform::MakePipe();
    auto out = platform::MakePipe();
    auto err = platform::MakePipe();
    auto lifeline = platform::MakePipe();
    for (const auto* made : {&pmi, &in, &out, &err, &lifeline}) {
      if (!made->ok()) return made->status();
    }
    const pid_t process = fork();
    if (process < 0) return platform::ErrnoStatus("cannot fork");
    setpgid(process, process);  // In both, so that it holds whichever runs first.
    if (process == 0) {
      platform::DieWithParent();
      platform::DieWithPipe(lifeline->first.get());  // For what a wrapper script starts.

      RestoreSignals();
      if (!processors.empty()) platform::BindTo(processors);
      dup2(in->first.get(), STDIN_FILENO);
      dup2(out->second.get(), STDOUT_FILENO);
      dup2(err->second.get(), STDERR_FILENO);
      const int fd = pmi->second.get();
      fcntl(fd, F_SETFD, 0);
      for (const std::string& variable :
           {absl::StrCat("PMI_FD=", fd), absl::StrCat("PMI_RANK=", rank),
            absl::StrCat("PMI_SIZE=", orders.job_size), absl::StrCat("MPI_LOCALRANKID=", index),
            absl::StrCat("MPI_LOCALNRANKS=", orders.ranks.size())}) {
        SetVariable(variable);
      }
      platform::WriteAll(fd, AbortLine(orders, rank, 127, Become(orders.programs.at(program))))
          .IgnoreError();
      _exit(127);
    }
    platform::SetNonBlocking(out->first.get());
    platform::SetNonBlocking(err->first.get());
    lifelines_.push_back(std::move(lifeline->second));
    if (rank == 0) input_ = Outlet(std::move(in->second));
    children_[rank] = {process, Outlet(std::move(pmi->first)), true, std::move(out->first),
                       std::move(err->first)};
    return absl::OkStatus();
  }

  // Returns only if it cannot.
  static absl::Status Become(Program program) {
    for (const std::string& variable : program.environment) SetVariable(variable);
    std::string& name = program.command.at(0);
    // A relative path is looked for in -wdir first, and then where mpiexec was run.
    char* here = realpath(name.c_str(), nullptr);
    const std::string fallback = here != nullptr ? here : "";
    std::free(here);
    if (!program.directory.empty() && chdir(program.directory.c_str()) != 0) {
      return platform::ErrnoStatus("cannot enter " + program.directory);
    }
    if (char* directory = getcwd(nullptr, 0)) setenv("PWD", directory, 1);
    Exec(program.command);
    for (const std::string& other : {"./" + name, fallback}) {
      if (errno != ENOENT || other.empty()) break;
      std::vector<std::string> command = program.command;
      command[0] = other;
      Exec(command);
    }
    return platform::ErrnoStatus("cannot run " + name);
  }

  Channel launcher_;
  int signals_ = -1;
  std::map<int, Child> children_;
  std::vector<UniqueFd> lifelines_;
  Clock::time_point last_beat_ = Clock::now();
  Outlet input_;
  bool input_owed_ = false;
  bool started_ = false;
  bool terminated_ = false;
};

}  // namespace

int RunAgent(UniqueFd in, UniqueFd out) { return Agent(std::move(in), std::move(out)).Run(); }

}  // namespace ingot::run
