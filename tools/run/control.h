// How `ingot status` and `ingot checkpoint` reach a running launcher. It listens on a local socket
// that is named after its process, and serves only its own user. A request is one word, and comes
// with a pipe for the answer: '0' or '1' for success or failure, and then text.
#pragma once

#include <poll.h>

#include <functional>
#include <list>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tools/run/channel.h"

namespace ingot::run {

class Control {
 public:
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;

  Control();
  Control(const Control&) = delete;
  ~Control();

  void AppendTo(std::vector<pollfd>& set) const;
  // Each answer is to be called at most once, and only while this lives.
  void Serve(absl::FunctionRef<void(absl::string_view request, Answer answer)> serve);
  void CloseInChild();

 private:
  struct Caller {
    platform::UniqueFd socket;  // Until its request has come.
    Outlet pipe;
    bool answered = false;
  };

  platform::UniqueFd socket_;
  std::list<Caller> callers_;
};

// A negative time is no limit.
absl::StatusOr<std::string> AskLauncher(const std::string& process, absl::string_view request,
                                        int patience_ms);

}  // namespace ingot::run
