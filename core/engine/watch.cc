// Long waits explain themselves: mismatched collectives, what is pending, and this rank's part in
// the launcher's search for a deadlock.

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/engine/engine.h"
#include "platform/host.h"

namespace ingot {
namespace {

constexpr std::chrono::seconds kBlockedAfter(1);
constexpr size_t kMostListed = 8;

std::string DescribePending(const char* verb, int rank, const Envelope& envelope) {
  std::string text =
      absl::StrCat(verb, rank == Request::kAnyone ? " any rank" : absl::StrCat(" rank ", rank));
  if (Signature::Of(envelope).kind != 0 || (envelope.context & 3) != 0) return text;
  return absl::StrCat(text, " with ",
                      envelope.tag == MPI_ANY_TAG ? "any tag" : absl::StrCat("tag ", envelope.tag));
}

}  // namespace

bool Engine::SleepUntil(absl::FunctionRef<bool()> done) {
  Waiter waiter{current_call, done, Clock::now()};
  waiters_.push_back(&waiter);
  ++naps_;
  const absl::Cleanup awake = [&] {
    std::erase(waiters_, &waiter);
    ++naps_;
  };
  // A transport's own checks on its links are no reason to wake.
  for (const uint32_t before = received_;;) {
    Sleep(done);
    if (done()) return true;
    const bool progressed = Progress();
    // IsQuiet comes last, as it looks at every large message that is pending.
    if (received_ != before || done() || (progressed && !IsQuiet())) return true;
    Watch(waiter);
  }
}

Message* Engine::AwaitMessage(const Envelope& selector, int from) {
  Request probe{.envelope = selector, .from = from};
  probes_.Append(&probe);
  WaitUntil([&] { return Probe(selector) != nullptr || LossFor(from) != Failure::kNone; });
  probes_.Remove(&probe);
  if (Probe(selector) == nullptr) ThrowIf(LossFor(from));
  return Probe(selector);
}

std::string Engine::DescribeWait() const {
  std::vector<std::string> pending;
  std::vector<Request*> receives = posted_.All();
  for (Request* probe = probes_.first(); probe != nullptr; probe = RequestList::After(probe))
    receives.push_back(probe);
  for (const Request* receive : receives) {
    if (receive->from != Request::kNobody)
      pending.push_back(DescribePending("a message from", receive->from, receive->envelope));
  }
  for (const auto& [id, state] : rendezvous_) {
    const Request& request = *state.request;
    pending.push_back(DescribePending(state.sending ? "a receive by" : "the data from",
                                      request.peer->rank, request.envelope));
  }
  for (const Peer* peer : backlog_) pending.push_back(absl::StrCat("room at rank ", peer->rank));
  if (leaving_) pending = {"the other ranks"};
  if (const size_t count = pending.size(); count > kMostListed) {
    pending.resize(kMostListed);
    pending.push_back(absl::StrCat("and ", count - kMostListed, " more"));
  }
  const auto call = [](std::string* out, const Waiter* waiter) { *out += waiter->call; };
  return absl::StrCat("in ", absl::StrJoin(waiters_, " and ", call), pending.empty() ? "" : " for ",
                      absl::StrJoin(pending, ", "));
}

bool Engine::IsQuiet() const {
  const auto unmatched = [](const auto& entry) {
    return entry.second.request->stage == Request::Stage::kOffered;
  };
  return backlog_.empty() && ready_.empty() && polling_.empty() && direct_moves_.empty() &&
         lost_.empty() && std::ranges::all_of(rendezvous_, unmatched);
}

// Whether only a record from another rank could let this one go on.
bool Engine::IsBlocked() const {
  return IsQuiet() &&
         std::ranges::none_of(waiters_, [](const Waiter* each) { return each->done(); }) &&
         // Any other thread might yet send.
         (!LibraryLock::enabled() || leaving_ || platform::CountThreads() == waiters_.size());
}

void Engine::Watch(Waiter& waiter) {
  CheckCollectives();
  const Settings& settings = job().settings;
  const Clock::duration waited = Clock::now() - waiter.since;
  if (settings.wait_report_s != 0 && waited >= std::chrono::seconds(settings.wait_report_s) &&
      !std::exchange(waiter.reported, true)) {
    Say(absl::StrCat(network_.NameOf(job().rank), " has waited ", settings.wait_report_s, " s ",
                     DescribeWait()));
  }
  if (waited < kBlockedAfter || !settings.deadlock || !network_.bootstrap.own_launcher() ||
      !IsBlocked())
    return;
  uint32_t sent = 0;
  for (const auto& peer : peers_) {
    if (peer != nullptr) sent += peer->messages + peer->other_records;
  }
  std::string report =
      absl::StrCat("blocked state=", naps_, ".", sent, ".", received_,
                   " balance=", static_cast<int32_t>(sent - received_), " wave=", wave_);
  if (std::exchange(last_report_, report) == report) return;
  absl::StrAppend(&report, " text=", absl::WebSafeBase64Escape(DescribeWait().substr(0, 1024)));
  launcher()->Tell(report).IgnoreError();
}

void Engine::CheckCollectives(size_t most) {
  for (const Message* message : unexpected_.Some(most)) {
    const Envelope& envelope = message->envelope;
    const Signature theirs = Signature::Of(envelope);
    if (theirs.kind == 0 || theirs.kind >= Signature::kNames.size()) continue;
    const auto own = std::ranges::find_if(begun_, [&](const Begun& each) {
      return each.number == envelope.tag && each.call != nullptr &&
             each.context == (envelope.context & ~(Signature::kKindBits | 3));
    });
    if (own == begun_.end() || own->signature == theirs ||
        std::max(own->signature.kind, theirs.kind) == Signature::kInternal)
      continue;
    const std::string other =
        theirs.kind == Signature::kInternal
            ? "a collective on a communicator, window or file"
            : absl::StrCat("MPI_", std::string(Signature::kNames[theirs.kind]));
    Abort(MPI_ERR_NOT_SAME,
          absl::StrCat("mismatched collectives: it called ", own->call, " where rank ",
                       message->peer->rank, " called ", other,
                       theirs.kind == own->signature.kind ? " with another root or operation" : "",
                       "; all ranks must make the same calls in the same order"));
  }
}

}  // namespace ingot
