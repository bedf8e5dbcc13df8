// The process that the user started: it reaches the agents, serves PMI, and decides how a job ends.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/text.h"
#include "platform/host.h"
#include "platform/limits.h"
#include "tools/run/branches.h"
#include "tools/run/ending.h"
#include "tools/run/orders.h"
#include "tools/run/output.h"
#include "tools/run/pmi_server.h"
#include "tools/run/process.h"
#include "tools/run/rank_files.h"
#include "tools/run/remote.h"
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
constexpr int kMostWarnings = 8;  // From agents: every host of a large job may have the same one.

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
             [this](int rank, const std::string& line) { SendTo(rank, Note::kPmi, line); }),
        branches_(Branches::kLauncher, options.fanout),
        files_(options.output, static_cast<int>(placement.host_of_rank.size())),
        peer_timeout_(settings.peer_timeout_s),
        grace_(settings.grace_ms) {}

  // How the job failed, if it did.
  std::optional<Failure> Run() {
    platform::RaiseDescriptorLimit(2 * std::min<size_t>(placement_.hosts.size(), options_.fanout) +
                                   64);
    signals_ = CatchSignals(
        {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT});
    std::vector<std::vector<Orders::Rank>> ranks_on(placement_.hosts.size());
    for (int rank = 0; rank < std::ssize(placement_.host_of_rank); ++rank) {
      ranks_on[placement_.host_of_rank[rank]].push_back({rank, placement_.program_of_rank[rank]});
    }
    agents_.reserve(ranks_on.size());
    for (std::vector<Orders::Rank>& ranks : ranks_on) StartAgent(std::move(ranks));
    while (std::ranges::any_of(agents_, &Agent::running)) Step();
    return Conclude();
  }

 private:
  struct Agent {
    int number;
    std::string host;
    std::vector<std::string> command;
    std::vector<Orders::Rank> ranks;
    std::string memory_limits;
    bool running = true;
    bool ready = false;
    milliseconds silent{};
  };

  std::optional<Failure> Conclude() {
    stdout_.Release(true);
    stderr_.Release(true);
    if (!failure_) failure_ = late_failure_;
    if (failure_) Tell(failure_->message);
    for (const Output* output : {&stdout_, &stderr_}) {
      const std::optional<Failure>& lost = output->failure();
      if (!lost) continue;
      if (!failure_ || failure_->message != lost->message) Tell(lost->message);
      if (!failure_) failure_ = lost;
      failure_->final = true;
    }
    if (failure_) failure_->final |= interrupted_;
    return failure_;
  }

  // Standard output is the last place left to say that standard error cannot be written.
  void Tell(const std::string& message) const {
    if (message.empty()) return;
    const bool diverted = stderr_.failure() && !stderr_.failure()->message.empty();
    const bool mid_line = (diverted ? stdout_ : stderr_).mid_line();
    platform::WriteAll(diverted ? STDOUT_FILENO : STDERR_FILENO,
                       absl::StrCat(mid_line ? "\n" : "", "ingot: ", message, "\n"))
        .IgnoreError();
  }

  void Warn(absl::string_view warning) const {
    if (!options_.quiet) Tell(absl::StrCat("warning: ", warning));
  }

  void SendTo(int rank, Note::Kind kind, const std::string& body) {
    branches_.Send({kind, placement_.host_of_rank[rank], rank, body});
  }

  void StartAgent(std::vector<Orders::Rank> ranks) {
    const int number = static_cast<int>(agents_.size());
    const std::string& host = placement_.hosts[number];
    const bool local = host == platform::HostName() && number < options_.fanout;
    std::error_code ignored;
    Orders orders{.numbers = {.job_size = static_cast<int>(placement_.host_of_rank.size()),
                              .hosts = static_cast<int>(placement_.hosts.size()),
                              .fanout = options_.fanout,
                              .input_rank = options_.input_rank,
                              .binding = options_.binding},
                  .host = host,
                  .abi = options_.abi,
                  .directory = local ? "." : std::filesystem::current_path(ignored),
                  .programs = options_.programs,
                  .ranks = ranks};
    if (!local) orders.remote_command = RemoteCommand(options_.remote_shell, host);
    orders.environment = EnvironmentToSend(orders.remote_command);
    orders.environment.insert(orders.environment.end(), options_.environment.begin(),
                              options_.environment.end());
    for (const Orders::Rank& each : ranks) {
      if (!options_.pinned.empty()) orders.slots.push_back(options_.pinned[each.rank].slot);
    }
    agents_.push_back({number, host, orders.remote_command, std::move(ranks)});
    branches_.Send({Note::kOrders, number, 0, orders.Serialize()});
  }

  void Step() {
    // In the background, reading the terminal would stop the job.
    const bool may_read =
        wants_input_ && (isatty(STDIN_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) == getpgrp());
    std::vector<pollfd> set = {{.fd = signals_, .events = POLLIN},
                               {.fd = may_read ? STDIN_FILENO : -1, .events = POLLIN}};
    branches_.AppendTo(set, true);
    const bool timed = failure_ || stdout_.waiting() || stderr_.waiting();
    poll(set.data(), set.size(), timed ? 25 : static_cast<int>(kTick.count()));
    if (set[0].revents != 0) ForwardSignals();
    if (set[1].revents != 0) ForwardInput();
    branches_.Serve(std::span(set).subspan(2), [this](const Note& note) { Handle(note); });
    stdout_.Release();
    stderr_.Release();
    pmi_.AnnounceDeaths();
    if (stdout_.failure()) Fail(*stdout_.failure());
    if (escalations_ == 0 && Clock::now() - last_tick_ >= kTick) Tick();
    if (!failure_ && options_.timeout_s != 0 &&
        Clock::now() - started_at_ >= std::chrono::seconds(options_.timeout_s)) {
      Fail({ETIMEDOUT,
            absl::StrCat("the job was ended by its time limit of ", options_.timeout_s, " s"),
            true});
      grace_ = {};
    }
    if (failure_) return Escalate();
    for (const std::string& warning : pmi_.TakeWarnings()) Tell(warning);
  }

  // Silence is counted in ticks, so that time for which this process was stopped is left out.
  void Tick() {
    last_tick_ = Clock::now();
    if (!failure_) pmi_.LookForDeadlock();
    if (!warned_of_time_ && IsNearCpuLimit()) {
      warned_of_time_ = true;
      Warn("mpiexec itself will soon be killed" +
           platform::DescribeLimits({platform::Limit::kCpuTime}));
    }
    for (Agent& agent : agents_) {
      if (!agent.ready || !agent.running) continue;
      agent.silent += kTick;
      if (agent.silent < peer_timeout_) continue;
      const std::string why = absl::StrCat("has been silent for ", peer_timeout_.count(), " s");
      if (!Lose(agent, "its host " + why)) {
        Warn(absl::StrCat(agent.host, " ", why, "; its last output may be lost"));
        Dismiss(agent);
      }
      agent.ready = false;  // So that it is not waited for.
    }
  }

  void Ended(Agent& agent, const std::string& limits) {
    if (agent.ready) {
      Lose(agent, "the agent on its host, or the connection to it, has ended" + limits);
    } else {
      Fail({1, absl::StrCat("cannot start ranks on ", agent.host, AdviseOnRemote(agent.command),
                            limits)});
    }
    Forget(agent);
  }

  // The agents that it has started cannot be reached without it.
  void Forget(Agent& agent) {
    agent.running = false;
    const size_t first = (agent.number + size_t{1}) * options_.fanout;
    for (size_t i = first; i < std::min(first + options_.fanout, agents_.size()); ++i) {
      if (agents_[i].running) Ended(agents_[i], "; it was reached through " + agent.host);
    }
  }

  // Gives up the agent's ranks. False if all had exited already.
  bool Lose(const Agent& agent, const std::string& why) {
    bool any = false;
    for (const Orders::Rank& each : agent.ranks) {
      if (pmi_.rank(each.rank).exited) continue;
      any = true;
      Died(each.rank, {1, absl::StrCat(pmi_.rank(each.rank).name, " is lost: ", why)});
    }
    return any;
  }

  void Handle(const Note& note) {
    if (note.host < 0 || note.host >= std::ssize(agents_))
      return Fail({1, "the remote shell garbled the messages from a host"});
    Agent& agent = agents_[note.host];
    const int rank = note.number;
    agent.silent = {};
    if (!agent.running) return;
    if (note.kind == Note::kEnded) {
      if (note.number != 0) Fail({1, note.body});
      Ended(agent, note.body);
    } else if (note.kind == Note::kReady) {
      agent.ready = true;
      agent.memory_limits = note.body;
      for (const Orders::Rank& each : agent.ranks) pmi_.rank(each.rank).crowded = note.number != 0;
      wants_input_ |=
          options_.input_rank >= 0 && placement_.host_of_rank[options_.input_rank] == note.host;
    } else if (rank < 0 || rank >= std::ssize(placement_.host_of_rank)) {
      Fail({1, "the remote shell garbled the messages from " + agent.host});
    } else if (note.kind == Note::kInputTaken) {
      wants_input_ = true;
    } else if (note.kind == Note::kStdout || note.kind == Note::kStderr) {
      const auto text = files_.Take(rank, agent.host, note.kind == Note::kStderr, note.body);
      if (!text.ok()) return Fail({1, std::string(text.status().message()), true});
      if (!text->empty()) (note.kind == Note::kStdout ? stdout_ : stderr_).Add(rank, *text);
    } else if (note.kind == Note::kPmi) {
      std::optional<Failure> failure = pmi_.Receive(rank, note.body);
      if (failure && absl::StrContains(failure->message, "MPI_ERR_NO_MEM") &&
          !absl::StrContains(failure->message, "ulimit"))
        failure->message += agent.memory_limits;
      if (failure) Fail(*failure);
    } else if (note.kind == Note::kWarning && ++agents_warnings_ <= kMostWarnings) {
      Warn(absl::StrCat(pmi_.rank(rank).name, ": ", note.body));
    } else if (note.kind == Note::kRemark) {
      Tell(absl::StrCat(pmi_.rank(rank).name, ": ", note.body));
    } else if (note.kind == Note::kExited && note.body.size() >= sizeof(int)) {
      Exited(rank, Load<int>(note.body.data()), note.body.substr(sizeof(int)));
    }
  }

  void Exited(int rank, int status, const std::string& limits) {
    const PmiServer::Rank& gone = pmi_.rank(rank);
    Failure failure{ExitCodeOf(status),
                    absl::StrCat(gone.name, " ", DescribeEnding(status), limits)};
    // Nobody waits for a rank that has finalized, so the others may finish their work.
    if (status != 0 && !gone.finalized) return Died(rank, failure);
    failure.final = true;
    if (status != 0 && !late_failure_) late_failure_ = failure;
    if (const auto problem = pmi_.Ended(rank)) Died(rank, *problem);
  }

  // Once the launcher is killing the ranks itself, their deaths are no news.
  void Died(int rank, const Failure& failure) {
    pmi_.Died(rank, escalations_ == 0);
    Fail(failure);
  }

  void ForwardInput() {
    std::string bytes;
    if (ReadSome(STDIN_FILENO, bytes) == 0) return;
    wants_input_ = false;  // Until the agent has passed this on.
    SendTo(options_.input_rank, Note::kInput, bytes);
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
    for (const Agent& agent : agents_) branches_.Send({Note::kSignal, agent.number, signal});
  }

  void Fail(const Failure& failure) {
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
      if (agent.running && (!agent.ready || signal == 0)) Dismiss(agent);
    }
  }

  void Dismiss(Agent& agent) {
    branches_.Send({Note::kDismiss, agent.number});
    Forget(agent);
  }

  const Options& options_;
  const Placement& placement_;
  PmiServer pmi_;
  Branches branches_;
  RankFiles files_;
  std::vector<Agent> agents_;
  Output stdout_{STDOUT_FILENO, "standard output"};
  Output stderr_{STDERR_FILENO, "standard error"};
  int signals_ = -1;
  bool wants_input_ = false;
  bool interrupted_ = false;
  std::optional<Failure> failure_;
  std::optional<Failure> late_failure_;
  bool warned_of_time_ = false;
  int agents_warnings_ = 0;
  std::chrono::seconds peer_timeout_;
  milliseconds grace_;
  Clock::time_point started_at_ = Clock::now();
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
