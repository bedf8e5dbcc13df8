#include "core/diagnostics/deadlock.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "platform/host.h"

namespace ingot {
namespace {

constexpr std::chrono::seconds kBlockedAfter(1);
constexpr size_t kMostListed = 8;
constexpr size_t kLongestDescription = 1024;

std::string DescribePending(const char* verb, int rank, const Envelope& envelope) {
  std::string text =
      absl::StrCat(verb, rank == Request::kAnyone ? " any rank" : absl::StrCat(" rank ", rank));
  if (!context::IsPointToPoint(envelope.context)) return text;
  return absl::StrCat(text, " with ",
                      envelope.tag == MPI_ANY_TAG ? "any tag" : absl::StrCat("tag ", envelope.tag));
}

}  // namespace

std::string DeadlockWatch::Describe(Phase phase) const {
  std::vector<std::string> pending;
  for (const Request* receive : worker_.PendingReceives()) {
    if (receive->from != Request::kNobody)
      pending.push_back(DescribePending("a message from", receive->from, receive->envelope));
  }
  for (const auto& [id, side] : worker_.rendezvous().sides()) {
    pending.push_back(DescribePending(side.sending ? "a receive by" : "the data from",
                                      side.request->peer->rank, side.request->envelope));
  }
  for (const Peer* peer : worker_.backlog())
    pending.push_back(absl::StrCat("room at rank ", peer->rank));
  if (phase.leaving) pending = {"the other ranks"};
  if (const size_t count = pending.size(); count > kMostListed) {
    pending.resize(kMostListed);
    pending.push_back(absl::StrCat("and ", count - kMostListed, " more"));
  }
  const auto call = [](std::string* out, const Sleeper* sleeper) { *out += sleeper->call; };
  return absl::StrCat("in ", absl::StrJoin(worker_.waiter().sleepers(), " and ", call),
                      pending.empty() ? "" : " for ", absl::StrJoin(pending, ", "));
}

// Whether only a record from another rank could let this one go on.
bool DeadlockWatch::IsBlocked(Phase phase) const {
  const auto sleepers = worker_.waiter().sleepers();
  // Any other thread might yet send, unless MPI is over for it.
  const bool no_other_thread = !LibraryLock::enabled() || (phase.leaving && !phase.sessions_open) ||
                               platform::CountThreads() == sleepers.size() + phase.own_threads;
  // A sleeper's own poll may have run a user's function, and be in it still.
  return no_other_thread && !LibraryLock::AnyReleased() && (outside_work == 0 || phase.leaving) &&
         worker_.IsQuiet() &&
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
  const uint32_t sent = worker_.records_sent();
  const uint32_t received = worker_.records_received();
  ProcessManager::Blocked report{
      absl::StrCat(worker_.waiter().transitions(), ".", sent, ".", received),
      static_cast<int32_t>(sent - received), wave};
  if (std::exchange(last_, report) == report) return std::nullopt;
  report.description = Describe(phase).substr(0, kLongestDescription);
  return report;
}

}  // namespace ingot
