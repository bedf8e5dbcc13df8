// Where a rank asks its agent for a new PMI descriptor, after a wrapper has closed the first.
#pragma once

#include <poll.h>

#include <deque>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "platform/handles.h"

namespace ingot::run {

class PmiListener {
 public:
  PmiListener();
  ~PmiListener();

  // Empty if it cannot listen, which only such ranks will miss.
  const std::string& name() const { return name_; }

  void AppendTo(std::vector<pollfd>& set) const;
  // `connect` gives a rank's new descriptor, or none to refuse it.
  void Serve(absl::FunctionRef<platform::UniqueFd(int rank)> connect);

 private:
  std::string name_;
  platform::UniqueFd socket_;
  std::deque<platform::UniqueFd> callers_;
};

}  // namespace ingot::run
