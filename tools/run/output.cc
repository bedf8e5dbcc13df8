#include "tools/run/output.h"

#include "platform/handles.h"

namespace ingot::run {
namespace {

constexpr std::chrono::milliseconds kShowUnfinishedAfter(200);
constexpr std::chrono::seconds kInterruptAfter(3);
constexpr size_t kMostHeld = 4 << 20;

}  // namespace

void Output::Add(int rank, absl::string_view bytes) {
  pending_[rank].text.append(bytes.data(), bytes.size());
  Release();
}

void Output::Show(int rank, Pending& pending, size_t bytes) {
  if (bytes == 0) return;
  const bool interrupts = owner_ >= 0 && owner_ != rank;
  broken_ |=
      !platform::WriteAll(fd_, (interrupts ? "\n" : "") + pending.text.substr(0, bytes)).ok();
  owner_ = pending.text[bytes - 1] == '\n' ? -1 : rank;
  pending = {pending.text.substr(bytes)};
}

void Output::Release(bool end) {
  if (const auto own = pending_.find(owner_); own != pending_.end()) {
    const size_t newline = own->second.text.find('\n');
    Show(owner_, own->second, newline == std::string::npos ? own->second.text.size() : newline + 1);
  }
  const Clock::time_point now = Clock::now();
  for (auto& [rank, pending] : pending_) {
    const bool forced = end || pending.text.size() > kMostHeld;
    if (owner_ >= 0 && !forced && now - pending.since < kInterruptAfter) continue;
    Show(rank, pending, pending.text.rfind('\n') + 1);
  }
  for (auto& [rank, pending] : pending_) {
    const bool forced = end || pending.text.size() > kMostHeld;
    if (forced || (owner_ < 0 && now - pending.since >= kShowUnfinishedAfter))
      Show(rank, pending, pending.text.size());
  }
  std::erase_if(pending_, [](const auto& entry) { return entry.second.text.empty(); });
}

}  // namespace ingot::run
