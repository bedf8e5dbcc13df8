// The process that the user started: it reaches the agents, serves PMI, and decides how a job ends.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/bytes.h"
#include "core/base/text.h"
#include "platform/host.h"
#include "tools/run/channel.h"
#include "tools/run/orders.h"
#include "tools/run/output.h"
#include "tools/run/pmi_server.h"
#include "tools/run/process.h"
#include "tools/run/run.h"

namespace ingot::run {
namespace {

using std::chrono::milliseconds;

// After a failure, the other ranks get their grace to handle their errors, then SIGTERM, then
// SIGKILL. An agent that does not report back after that is killed itself.
struct Escalation {
  milliseconds after_grace;
  int signal;
};
constexpr Escalation kEscalations[] = {
    {milliseconds(0), SIGTERM}, {milliseconds(250), SIGKILL}, {milliseconds(2700), 0}};
constexpr milliseconds kTick(500);

// Ranks on other hosts get this process's variables, but for those that describe this login.
std::vector<std::string> PortableEnvironment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto starts = [&](const char* prefix) { return absl::StartsWith(*variable, prefix); };
    const auto own = {"DBUS_", "DISPLAY=", "HOST=",       "HOSTNAME=",        "KRB5CCNAME=",
                      "SSH_",  "TMPDIR=",  "XAUTHORITY=", "XDG_RUNTIME_DIR=", "XDG_SESSION_"};
    if (absl::StrContains(*variable, '=') && std::ranges::none_of(own, starts))
      variables.emplace_back(*variable);
  }
  return variables;
}

std::vector<PmiServer::Rank> DescribeRanks(const Placement& placement) {
  std::vector<PmiServer::Rank> ranks;
  ranks.reserve(placement.host_of_rank.size());
  for (const int host : placement.host_of_rank) {
    ranks.push_back({absl::StrCat("rank ", ranks.size(), " on ", placement.hosts[host]), host,
                     placement.program_of_rank[ranks.size()]});
  }
  return ranks;
}

class Launcher {
 public:
  Launcher(const Options& options, const Placement& placement, const Settings& settings)
      : options_(options),
        placement_(placement),
        pmi_(DescribeRanks(placement),
             [this](int rank, const std::string& line) {
               ChannelOf(rank).Send(Note::kPmi, rank, line);
             }),
        peer_timeout_(settings.peer_timeout_s),
        grace_(settings.grace_ms) {}

  // How the job failed, if it did.
  std::optional<Failure> Run() {
    platform::RaiseDescriptorLimit(2 * placement_.hosts.size() + 64);
    signals_ = CatchSignals(
        {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT});
    std::vector<std::vector<Orders::Rank>> ranks_on(placement_.hosts.size());
    for (int rank = 0; rank < std::ssize(placement_.host_of_rank); ++rank) {
      ranks_on[placement_.host_of_rank[rank]].push_back({rank, placement_.program_of_rank[rank]});
    }
    agents_.reserve(ranks_on.size());
    for (size_t host = 0; host < ranks_on.size() && !failure_; ++host) {
      if (const absl::Status status = StartAgent(placement_.hosts[host], std::move(ranks_on[host]));
          !status.ok())
        Fail({1, std::string(status.message())});
    }
    while (std::ranges::any_of(agents_, [](const Agent& agent) { return agent.process != 0; }))
      Step();
    stdout_.Release(true);
    stderr_.Release(true);
    if (!failure_) failure_ = late_failure_;
    if (!failure_) return std::nullopt;
    failure_->final |= interrupted_ || stdout_.broken();
    Tell(failure_->message);
    return failure_;
  }

 private:
  struct Agent {
    std::string host;
    pid_t process;  // 0 once it has ended.
    Channel channel;
    std::vector<Orders::Rank> ranks;
    size_t running;
    bool ready = false;
    milliseconds silent{};
  };

  void Tell(const std::string& message) const {
    if (stderr_.mid_line()) platform::WriteAll(STDERR_FILENO, "\n").IgnoreError();
    if (!stdout_.broken()) Say(message);
  }

  Channel& ChannelOf(int rank) { return agents_[placement_.host_of_rank[rank]].channel; }

