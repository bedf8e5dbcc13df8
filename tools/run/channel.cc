#include "tools/run/channel.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"

namespace ingot::run {
namespace {

// Starts each direction. A remote shell's start-up files may print anything before it.
constexpr absl::string_view kOpening = "\x01ingot\x02";

struct Header {
  Note::Kind kind;
  int32_t host;
  int32_t number;
  uint32_t length;
};

}  // namespace

Outlet::Outlet(platform::UniqueFd fd) : fd_(std::move(fd)) {
  if (fd_) platform::SetNonBlocking(fd_.get());
}

void Outlet::Write(absl::string_view bytes) {
  queue_.append(bytes.data(), bytes.size());
  Flush();
}

void Outlet::Flush() {
  if (queue_.empty()) return;
  const ssize_t written = write(fd(), queue_.data(), queue_.size());
  if (written >= 0) {
    queue_.erase(0, written);
  } else if (!platform::ShouldRetry()) {
    queue_.clear();
  }
}

std::optional<size_t> ReadSome(int fd, std::string& into) {
  static char block[65536];  // Not on the stack, which ulimit -s may keep small.
  const ssize_t got = read(fd, block, sizeof block);
  if (got <= 0) return got < 0 && platform::ShouldRetry() ? std::optional<size_t>(0) : std::nullopt;
  into.append(block, got);
  return got;
}

Channel::Channel(platform::UniqueFd in, platform::UniqueFd out)
    : in_(std::move(in)), out_(std::move(out)) {
  platform::SetNonBlocking(in_.get());
  out_.Write(kOpening);
}

// A newline follows each note, as srun holds output back until it sees one.
void Channel::Send(const Note& note) {
  const Header header{note.kind, note.host, note.number, static_cast<uint32_t>(note.body.size())};
  out_.Write(absl::StrCat(AsBytes(header), note.body, "\n"));
}

void Channel::Receive() {
  if (in_ && !ReadSome(in_.get(), received_)) in_ = {};
}

std::optional<Note> Channel::Next() {
  if (!synchronised_) {
    const size_t at = received_.find(kOpening.data());
    if (at == std::string::npos) return std::nullopt;
    received_.erase(0, at + kOpening.size());
    synchronised_ = true;
  }
  absl::string_view rest = received_;
  const auto header = Take<Header>(rest);
  if (!header || rest.size() <= header->length) return std::nullopt;
  Note note{header->kind, header->host, header->number,
            std::string(rest.substr(0, header->length))};
  received_.erase(0, sizeof(Header) + header->length + 1);
  return note;
}

}  // namespace ingot::run
