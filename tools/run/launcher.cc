// The process that the user started: it passes on signals, input and output, and decides how its
// jobs end.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/diagnostics/profile/folder.h"
#include "platform/limits.h"
#include "tools/run/control.h"
#include "tools/run/ending.h"
#include "tools/run/inquiry.h"
#include "tools/run/output.h"
#include "tools/run/process.h"
#include "tools/run/rank_files.h"
#include "tools/run/run.h"
#include "tools/run/saves.h"
#include "tools/run/universe.h"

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

class Launcher final : World::Owner {
 public:
  Launcher(const Options& options, const Placement& placement, const Settings& settings,
           Saves* saves)
      : saves_(saves),
        options_(options),
        placement_(placement),
        files_(options.output, static_cast<int>(placement.host_of_rank.size())),
        peer_timeout_(settings.peer_timeout_s),
        grace_(settings.grace_ms),
        profile_(ProfileFolder(settings)) {}

  // How the job failed, if it did.
  std::optional<Failure> Run() {
    signals_ = CatchSignals(
        {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT});
    // A parent that has no launcher is at the other end of the input.
    wants_input_ = !options_.parent_port.empty();
    const Universe::Refuse refuse = [this](const std::string& why) {
      platform::WriteAll(STDIN_FILENO, why).IgnoreError();
      Fail({1, "", true});
    };
    Options options = options_;
    if (saves_ != nullptr) {
      const auto variables = saves_->Prepare([this](const std::string& why) {
        Fail({1, why, true});
      });
      options.environment.insert(options.environment.end(), variables.begin(), variables.end());
    }
    universe_.extension = std::bind_front(&Launcher::Serve, this);
    const uint64_t job =
        universe_.Start(options, placement_, wants_input_ ? refuse : nullptr).pmi.job_id();
    while (!universe_.worlds().empty()) Step();
    if (saves_ != nullptr) saves_->Abandon(nullptr, "it has ended");
    // Rank 0 does this itself, if it gets to the end.
    if (!profile_.empty()) remarks_ = ConcludeProfile(profile_, job);
    return Conclude();
  }

