#include "core/bootstrap/pmi_client.h"

#include <poll.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "platform/handles.h"

namespace ingot {

absl::Status PmiClient::Open(int fd) {
  fd_ = fd;
  platform::SetCloseOnExec(fd);
  const auto greeting = Ask("init pmi_version=1 pmi_subversion=1");
  if (!greeting.ok()) return greeting.status();
  greeting_ = *greeting;
  const auto store = Ask("get_my_kvsname");
  if (store.ok()) store_ = std::string((*store)["kvsname"]);
  return store.status();
}

absl::Status PmiClient::Tell(absl::string_view command) const {
  // One write, because Slurm takes each command from one read.
  const std::string line = absl::StrCat("cmd=", command, "\n");
  if (platform::WriteAll(fd_, line).ok()) return absl::OkStatus();
  return platform::ErrnoStatus(absl::StrCat("cannot reach the launcher through PMI_FD=", fd_));
}

absl::Status PmiClient::Attach(absl::string_view bytes) const {
  absl::Status status;
  for (size_t at = 0; at < bytes.size(); at += kLongestEncoded)
    status.Update(Tell("attach bytes=" + Encoded(bytes.substr(at))));
  return status;
}

absl::Status PmiClient::Receive(bool wait) {
  pollfd readable{.fd = fd_, .events = POLLIN};
  if (poll(&readable, 1, wait ? -1 : 0) <= 0) return absl::OkStatus();
  char block[1024];
  const ssize_t got = recv(fd_, block, sizeof block, MSG_DONTWAIT);
  if (got < 0 && platform::ShouldRetry()) return absl::OkStatus();
  if (got <= 0) return absl::UnavailableError("the launcher has gone");
  input_.append(block, got);
  while (const auto text = TakeLine(input_)) {
    const PmiLine line(*text);
    if (line["cmd"] == "barrier_out") {
      if (line.Number("rc").value_or(0) != 0)
        return absl::AbortedError("the launcher says that a PMI barrier has failed; see its log");
      in_barrier_ = false;
    } else if (line["cmd"] == "notice") {
      notices_.push_back(line);
    } else {
      answer_ = line;
    }
  }
  return input_.size() <= kLongestPmiLine
             ? absl::OkStatus()
             : absl::DataLossError("the launcher does not speak PMI-1");
}

absl::StatusOr<PmiLine> PmiClient::Ask(absl::string_view command) {
  answer_.reset();
  absl::Status status = Tell(command);
  while (status.ok() && !answer_) status = Receive(true);
  if (!answer_) return status;
  if (answer_->Number("rc").value_or(0) != 0) {
    return absl::NotFoundError(absl::StrCat("the launcher refused the PMI command '",
                                            command.substr(0, command.find(" value=")), "'"));
  }
  return *answer_;
}

absl::Status PmiClient::Put(absl::string_view key, absl::string_view value) {
  return Ask(absl::StrCat("put kvsname=", store_, " key=", key, " value=", value)).status();
}

absl::StatusOr<std::string> PmiClient::Get(absl::string_view key) {
  const auto answer = Ask(absl::StrCat("get kvsname=", store_, " key=", key));
  if (!answer.ok()) return answer.status();
  return std::string((*answer)["value"]);
}

absl::Status PmiClient::EnterBarrier(absl::string_view options) {
  in_barrier_ = true;
  return Tell(absl::StrCat("barrier_in", options));
}

}  // namespace ingot
