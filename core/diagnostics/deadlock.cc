#include "core/diagnostics/deadlock.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/call.h"
#include "core/base/text.h"
#include "platform/host.h"

namespace ingot {
namespace {

constexpr std::chrono::seconds kBlockedAfter(1);
constexpr std::chrono::seconds kPollingAfter(3);
constexpr std::chrono::milliseconds kLongestPollingGap(150);
constexpr size_t kMostListed = 8;
constexpr size_t kMostAwaited = 64;
constexpr size_t kLongestDescription = 1024;

std::string DescribePending(const char* verb, int rank, const Envelope* envelope) {
  std::string text =
      absl::StrCat(verb, rank == Request::kAnyone ? " any rank" : absl::StrCat(" rank ", rank));
  if (envelope == nullptr || !context::IsPointToPoint(envelope->context)) return text;
  return absl::StrCat(
      text, " with ",
      envelope->tag == MPI_ANY_TAG ? "any tag" : absl::StrCat("tag ", envelope->tag));
}

}  // namespace

std::string DeadlockWatch::ListPending(Phase phase, std::set<int>& awaited) const {
  if (phase.leaving) return "the other ranks";
  std::vector<std::string> pending;
  const auto add = [&](const char* verb, int rank, const Envelope* envelope = nullptr) {
    if (rank >= 0 && awaited.size() < kMostAwaited) awaited.insert(rank);
    pending.push_back(DescribePending(verb, rank, envelope));
  };
  for (const Waiter::Reason* reason : worker_.waiter().reasons()) {
    if (const int rank = reason->rank(); rank >= 0) add(reason->words, rank);
  }
  for (const Request* receive : worker_.PendingReceives()) {
    if (receive->from != Request::kNobody) add("a message from", receive->from, &receive->envelope);
  }
  for (const auto& [id, side] : worker_.rendezvous().sides())
    add(side.sending ? "a receive by" : "the data from", side.request->peer->rank,
        &side.request->envelope);
  for (const Peer* peer : worker_.backlog()) add("room at", peer->rank);
  if (const size_t count = pending.size(); count > kMostListed) {
    pending.resize(kMostListed);
    pending.push_back(absl::StrCat("and ", count - kMostListed, " more"));
  }
  return absl::StrJoin(pending, ", ");
}

std::string DeadlockWatch::Describe(Phase phase) const {
  std::set<int> awaited;
  const std::string pending = ListPending(phase, awaited);
  const auto sleepers = worker_.waiter().sleepers();
  const auto call = [](std::string* out, const Sleeper* sleeper) { *out += sleeper->call; };
  return absl::StrCat("in ",
                      sleepers.empty() ? absl::StrCat("a loop of ", current_call)
                                       : absl::StrJoin(sleepers, " and ", call),
                      pending.empty() ? "" : " for ", pending);
}

RankStatus DeadlockWatch::Status(Phase phase) const {
  const Clock::time_point now = Clock::now();
  const auto sleepers = worker_.waiter().sleepers();
  const bool polls =
      now - last_poll_ < kLongestPollingGap && now - polling_since_ > kLongestPollingGap;
  std::set<int> awaited;
  RankStatus status{"communicating", current_call, 0, "", ListPending(phase, awaited)};
  status.awaited = absl::StrJoin(awaited, ",");
  if (sleepers.empty() && !polls) return status;
  status.state = sleepers.empty() ? "polling" : "waiting";
  status.call = sleepers.empty() ? polling_call_ : sleepers.front()->call;
  status.milliseconds =
      Milliseconds(now - (sleepers.empty() ? polling_since_ : sleepers.front()->since));
  return status;
}

// Whether only a record from another rank could let this one go on.
bool DeadlockWatch::IsBlocked(Phase phase) const {
  const auto sleepers = worker_.waiter().sleepers();
  // Any other thread might yet send, unless MPI is over for it.
  const bool no_other_thread = !LibraryLock::enabled() || (phase.leaving && !phase.sessions_open) ||
                               platform::CountThreads() == sleepers.size() + phase.own_threads;
  // The launcher counts the records of one job alone.
  const bool isolated =
      !worker_.table().has_met_others() && !worker_.waiter().watches_descriptors();
  // A sleeper's own poll may have run a user's function, and be in it still.
  return no_other_thread && isolated && !LibraryLock::AnyReleased() &&
         (outside_work == 0 || phase.leaving) && worker_.IsQuiet() &&
         std::ranges::none_of(sleepers, [](const Sleeper* each) { return each->done(); });
}

void DeadlockWatch::ReportLongWait(Sleeper& sleeper, Phase phase) const {
  const Job& job = worker_.job();
  const int64_t seconds = job.settings.wait_report_s;
  if (seconds == 0 || Clock::now() - sleeper.since < std::chrono::seconds(seconds) ||
      std::exchange(sleeper.reported, true))
    return;
  Say(absl::StrCat(worker_.table().Describe(job.rank), " has waited ", seconds, " s ",
                   Describe(phase)));
}

std::optional<ProcessManager::Blocked> DeadlockWatch::Examine(const Sleeper& sleeper, Phase phase,
                                                              int wave) {
  if (!worker_.job().settings.deadlock || Clock::now() - sleeper.since < kBlockedAfter ||
      !IsBlocked(phase))
    return std::nullopt;
  return Report(phase, wave, false);
}

std::optional<ProcessManager::Blocked> DeadlockWatch::ExaminePolling(Phase phase, int wave) {
  const Clock::time_point now = Clock::now();
  const uint32_t received = worker_.records_received();
  const bool paused = now - std::exchange(last_poll_, now) > kLongestPollingGap;
  if (std::exchange(records_when_polling_, received) != received || paused) polling_since_ = now;
  polling_call_ = current_call;
  if (!worker_.job().settings.deadlock || now - polling_since_ < kPollingAfter ||
      !worker_.waiter().sleepers().empty() || !IsBlocked(phase))
    return std::nullopt;
  return Report(phase, wave, true);
}

std::optional<ProcessManager::Blocked> DeadlockWatch::Report(Phase phase, int wave, bool polling) {
  const uint32_t sent = worker_.records_sent();
  const uint32_t received = worker_.records_received();
  ProcessManager::Blocked report{
      absl::StrCat(worker_.waiter().transitions(), ".", sent, ".", received),
      static_cast<int32_t>(sent - received), wave, polling};
  if (std::exchange(last_, report) == report) return std::nullopt;
  report.description = Describe(phase).substr(0, kLongestDescription);
  return report;
}

}  // namespace ingot
