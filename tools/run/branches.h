// The agents that one process has started: the launcher, or an agent that starts further ones.
//
// Hosts are numbered as in the placement, and form a tree. The launcher starts the first `fanout`,
// host 0 the next as many, and so on. Notes pass along its edges.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tools/run/channel.h"

namespace ingot::run {

class Branches {
 public:
  static constexpr int kLauncher = -1;

  static int ParentOf(int host, int fanout) { return host / fanout - 1; }

  Branches() = default;
  // In a child, `after_fork` closes whatever else of its parent's it must not hold.
  Branches(
      int own_host, int fanout, std::function<void()> after_fork = [] {})
      : own_host_(own_host), fanout_(fanout), after_fork_(std::move(after_fork)) {}

  void CloseChannels() { branches_.clear(); }

  bool empty() const { return branches_.empty() && ended_.empty(); }

  // Passes a note on towards its host. Orders start that host's agent, and a dismissal kills it.
  void Send(const Note& note);

  void AppendTo(std::vector<pollfd>& set, bool listening);
  // `ready` is what AppendTo added. An agent that has gone, or never came, gives a last kEnded.
  void Serve(std::span<const pollfd> ready, absl::FunctionRef<void(const Note&)> handle);

 private:
  struct Branch {
    pid_t process;
    Channel channel;
  };

  absl::Status Start(const Note& orders);

  int own_host_ = kLauncher;
  int fanout_ = 1;
  std::function<void()> after_fork_;
  std::map<int, Branch> branches_;
  std::vector<int> polled_;
  std::vector<Note> ended_;
};

}  // namespace ingot::run
