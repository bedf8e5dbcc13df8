// A rank's connection to its launcher.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/bootstrap/pmi_wire.h"

namespace ingot {

class PmiClient {
 public:
  // Takes over the launcher's descriptor, and greets it.
  absl::Status Open(int fd);

  int fd() const { return fd_; }
  // Ingot's own launcher adds fields to its answer; others leave them out.
  const PmiLine& greeting() const { return greeting_; }

  // Sends "cmd=COMMAND" and returns the answer.
  absl::StatusOr<PmiLine> Ask(absl::string_view command);

  absl::Status Put(absl::string_view key, absl::string_view value);
  absl::StatusOr<std::string> Get(absl::string_view key);

  // What was put before a barrier can be got after it.
  absl::Status EnterBarrier(absl::string_view options = "");
  bool in_barrier() const { return in_barrier_; }

  // Fails if the launcher has gone, or has failed a barrier.
  absl::Status Receive(bool wait);

  // What Ingot's own launcher has said unasked, as far as it has been read.
  std::vector<PmiLine> TakeNotices() { return std::exchange(notices_, {}); }

  absl::Status Tell(absl::string_view command) const;
  // Sends bytes of any length for the next command. Only Ingot's launcher takes them.
  absl::Status Attach(absl::string_view bytes) const;

 private:
  int fd_ = -1;  // Left open: launchers take its closing for the end of the process.
  PmiLine greeting_{""};
  std::string store_;
  std::string input_;
  std::optional<PmiLine> answer_;
  std::vector<PmiLine> notices_;
  bool in_barrier_ = false;
};

}  // namespace ingot