 private:
  std::optional<Failure> Conclude() {
    stdout_.Release(true);
    stderr_.Release(true);
    if (!failure_) failure_ = late_failure_;
    if (!failure_ && last_death_ && !any_finalized_)
      failure_ = {last_death_->exit_code, "no rank has survived"};
    if (failure_) Tell(failure_->message);
    for (const std::string& remark : remarks_) Tell(remark);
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

  void Warn(absl::string_view warning) const override {
    if (!options_.quiet) Tell(absl::StrCat("warning: ", warning));
  }

  void Step() {
    // In the background, reading the terminal would stop the job.
    const bool may_read =
        wants_input_ && (isatty(STDIN_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) == getpgrp());
    std::vector<pollfd> set = {{.fd = signals_, .events = POLLIN},
                               {.fd = may_read ? STDIN_FILENO : -1, .events = POLLIN}};
    for (World& world : universe_.worlds()) world.AppendTo(set);
    control_.AppendTo(set);
    const bool timed = failure_ || inquiry_.pending() || stdout_.waiting() || stderr_.waiting();
    poll(set.data(), set.size(), timed ? 25 : static_cast<int>(kTick.count()));
    if (set[0].revents != 0) ForwardSignals();
    if (set[1].revents != 0) ForwardInput();
    for (World& world : universe_.worlds()) world.Serve(set);
    control_.Serve(std::bind_front(&Launcher::Answer, this));
    inquiry_.Conclude(universe_.worlds());
    if (World& first = universe_.worlds().front(); saves_ != nullptr && first.first_label == 0) {
      if (const std::string warning = saves_->Review(first); !warning.empty()) Warn(warning);
    }
    stdout_.Release();
    stderr_.Release();
    if (stdout_.failure()) Fail(*stdout_.failure());
    if (escalations_ == 0 && Clock::now() - last_tick_ >= kTick) Tick();
    if (!failure_ && options_.timeout_s != 0 &&
        Clock::now() - started_at_ >= std::chrono::seconds(options_.timeout_s)) {
      Fail({ETIMEDOUT,
            absl::StrCat("the job was ended by its time limit of ", options_.timeout_s, " s"),
            true});
      grace_ = {};
    }
    if (failure_) Escalate();
    for (World& world : universe_.worlds()) {
      for (const std::string& warning : world.pmi.TakeWarnings()) {
        if (!failure_) Tell(warning);
      }
      if (!world.running())
        any_finalized_ |= std::ranges::any_of(world.pmi.ranks(), &PmiServer::Rank::finalized);
    }
    universe_.RemoveFinished();
  }

  bool Serve(World& world, int rank, const PmiLine& line) {
    if (line["cmd"] == "status") inquiry_.Take(world.first_label + rank, line);
    if (line["cmd"] == "meet" && saves_ != nullptr) saves_->Meet(world, rank, line);
    return line["cmd"] == "status" || (line["cmd"] == "meet" && saves_ != nullptr);
  }

  void Answer(absl::string_view request, const Control::Answer& answer) {
    if (request != "save") return inquiry_.Begin(universe_.worlds(), request == "json", answer);
    if (saves_ == nullptr)
      return answer(absl::FailedPreconditionError(
          "that job cannot be saved, as it was started without --checkpoint-dir"));
    saves_->Request(
        [answer](const absl::StatusOr<std::string>& path) {
          answer(path.ok() ? "saved in " + *path + "\n" : path);
        },
        false);
  }

  void SaveAndEnd() {
    saves_->Request(
        [this](const absl::StatusOr<std::string>& path) {
          Fail({128 + SIGTERM,
                absl::StrCat("the job was ended by SIGTERM; ",
                             path.ok() ? "it is saved, and 'ingot restart " +
                                             options_.checkpoint_folder + "' goes on with it"
                                       : std::string(path.status().message())),
                true});
          grace_ = {};
        },
        true);
  }

  void Tick() {
    last_tick_ = Clock::now();
    if (!warned_of_time_ && IsNearCpuLimit()) {
      warned_of_time_ = true;
      Warn("mpiexec itself will soon be killed" +
           platform::DescribeLimits({platform::Limit::kCpuTime}));
    }
    for (World& world : universe_.worlds()) {
      if (!failure_) world.pmi.LookForDeadlock();
      world.Tick(kTick, peer_timeout_);
    }
  }

  void OnFailure(World& world, const Failure& failure) override {
    if (!universe_.FailSpawn(world, failure.message)) Fail(failure);
  }

  void OnDeath(World& world, int rank, const Failure& failure) override {
    if (universe_.FailSpawn(world, failure.message)) return world.pmi.Died(rank, false);
    // Once the launcher is killing the ranks itself, their deaths are no news.
    const bool news = escalations_ == 0;
    const bool tolerated = options_.tolerates_faults;
    if (news) universe_.AnnounceDeath(world, rank, tolerated);
    world.pmi.Died(rank, news && !tolerated);
    if (!tolerated || interrupted_ || failure_) return Fail(failure);
    if (failure.exit_code == 0) return;
    last_death_ = failure;
    Warn(failure.message + "; the job goes on without it");
  }

  void OnLateFailure(const Failure& failure) override {
    if (!late_failure_) late_failure_ = failure;
  }
  void OnHostLost(const std::string& host) override { universe_.Avoid(host); }
  int RanksOn(const std::string& host) const override { return universe_.RanksOn(host); }
  void CloseInChild() override {
    control_.CloseInChild();
    for (World& world : universe_.worlds()) world.CloseChannels();
  }

  void OnNote(World& world, const std::string& host, const Note& note) override {
    const int label = world.first_label + note.number;
    if (note.kind == Note::kInputTaken) {
      wants_input_ = true;
    } else if (note.kind == Note::kStdout || note.kind == Note::kStderr) {
      const auto text = files_.Take(label, host, note.kind == Note::kStderr, note.body);
      if (!text.ok()) return Fail({1, std::string(text.status().message()), true});
      if (!text->empty()) (note.kind == Note::kStdout ? stdout_ : stderr_).Add(label, *text);
    } else if (note.kind == Note::kWarning && ++agents_warnings_ <= kMostWarnings) {
      Warn(absl::StrCat(world.pmi.rank(note.number).name, ": ", note.body));
    } else if (note.kind == Note::kStopped) {
      inquiry_.NoteStopped(label);
    } else if (note.kind == Note::kRemark) {
      Tell(absl::StrCat(world.pmi.rank(note.number).name, ": ", note.body));
    }
  }

  void ForwardInput() {
    std::string bytes;
    if (ReadSome(STDIN_FILENO, bytes) == 0) return;
    wants_input_ = false;  // Until the agent has passed this on.
    if (!options_.parent_port.empty())
      return Fail({1, "the program that spawned this job has ended without MPI_Finalize", true});
    if (World& first = universe_.worlds().front(); first.first_label == 0)
      first.SendTo(options_.input_rank, Note::kInput, bytes);
  }

  void ForwardSignals() {
    std::string caught;
    ReadSome(signals_, caught);
    for (const char signal : caught) {
      // A scheduler may send it both to this process and to its group.
      if (signal == SIGTERM && saves_ != nullptr) {
        if (!std::exchange(interrupted_, true)) SaveAndEnd();
        continue;
      }
      Broadcast(signal);
      if (signal == SIGTSTP) raise(SIGSTOP);
      if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGQUIT) continue;
      // Ranks may handle the first and carry on. The second ends the job, with no more grace.
      if (std::exchange(interrupted_, true) ||
          !std::ranges::all_of(universe_.worlds(), &World::ready)) {
        Fail({128 + signal, absl::StrCat("the job was ended by signal ", int{signal}, " (",
                                         strsignal(signal), ")")});
        grace_ = std::min(grace_, std::chrono::floor<milliseconds>(Clock::now() - failed_at_));
      }
    }
  }