  absl::Status StartAgent(const std::string& host, std::vector<Orders::Rank> ranks) {
    auto down = platform::MakePipe();
    auto up = platform::MakePipe();
    if (!down.ok() || !up.ok()) return down.ok() ? up.status() : down.status();
    const bool local = host == platform::HostName();
    const pid_t process = fork();
    if (process < 0) return platform::ErrnoStatus("cannot fork");
    if (process == 0) {
      // Every copy of a channel must close, or its agent would not see the launcher end.
      agents_.clear();
      down->second = {};
      up->first = {};
      _exit(local ? RunAgent(std::move(down->first), std::move(up->second))
                  : BecomeRemoteShell(host, down->first.get(), up->second.get()));
    }
    std::error_code ignored;
    Orders orders{static_cast<int>(placement_.host_of_rank.size()),
                  options_.binding,
                  host,
                  std::filesystem::current_path(ignored),
                  local ? std::vector<std::string>() : PortableEnvironment(),
                  options_.programs,
                  ranks};
    orders.environment.insert(orders.environment.end(), options_.environment.begin(),
                              options_.environment.end());
    agents_.push_back({host, process, Channel(std::move(up->first), std::move(down->second)),
                       std::move(ranks), orders.ranks.size()});
    agents_.back().channel.Send(Note::kOrders, 0, orders.Serialize());
    return absl::OkStatus();
  }

  int BecomeRemoteShell(const std::string& host, int in, int out) const {
    RestoreSignals();
    // It stays in the foreground, to ask for passwords, so the terminal's signals reach it too.
    for (const int signal : {SIGINT, SIGQUIT, SIGTSTP}) std::signal(signal, SIG_IGN);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    std::vector<std::string> command =
        absl::StrSplit(options_.remote_shell, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    command.insert(command.end(), {host, ShellQuote(platform::ExecutablePath()) + " --agent"});
    Exec(command);
    Say(platform::ErrnoStatus("cannot run the remote shell " + command[0]).message());
    return 127;
  }

  void Step() {
    // In the background, reading the terminal would stop the job.
    const bool may_read =
        wants_input_ && (isatty(STDIN_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) == getpgrp());
    std::vector<pollfd> set = {{.fd = signals_, .events = POLLIN},
                               {.fd = may_read ? STDIN_FILENO : -1, .events = POLLIN}};
    for (Agent& agent : agents_)
      set.insert(set.end(), {agent.channel.Interest(), agent.channel.outlet().Interest()});
    const bool timed = failure_ || stdout_.waiting() || stderr_.waiting();
    poll(set.data(), set.size(), timed ? 25 : static_cast<int>(kTick.count()));
    if (set[0].revents != 0) ForwardSignals();
    if (set[1].revents != 0) ForwardInput();
    for (size_t i = 0; i < agents_.size(); ++i) {
      agents_[i].channel.outlet().Flush();
      if (set[2 + 2 * i].revents != 0) Listen(agents_[i]);
    }
    stdout_.Release();
    stderr_.Release();
    if (stdout_.broken()) Fail({128 + SIGPIPE, "the output was closed"});
    if (failure_) return Escalate();
    for (const std::string& warning : pmi_.TakeWarnings()) Tell(warning);
    if (Clock::now() - last_tick_ >= kTick) Tick();
  }

  // Silence is counted in ticks, so that time for which this process was stopped is left out.
  void Tick() {
    last_tick_ = Clock::now();
    pmi_.LookForDeadlock();
    for (Agent& agent : agents_) {
      if (!agent.ready || agent.running == 0) continue;
      agent.silent += kTick;
      if (agent.silent < peer_timeout_) continue;
      const int rank = agent.ranks.front().rank;
      Fail({1, absl::StrCat(pmi_.rank(rank).name, " is lost: its host has been silent for ",
                            peer_timeout_.count(), " s")},
           rank);
      agent.ready = false;  // So that it is not waited for.
    }
  }

  void Listen(Agent& agent) {
    agent.channel.Receive();
    agent.silent = {};

    while (const auto note = agent.channel.Next()) Handle(agent, *note);
    if (agent.channel.open()) return;
    agent.channel.outlet().Close();
    if (!agent.ready) {
      Fail({1, absl::StrCat("cannot start ranks on ", agent.host, "; check that '",
                            options_.remote_shell, " ", agent.host, "' logs in, and that ",
                            platform::ExecutablePath(), " exists there")});
    } else if (agent.running != 0) {
      Fail({1, absl::StrCat(pmi_.rank(agent.ranks.front().rank).name,
                            " is lost: the agent on its host, or the connection to it, has ended")},
           agent.ranks.front().rank);
    }
    waitpid(std::exchange(agent.process, 0), nullptr, 0);
  }

  void Handle(Agent& agent, const Note& note) {
    const int rank = note.number;
    if (note.kind == Note::kReady) {
      agent.ready = true;
      for (const Orders::Rank& each : agent.ranks) pmi_.rank(each.rank).crowded = note.number != 0;
      wants_input_ |= agent.ranks.front().rank == 0;
    } else if (rank < 0 || rank >= std::ssize(placement_.host_of_rank)) {
      Fail({1, "the remote shell garbled the messages from " + agent.host});
    } else if (note.kind == Note::kInputTaken) {
      wants_input_ = true;
    } else if (note.kind == Note::kStdout || note.kind == Note::kStderr) {
      (note.kind == Note::kStdout ? stdout_ : stderr_).Add(rank, note.body);
    } else if (note.kind == Note::kPmi) {
      if (const auto failure = pmi_.Receive(rank, note.body)) Fail(*failure);
    } else if (note.kind == Note::kExited && note.body.size() == sizeof(int)) {
      --agent.running;
      Exited(rank, Load<int>(note.body.data()));
    }
  }

  void Exited(int rank, int status) {
    const PmiServer::Rank& gone = pmi_.rank(rank);
    if (status == 0) {
      if (const auto failure = pmi_.Ended(rank)) Fail(*failure, rank);
      return;
    }
    const Failure failure =
        WIFSIGNALED(status)
            ? Failure{128 + WTERMSIG(status),
                      absl::StrCat(gone.name, " was killed by signal ", WTERMSIG(status), " (",
                                   strsignal(WTERMSIG(status)), ")")}
            : Failure{WEXITSTATUS(status),
                      absl::StrCat(gone.name, " exited with status ", WEXITSTATUS(status))};
    // Nobody waits for a rank that has finalized, so the others may finish their work.
    if (!gone.finalized) return Fail(failure, rank);
    if (!late_failure_) late_failure_ = {failure.exit_code, failure.message, true};
  }

  void ForwardInput() {
    std::string bytes;
    if (ReadSome(STDIN_FILENO, bytes) == 0) return;
    wants_input_ = false;  // Until the agent has passed this on.
    ChannelOf(0).Send(Note::kInput, 0, bytes);
  }

  void ForwardSignals() {
    std::string caught;
    ReadSome(signals_, caught);
    for (const char signal : caught) {
      Broadcast(signal);
      if (signal == SIGTSTP) raise(SIGSTOP);
      if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGQUIT) continue;
      // Ranks may handle the first and carry on. The second ends the job, with no more grace.
      if (std::exchange(interrupted_, true) || !std::ranges::all_of(agents_, &Agent::ready)) {
        Fail({128 + signal, absl::StrCat("the job was ended by signal ", int{signal}, " (",
                                         strsignal(signal), ")")});
        grace_ = std::min(grace_, std::chrono::floor<milliseconds>(Clock::now() - failed_at_));
      }
    }
  }

