#include "tools/run/control.h"

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "platform/local_socket.h"

namespace ingot::run {
namespace {

constexpr size_t kMostAsking = 32;

std::string ControlName(pid_t process) { return absl::StrCat("ingot-job-", process); }

}  // namespace

Control::Control()
    : socket_(platform::ListenLocal(ControlName(getpid())).value_or(platform::UniqueFd())) {}

Control::~Control() { platform::ForgetLocal(ControlName(getpid())); }

void Control::CloseInChild() {
  socket_ = {};
  callers_.clear();
}

void Control::AppendTo(std::vector<pollfd>& set) const {
  if (callers_.size() < kMostAsking) set.push_back({.fd = socket_.get(), .events = POLLIN});
  for (const Caller& caller : callers_)
    set.insert(set.end(), {{.fd = caller.socket.get(), .events = POLLIN}, caller.pipe.Interest()});
}

void Control::Serve(absl::FunctionRef<void(absl::string_view, Answer)> serve) {
  platform::UniqueFd socket(callers_.size() < kMostAsking ? accept(socket_.get(), nullptr, nullptr)
                                                          : -1);
  if (socket && platform::PeerOfSameUser(socket.get())) {
    platform::SetNonBlocking(socket.get());
    callers_.push_back({std::move(socket), Outlet()});
  }
  for (Caller& caller : callers_) {
    caller.pipe.Flush();
    if (!caller.socket) continue;
    char request[32];
    platform::UniqueFd pipe;
    const ssize_t got =
        platform::ReceiveDescriptor(caller.socket.get(), request, sizeof request, &pipe);
    if (got < 0 && platform::ShouldRetry()) continue;
    caller.socket = {};
    caller.answered = got <= 0 || !pipe;
    if (caller.answered) continue;
    caller.pipe = Outlet(std::move(pipe));
    serve({request, static_cast<size_t>(got)}, [&caller](
                                                   const absl::StatusOr<std::string>& answer) {
      caller.pipe.Write(answer.ok() ? "0" + *answer : absl::StrCat("1", answer.status().message()));
      caller.pipe.Flush();
      caller.answered = true;
    });
  }
  std::erase_if(callers_,
                [](const Caller& each) { return each.answered && each.pipe.queued() == 0; });
}

absl::StatusOr<std::string> AskLauncher(const std::string& process, absl::string_view request,
                                        int patience_ms) {
  pid_t id = 0;
  if (!absl::SimpleAtoi(process, &id) || id <= 0)
    return absl::InvalidArgumentError(
        absl::StrCat("'", process, "' is not a process id; give that of the job's mpiexec"));
  if (kill(id, 0) != 0 && errno == ESRCH)
    return absl::NotFoundError("there is no process " + process);
  const auto socket = platform::ConnectLocal(ControlName(id));
  if (!socket.ok())
    return absl::NotFoundError("process " + process +
                               " is not Ingot's mpiexec; give the id of the job's, on its host");
  const absl::Status silent =
      absl::UnavailableError("mpiexec (process " + process + ") does not answer; is it stopped?");
  if (!*socket) return silent;
  if (!platform::PeerOfSameUser(socket->get()))
    return absl::PermissionDeniedError("process " + process +
                                       " belongs to another user; only a job's owner may ask");
  auto pipe = platform::MakePipe();
  if (!pipe.ok()) return pipe.status();
  if (!platform::SendDescriptor(socket->get(), request.data(), request.size(), pipe->second.get())
           .value_or(false))
    return silent;
  pipe->second = {};
  pollfd readable{.fd = pipe->first.get(), .events = POLLIN};
  if (poll(&readable, 1, patience_ms) <= 0) return silent;
  const std::string answer = platform::ReadAll(pipe->first.get()).value_or("");
  if (answer.empty()) return absl::UnavailableError("the job has ended");
  if (answer[0] != '0') return absl::FailedPreconditionError(answer.substr(1));
  return answer.substr(1);
}

}  // namespace ingot::run