  void Broadcast(int signal) {
    for (World& world : universe_.worlds()) world.Broadcast(signal);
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
    for (World& world : universe_.worlds()) world.Dismiss(signal == 0);
  }

  Saves* saves_;  // Null without --checkpoint-dir.
  Control control_;
  Inquiry inquiry_;
  const Options& options_;
  const Placement& placement_;
  Universe universe_{*this};
  RankFiles files_;
  Output stdout_{STDOUT_FILENO, "standard output"};
  Output stderr_{STDERR_FILENO, "standard error"};
  int signals_ = -1;
  bool wants_input_ = false;
  bool interrupted_ = false;
  std::optional<Failure> failure_;
  std::optional<Failure> late_failure_;
  std::optional<Failure> last_death_;  // That the job has outlived.
  bool any_finalized_ = false;
  bool warned_of_time_ = false;
  int agents_warnings_ = 0;
  std::chrono::seconds peer_timeout_;
  milliseconds grace_;
  std::string profile_;
  std::vector<std::string> remarks_;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point last_tick_ = Clock::now();
  Clock::time_point failed_at_;
  size_t escalations_ = 0;
};

}  // namespace

int RunJob(const Options& options, const Placement& placement, const Settings& settings) {
  const auto saves = options.checkpoint_folder.empty() ? nullptr : Saves::Open(options);
  if (!saves.ok()) {
    Say(saves.status().message());
    return 2;
  }
  for (int restart = 1;; ++restart) {
    const std::optional<Failure> failure =
        Launcher(options, placement, settings, saves->get()).Run();
    if (!failure) return 0;
    if (failure->final || restart > options.restarts) return failure->exit_code;
    Say(absl::StrCat("starting the job again (", restart, " of ", options.restarts, ")"));
  }
}

int SpawnCommand() {
  std::string input;
  std::optional<std::vector<std::string>> fields;
  while ((!fields || fields->empty()) && ReadSome(STDIN_FILENO, input)) fields = SplitFields(input);
  const auto options = OptionsToSpawn(fields && !fields->empty() ? fields->front() : "", {}, {});
  const absl::Status status = options.ok() ? CheckSettings(*options) : options.status();
  const auto placement = status.ok() ? PlaceHere(*options) : status;
  if (placement.ok()) return RunJob(*options, *placement, SettingsOf(*options));
  platform::WriteAll(STDIN_FILENO, placement.status().message()).IgnoreError();
  return 2;
}

}  // namespace ingot::run