  void Broadcast(int signal) {
    for (Agent& agent : agents_) agent.channel.Send(Note::kSignal, signal);
  }

  void Fail(const Failure& failure, std::optional<int> ended = std::nullopt) {
    // The first is enough to stop any rank from waiting for long.
    if (ended && !std::exchange(notified_, true)) pmi_.Notify(absl::StrCat("ended=", *ended));

    if (failure_) return;
    failure_ = failure;
    failed_at_ = Clock::now();
  }

  void Escalate() {
    if (escalations_ == std::size(kEscalations) ||
        Clock::now() - failed_at_ < grace_ + kEscalations[escalations_].after_grace)
      return;
    const int signal = kEscalations[escalations_++].signal;
    if (signal != 0) Broadcast(signal);
    for (Agent& agent : agents_) {
      if (agent.process == 0 || (agent.ready && signal != 0)) continue;
      kill(agent.process, SIGKILL);
      waitpid(std::exchange(agent.process, 0), nullptr, 0);
      agent.channel = Channel({}, {});
    }
  }

  const Options& options_;
  const Placement& placement_;
  PmiServer pmi_;
  std::vector<Agent> agents_;
  Output stdout_{STDOUT_FILENO};
  Output stderr_{STDERR_FILENO};
  int signals_ = -1;
  bool wants_input_ = false;
  bool interrupted_ = false;
  std::optional<Failure> failure_;
  std::optional<Failure> late_failure_;
  bool notified_ = false;
  std::chrono::seconds peer_timeout_;
  milliseconds grace_;
  Clock::time_point last_tick_ = Clock::now();
  Clock::time_point failed_at_;
  size_t escalations_ = 0;
};

}  // namespace

int RunJob(const Options& options, const Placement& placement, const Settings& settings) {
  for (int restart = 1;; ++restart) {
    const std::optional<Failure> failure = Launcher(options, placement, settings).Run();
    if (!failure) return 0;
    if (failure->final || restart > options.restarts) return failure->exit_code;
    Say(absl::StrCat("starting the job again (", restart, " of ", options.restarts, ")"));
  }
}

}  // namespace ingot::run
