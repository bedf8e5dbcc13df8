// Merges the ranks' output into one stream, whole lines at a time.
//
// A line that stays unfinished, such as a prompt, is shown after a moment, and its rank then has
// the stream to itself. Others wait for it to finish the line, though not for ever.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "core/base/clock.h"
#include "tools/run/pmi_server.h"

namespace ingot::run {

class Output {
 public:
  Output(int fd, const char* name) : fd_(fd), name_(name) {}

  void Add(int rank, absl::string_view bytes);
  // Shows what has waited long enough; at the `end`, everything.
  void Release(bool end = false);

  bool waiting() const { return !pending_.empty(); }
  bool mid_line() const { return owner_ >= 0; }
  // Set once a write has failed. Its message is empty if the reader has gone, which is no news.
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  struct Pending {
    std::string text;
    Clock::time_point since = Clock::now();
  };

  void Show(int rank, Pending& pending, size_t bytes);
  void NoteError();

  int fd_;
  const char* name_;
  std::map<int, Pending> pending_;
  int owner_ = -1;  // The rank whose line is unfinished on the stream.
  std::optional<Failure> failure_;
};

}  // namespace ingot::run
