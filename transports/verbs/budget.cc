// Decides which peers have a connection, and which of those a ring, so that pinned memory and queue
// pairs are bounded whatever the job's size.
#include <algorithm>

#include "platform/memory.h"
#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

constexpr uint32_t kSmallRing = 8 << 10;
constexpr uint32_t kLargeRing = 32 << 10;
// The pools and the default number of large rings take less than half of this.
constexpr uint64_t kLockedMemoryForLargeRings = 16 << 20;

constexpr ptrdiff_t kMostDialling = 64;
// Without a progress thread, a peer that has not answered in this time is computing.
constexpr std::chrono::milliseconds kPromptAnswer(50);

bool IsSettled(const VerbsLink& link) {
  return link.main->state == Connection::State::kReady && !link.closing_since;
}

}  // namespace

void VerbsTransport::SetBudget() {
  const Settings& settings = job().settings;
  most_open_ = settings.verbs_connections;
  for (const auto& rail : ports_.rails) {
    // The node's ranks and the device's ports share its queue pairs, and the kernel needs some.
    const int64_t sharers = int64_t{job().ranks_on_node} * rail->limits.phys_port_cnt;
    most_open_ = std::clamp<int64_t>(rail->limits.max_qp * int64_t{7} / 8 / sharers, 2, most_open_);
  }
  const int64_t peers = job().size - 1;
  rationed_ = host_->expects_callers = peers > most_open_;
  // A link with a ring is not closed to make room, so most must have none.
  most_rings_ = rationed_ ? std::min(settings.verbs_rings, most_open_ / 4) : settings.verbs_rings;

  const bool ample =
      platform::LockedMemoryLimit().value_or(UINT64_MAX) >= kLockedMemoryForLargeRings;
  bool few_rings = ample;
  for (const auto& rail : ports_.rails) {
    if (!ample || peers <= most_rings_) break;
    // iWARP ends a connection that finds no receive, so there each needs a ring's credits.
    if (rail->address.fabric != Fabric::kIwarp) rail->pool = BufferPool::Create(rail->domain.get());
    rail->address.has_pool = rail->pool != nullptr ? 1 : 0;
    few_rings &= rail->pool != nullptr;
  }
  address_.ring_bytes = settings.verbs_ring_size != Settings::kAuto ? settings.verbs_ring_size
                        : few_rings                                 ? kLargeRing
                                                                    : kSmallRing;
}

// A peer that does not answer loses its claim, or it would hold up every other.
VerbsTransport::Census VerbsTransport::TakeCensus() const {
  const Settings& settings = job().settings;
  const Clock::time_point overdue =
      Clock::now() -
      (settings.progress ? std::chrono::seconds(settings.connect_timeout_s) : kPromptAnswer);
  Census census{.free = most_open_ - std::ssize(open_)};
  for (const Connection* each : connecting_) {
    if (each == each->link->main && each->state != Connection::State::kReady)
      ++(each->started < overdue ? census.free : census.dialling);
  }
  for (const VerbsLink* each : closing_)
    ++(each->closing_since < overdue ? census.free : census.closing);
  return census;
}

// If dialling could take every place, ranks that all dial at once would refuse each other for ever.
ptrdiff_t VerbsTransport::MostDialling() const {
  return std::clamp<ptrdiff_t>(most_open_ / 4, 1, kMostDialling);
}

void VerbsTransport::Want(VerbsLink& link) {
  if (link.stage != VerbsLink::Stage::kClosed || link.gone || link.main == nullptr) return;
  link.stage = VerbsLink::Stage::kWaiting;
  link.place = waiting_.insert(waiting_.end(), &link);
  if (waiting_.size() == 1) DialWaiting();
}

void VerbsTransport::DialWaiting() {
  for (Census census = rationed_ ? TakeCensus() : Census();
       !waiting_.empty() &&
       (!rationed_ || (census.free-- > 0 && census.dialling++ < MostDialling()));) {
    VerbsLink& link = *waiting_.front();
    OpenLink(link);
    Dial(*link.main);
  }
}

// A caller that finds no place is called back, ahead of this rank's own wishes.
bool VerbsTransport::Admit(VerbsLink& link) {
  if (link.stage >= VerbsLink::Stage::kOpen) return true;
  if (!rationed_ || TakeCensus().free > 0) {
    OpenLink(link);
    return true;
  }
  if (std::exchange(link.stage, VerbsLink::Stage::kWaiting) == VerbsLink::Stage::kClosed)
    link.place = waiting_.insert(waiting_.begin(), &link);
  return false;
}

// The clock algorithm: a link that has carried anything since the last look is passed over.
void VerbsTransport::MakeRoom() {
  const Census census = TakeCensus();
  ptrdiff_t lacking = std::min(std::ssize(waiting_), MostDialling()) - census.free - census.closing;
  for (size_t looks = 2 * open_.size(); lacking > 0 && looks > 0; --looks) {
    VerbsLink& link = *open_.front();
    open_.splice(open_.end(), open_, open_.begin());
    if (!IsSettled(link) || (link.region && link.main->pooled) ||
        std::exchange(link.records_at_look, link.records()) != link.records())
      continue;
    BeginClosing(link);
    --lacking;
  }
}

// A link gains or loses its ring by being closed, as both ends decide anew when it opens.
void VerbsTransport::ReviewRings() {
  std::vector<VerbsLink*> wanting;
  std::vector<VerbsLink*> holding;
  for (VerbsLink* link : open_) {
    const uint32_t recent =
        link->records() - std::exchange(link->records_at_review, link->records());
    link->activity += recent - link->activity / 8;
    if (!link->main->pooled || !IsSettled(*link)) continue;
    if (link->region) holding.push_back(link);
    if (!link->region && link->IsBusy()) wanting.push_back(link);
  }
  std::ranges::sort(wanting, std::greater(), &VerbsLink::activity);
  std::ranges::sort(holding, std::greater(), &VerbsLink::activity);
  int64_t spare = most_rings_ - rings_;
  for (VerbsLink* link : wanting) {
    if (spare > 0 && link->peer_offers_ring) {
      --spare;
      BeginClosing(*link);
    } else if (spare <= 0 && !holding.empty() && link->activity / 4 > holding.back()->activity &&
               (link->peer_offers_ring || !holding.back()->IsBusy())) {
      holding.back()->activity = 0;
      BeginClosing(*holding.back());
      holding.pop_back();
    }
  }
}

}  // namespace ingot::verbs
