#include "tools/run/saves.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/bootstrap/requests.h"
#include "core/checkpoint/process/image_format.h"
#include "tools/run/saved_job.h"

namespace ingot::run {
namespace {

// Less than INGOT_CONNECT_TIMEOUT, as the ranks that have come serve no links meanwhile.
constexpr std::chrono::seconds kTimeToSettle(20);
constexpr std::chrono::milliseconds kAskAgain(250);

class Saver final : public Saves {
 public:
  Saver(std::string folder, platform::UniqueFd lock, int every_s, int earlier, bool resumes)
      : folder_(std::move(folder)),
        lock_(std::move(lock)),
        every_s_(every_s),
        number_(earlier),
        whole_(resumes ? earlier : 0) {}

  std::vector<std::string> Prepare(std::function<void(const std::string&)> refuse) override {
    refuse_ = std::move(refuse);
    restoring_ = whole_ != 0;
    phase_ = Phase::kIdle;
    last_ = false;
    meeting_ = {};
    ended_ = Clock::now();
    std::vector<std::string> variables = {absl::StrCat(kSavesVariable, "=", folder_)};
    if (restoring_)
      variables.push_back(
          absl::StrCat(kRestoreVariable, "=", image::FolderOfSave(folder_, whole_)));
    return variables;
  }

  void Request(Done done, bool last) override {
    last_ |= last;
    // With the end near, a save that is under way will do.
    const bool joins = last && (phase_ == Phase::kSettling || phase_ == Phase::kWriting);
    (joins ? served_ : waiting_).push_back(std::move(done));
  }

  void Meet(World& world, int rank, const PmiLine& line) override {
    const SaveRound round = line.Value<SaveRound>("value").value_or(SaveRound{-1});
    const bool current = restoring_ ? round.save == SaveRound::kRestoring
                                    : round.save == number_ && phase_ != Phase::kIdle;
    if (!current) return world.pmi.Reply(rank, "met");
    meeting_.ranks.insert(rank);
    meeting_.sums = {round.save, round.step, meeting_.sums.sent + round.sent,
                     meeting_.sums.received + round.received, meeting_.sums.busy + round.busy};
    if (meeting_.problem.empty()) meeting_.problem = line.Decoded("problem");
    if (round.step == Step::kSettle && !meeting_.problem.empty())
      return Abandon(&world, meeting_.problem);
    if (std::ssize(meeting_.ranks) < world.size()) return;
    if (round.step == Step::kClose) phase_ = Phase::kWriting;
    if (round.step == Step::kChecked && !meeting_.problem.empty())
      refuse_("cannot restart: " + meeting_.problem);
    if (round.step == Step::kWritten && Conclude(world) && last_) return;
    if (round.step == Step::kReopened) {
      phase_ = Phase::kIdle;
      restoring_ = false;
      ended_ = Clock::now();
    }
    Dismiss(world);
  }

  std::string Review(World& world) override {
    const Clock::time_point now = Clock::now();
    const auto& ranks = world.pmi.ranks();
    const auto gone =
        std::ranges::find_if(ranks, [](const auto& each) { return each.finalized || each.exited; });
    const bool all_in = std::ranges::all_of(ranks, &PmiServer::Rank::takes_notices);
    if (gone != ranks.end()) {
      Abandon(&world, gone->name + " has left MPI");
    } else if (phase_ == Phase::kIdle && !restoring_) {
      if (!waiting_.empty() ||
          (all_in && every_s_ != 0 && now - ended_ >= std::chrono::seconds(every_s_)))
        Begin(world);
    }
    if (phase_ == Phase::kSettling && now - began_ > kTimeToSettle) {
      int late = 0;
      while (meeting_.ranks.contains(late)) ++late;
      Abandon(&world, absl::StrCat(ranks[late].name, " has not come to rest in ",
                                   kTimeToSettle.count(), " s"));
    }
    if (phase_ == Phase::kSettling && all_in && now - asked_ > kAskAgain) {
      asked_ = now;
      world.pmi.Notify(absl::StrCat("save=", number_));
    }
    return gone == ranks.end() ? std::exchange(warning_, "") : "";
  }

