#include "tools/run/inquiry.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace ingot::run {
namespace {

constexpr std::chrono::milliseconds kTimeToAnswer(600);
constexpr const char* kSilent = "silent";

}  // namespace

void Inquiry::Begin(std::list<World>& worlds, bool json, Control::Answer answer) {
  askers_.emplace_back(json, std::move(answer));
  if (askers_.size() > 1) return;
  began_ = Clock::now();
  answers_.clear();
  ++number_;
  for (World& world : worlds) {
    world.pmi.Notify(absl::StrCat("status=", number_));
    world.AskWhoIsStopped();
  }
}

void Inquiry::Take(int label, const PmiLine& line) {
  if (line.Number("number") != number_) return;
  answers_[label] = {std::string(line["state"]), std::string(line["call"]),
                     line.Number("ms").value_or(0), std::string(line["awaited"]),
                     line.Decoded("text")};
}

RankStatus Inquiry::StatusOf(const World& world, int rank) const {
  if (const auto found = answers_.find(world.first_label + rank); found != answers_.end())
    return found->second;
  const PmiServer::Rank& known = world.pmi.ranks()[rank];
  if (known.exited || known.finalized) return {known.exited ? "exited" : "finalized"};
  if (!known.takes_notices) return {.state = "starting", .details = "it has not called MPI_Init"};
  if (known.in_barrier && known.joins == 1 &&
      std::ranges::any_of(world.pmi.ranks(), std::not_fn(&PmiServer::Rank::takes_notices)))
    return {.state = "waiting", .call = "MPI_Init", .details = "the other ranks"};
  return {.state = kSilent,
          .details = "it computes with no progress thread, or is held up in the system"};
}

void Inquiry::Conclude(const std::list<World>& worlds) {
  if (!pending()) return;
  std::vector<std::vector<std::string>> rows = {
      {"RANK", "HOST", "STATE", "CALL", "FOR", "WAITS FOR"}};
  std::vector<std::string> objects;
  int job = 0;
  for (const World& world : worlds) {
    for (int rank = 0; rank < world.size(); ++rank) {
      const RankStatus status = StatusOf(world, rank);
      if (status.state == kSilent && Clock::now() - began_ < kTimeToAnswer) return;
      const double seconds = status.milliseconds / 1000.0;
      rows.push_back({job == 0 ? absl::StrCat(rank) : absl::StrCat(job, ":", rank),
                      world.HostOf(rank), status.state, status.call.empty() ? "-" : status.call,
                      status.milliseconds == 0 ? "-" : absl::StrFormat("%.1f s", seconds),
                      status.details.empty() ? "-" : status.details});
      objects.push_back(absl::StrCat(
          "  {\"rank\": ", rank, ", \"job\": ", job, ", \"host\": ", JsonString(world.HostOf(rank)),
          ", \"state\": ", JsonString(status.state),
          ", \"call\": ", status.call.empty() ? "null" : JsonString(status.call),
          ", \"seconds\": ", seconds, ", \"waits_for\": [", status.awaited,
          "], \"details\": ", JsonString(status.details), "}"));
    }
    ++job;
  }
  for (const auto& [json, answer] : std::exchange(askers_, {}))
    answer(json ? "{\"ranks\": [\n" + absl::StrJoin(objects, ",\n") + "\n]}\n" : FormatTable(rows));
}

}  // namespace ingot::run
