// Closes a link's connections by agreement, with nothing lost, so that it can open again later.
//
// Each end finishes its reads and says Stop after its last record. Once it has also heard Stop and
// delivered what came before, it says Done. It lets go when it has heard Done and its own has
// landed. Each opening is an epoch, which an invitation names, so a late one opens nothing.
#include <algorithm>

#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

using Stage = VerbsLink::Stage;

bool HasDeliveredAll(const VerbsLink& link) {
  ring::Record record;
  return !link.has_news && (!link.polled || link.reader.Peek(&record) == ring::Arrival::kNothing);
}

}  // namespace

void VerbsTransport::BeginClosing(VerbsLink& link) {
  if (link.closing_since) return;
  link.closing_since = Clock::now();
  closing_.push_back(&link);
}

void VerbsTransport::CancelClosing(VerbsLink& link) {
  if (std::exchange(link.closing_since, std::nullopt)) std::erase(closing_, &link);
  link.heard_stop = link.heard_done = false;
  link.stage = std::min(link.stage, Stage::kOpen);
  link.reads.splice(link.reads.end(), link.reads_after_closing);
}

bool VerbsTransport::ProgressClosings() {
  std::vector<VerbsLink*> closed;
  for (VerbsLink* link : closing_) {
    if (StepTowardsClosed(*link)) closed.push_back(link);
  }
  for (VerbsLink* link : closed) CloseAndResume(*link);
  return !closed.empty();
}

bool VerbsTransport::StepTowardsClosed(VerbsLink& link) {
  Connection& main = *link.main;
  // The worker gets a turn to send first, or a link might open and close for ever and carry
  // nothing.
  if (main.state != Connection::State::kReady || passes_ - link.ready_pass < 2) return false;
  if (link.stage == Stage::kDone) return link.heard_done && main.chunks.empty();
  link.stage = std::max(link.stage, Stage::kStopping);
  if (main.room() < kRoomForRecord) return false;
  const auto say = [&](News news, Stage next) {
    link.stage = next;
    if (!main.PostSend(news)) Fail(main, DeviceError("cannot send", main.rail->name));
  };
  if (link.stage == Stage::kStopping && link.replay.empty() && link.reads.empty())
    say(News::kStop, Stage::kStopped);
  if (link.stage == Stage::kStopped && link.heard_stop && HasDeliveredAll(link)) {
    say(News::kDone, Stage::kDone);
    // On iWARP a send completes before it has landed.
    Ping(main);
  }
  return false;
}

// A rail that is known to have failed is not tried again.
void VerbsTransport::BeginEpoch(VerbsLink& link) {
  ++link.epoch;
  for (Connection& connection : link.connections) {
    if (&connection == link.main || connection.fault_told) continue;
    Retract(connection);
    connection.Renew();
  }
}

void VerbsTransport::Close(VerbsLink& link) {
  Salvage(link);
  if (link.heard_done) link.sent += std::exchange(link.replay, {}).size();
  BeginEpoch(link);
  link.main->Renew();
  link.resume_at = link.sent;
  link.attempts = 0;
  link.wants_proof = false;
  Vacate(link);
}

void VerbsTransport::CloseAndResume(VerbsLink& link) {
  Close(link);
  if (!link.replay.empty() || !link.reads.empty()) Want(link);
}

}  // namespace ingot::verbs