  void Abandon(World* world, const std::string& why) override {
    served_.splice(served_.end(), waiting_);
    meeting_.problem = why;
    Report(absl::AbortedError(why));
    phase_ = Phase::kIdle;
    restoring_ = false;
    ended_ = Clock::now();
    if (world != nullptr) Dismiss(*world);
  }

 private:
  using Step = SaveRound::Step;
  enum class Phase : uint8_t { kIdle, kSettling, kWriting, kReopening };

  void Begin(World& world) {
    served_.splice(served_.end(), waiting_);
    phase_ = Phase::kSettling;
    began_ = Clock::now();
    asked_ = {};
    std::error_code error;
    const std::string path = image::FolderOfSave(folder_, ++number_);
    std::filesystem::create_directory(path, error);
    if (error) Abandon(&world, absl::StrCat("cannot create ", path, ": ", error.message()));
  }

  bool Conclude(const World& world) {
    const absl::Status status = !meeting_.problem.empty()
                                    ? absl::AbortedError(meeting_.problem)
                                    : SavedJob{number_, world.size(), every_s_}.Commit(folder_);
    if (status.ok()) whole_ = number_;
    Report(status);
    phase_ = Phase::kReopening;
    return status.ok();
  }

  void Report(const absl::Status& status) {
    const bool under_way = phase_ == Phase::kSettling || phase_ == Phase::kWriting;
    const std::string path = image::FolderOfSave(folder_, number_);
    const std::string problem = absl::StrCat("cannot save the job: ", status.message());
    std::error_code ignored;
    if (under_way && !status.ok()) std::filesystem::remove_all(path, ignored);
    // Those that come by themselves fail for the same reason again and again.
    if (under_way && !status.ok() && served_.empty() && !std::exchange(warned_, true))
      warning_ = problem + "; it goes on";
    if (status.ok()) warned_ = false;
    for (const Done& done : std::exchange(served_, {}))
      done(status.ok() ? absl::StatusOr<std::string>(path) : absl::AbortedError(problem));
  }

  void Dismiss(World& world) {
    const auto [ranks, sums, problem] = std::exchange(meeting_, {});
    for (const int rank : ranks)
      world.pmi.Reply(rank, problem.empty() ? "met value=" + Encoded(AsBytes(sums))
                                            : "met problem=" + Encoded(problem));
  }

  struct Meeting {
    std::set<int> ranks;
    SaveRound sums{};
    std::string problem;
  };

  const std::string folder_;
  const platform::UniqueFd lock_;
  const int every_s_;
  int number_;  // Of the latest attempt.
  int whole_;   // The save to go on from, or 0.
  std::function<void(const std::string&)> refuse_;
  Phase phase_ = Phase::kIdle;
  bool restoring_ = false;
  bool last_ = false;
  bool warned_ = false;
  std::string warning_;
  Meeting meeting_;
  std::list<Done> served_;
  std::list<Done> waiting_;  // For the next.
  Clock::time_point began_;
  Clock::time_point asked_;
  Clock::time_point ended_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Saves>> Saves::Open(const Options& options) {
  std::error_code error;
  const std::string folder = std::filesystem::absolute(options.checkpoint_folder, error);
  std::filesystem::create_directories(folder, error);
  if (error)
    return absl::FailedPreconditionError(
        absl::StrCat("cannot create ", folder, ": ", error.message()));
  // Such a lock is not inherited, so it ends with this process whatever becomes of the agents.
  platform::UniqueFd lock(open((folder + "/lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) return platform::ErrnoStatus("cannot write in " + folder);
  if (lockf(lock.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
    return absl::FailedPreconditionError("another job is running with the checkpoint folder " +
                                         folder);
  const auto earlier = SavedJob::Read(folder);
  if (!earlier.ok() && !absl::IsNotFound(earlier.status())) return earlier.status();
  if (earlier.ok() && !options.resumes && !options.quiet) {
    Say(absl::StrCat(
        "warning: ", folder,
        " holds a save, which this job's first will replace; 'ingot restart' would go on from it"));
  }
  return std::make_unique<Saver>(folder, std::move(lock), options.checkpoint_every_s,
                                 earlier.ok() ? earlier->save : 0, options.resumes);
}

}  // namespace ingot::run
