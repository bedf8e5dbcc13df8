// Messages between the launcher and the agent that it keeps on each host.
#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "platform/handles.h"

namespace ingot::run {

struct Note {
  enum Kind : uint32_t {
    // To an agent. The end of the channel tells it to kill its ranks.
    kOrders,
    kInput,    // Empty at the end of the input.
    kSignal,   // `number` is the signal.
    kDismiss,  // Its parent kills it.
    kKill,     // `number` is a rank.
    // Both ways. Here and below, `number` is a rank.
    kPmi,
    // To the launcher.
    kReady,  // Its `number` says whether the host is crowded; the body names limits on memory.
    kStdout,
    kStderr,
    kInputTaken,
    kExited,  // The body is a wait status, then any words on the limits that may explain it.
    kAlive,
    kWarning,
    kRemark,
    kEnded,    // The agent has gone. If `number` is set, it could not be started, and the body says
               // why.
    kStopped,  // An agent is asked which of its ranks are, and answers with one for each.
  };

  Kind kind;
  int32_t host;  // Whose agent it is for, or from.
  int32_t number;
  std::string body;
};

// A non-blocking descriptor with a queue of what it has not taken yet.
class Outlet {
 public:
  explicit Outlet(platform::UniqueFd fd = {});

  void Write(absl::string_view bytes);
  // If the other end has gone, the queue is dropped.
  void Flush();
  void Close() { *this = Outlet(); }

  int fd() const { return fd_.get(); }
  size_t queued() const { return queue_.size(); }
  pollfd Interest() const { return {.fd = queue_.empty() ? -1 : fd(), .events = POLLOUT}; }

 private:
  platform::UniqueFd fd_;
  std::string queue_;
};

// Appends what can be read now, up to 64 KiB, and returns how much; nothing at the end.
std::optional<size_t> ReadSome(int fd, std::string& into);

class Channel {
 public:
  Channel(platform::UniqueFd in, platform::UniqueFd out);

  void Send(const Note& note);
  Outlet& outlet() { return out_; }

  pollfd Interest() const { return {.fd = in_.get(), .events = POLLIN}; }
  bool open() const { return static_cast<bool>(in_); }
  void Receive();
  std::optional<Note> Next();

 private:
  platform::UniqueFd in_;
  Outlet out_;
  std::string received_;
  bool synchronised_ = false;
};

}  // namespace ingot::run
