#include "tools/run/branches.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tools/run/ending.h"
#include "tools/run/orders.h"
#include "tools/run/process.h"
#include "tools/run/remote.h"
#include "tools/run/run.h"

namespace ingot::run {

void Branches::Send(const Note& note) {
  int next = note.host;
  while (next > own_host_ && ParentOf(next, fanout_) != own_host_) next = ParentOf(next, fanout_);
  if (note.kind == Note::kOrders && next == note.host) {
    if (const absl::Status status = Start(note); !status.ok())
      ended_.push_back({Note::kEnded, next, 1, std::string(status.message())});
  }
  const auto found = branches_.find(next);
  if (found == branches_.end()) return;
  if (note.kind != Note::kDismiss || next != note.host) return found->second.channel.Send(note);
  // An agent reaps whatever ends, and then the number may be another process's.
  if (const pid_t process = found->second.process; waitpid(process, nullptr, WNOHANG) == 0) {
    kill(process, SIGKILL);
    waitpid(process, nullptr, 0);
  }
  branches_.erase(found);
}

absl::Status Branches::Start(const Note& note) {
  const Orders orders = Orders::Parse(note.body).value_or(Orders());
  auto down = platform::MakePipe();
  auto up = platform::MakePipe();
  if (!down.ok() || !up.ok()) return down.ok() ? up.status() : down.status();
  const absl::StatusOr<pid_t> process = Fork();
  if (!process.ok()) return process.status();
  if (*process == 0) {
    // Every copy of a channel must close, or its agent would not see this process end.
    CloseChannels();
    after_fork_();
    down->second = {};
    up->first = {};
    _exit(orders.remote_command.empty()
              ? RunAgent(std::move(down->first), std::move(up->second))
              : BecomeRemoteShell(orders.remote_command, down->first.get(), up->second.get()));
  }
  branches_.emplace(note.host, Branch{*process, {std::move(up->first), std::move(down->second)}});
  return absl::OkStatus();
}

void Branches::AppendTo(std::vector<pollfd>& set, bool listening) {
  polled_.clear();
  for (auto& [host, branch] : branches_) {
    polled_.push_back(host);
    set.push_back(listening ? branch.channel.Interest() : pollfd{.fd = -1});
    set.push_back(branch.channel.outlet().Interest());
  }
}

void Branches::Serve(std::span<const pollfd> ready, absl::FunctionRef<void(const Note&)> handle) {
  // Handling a note may dismiss any agent, so the notes are gathered first.
  std::vector<Note> notes = std::exchange(ended_, {});
  for (size_t i = 0; i < polled_.size(); ++i) {
    const auto found = branches_.find(polled_[i]);
    if (found == branches_.end()) continue;
    auto& [process, channel] = found->second;
    channel.outlet().Flush();
    if (ready[2 * i].revents == 0) continue;
    channel.Receive();
    while (auto note = channel.Next()) notes.push_back(*std::move(note));
    if (channel.open()) continue;
    channel.outlet().Close();
    notes.push_back({Note::kEnded, found->first, 0, BlameLimits(AwaitChild(process), true)});
    branches_.erase(found);
  }
  for (const Note& note : notes) handle(note);
}

}  // namespace ingot::run
