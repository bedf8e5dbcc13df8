#include "tools/run/output.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"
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
  if (!platform::WriteAll(fd_, (interrupts ? "\n" : "") + pending.text.substr(0, bytes)).ok())
    NoteError();
  owner_ = pending.text[bytes - 1] == '\n' ? -1 : rank;
  pending = {pending.text.substr(bytes)};
}

void Output::NoteError() {
  if (failure_) return;
  failure_ = {128 + SIGPIPE, "", true};
  if (errno == EPIPE || errno == ECONNRESET) return;
  const absl::Status why = platform::ErrnoStatus(absl::StrCat("cannot write the job's ", name_));
  failure_ = {1, std::string(why.message()), true};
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
  // A network file system may tell of a full disk only when a descriptor is closed.
  if (const int copy = end ? dup(fd_) : -1; copy >= 0 && close(copy) != 0) NoteError();
}

}  // namespace ingot::run
