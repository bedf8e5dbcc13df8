// Merges the ranks' output into one stream, whole lines at a time.
//
// A line that stays unfinished, such as a prompt, is shown after a moment, and its rank then has
// the stream to itself. Others wait for it to finish the line, though not for ever.
#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "core/base/clock.h"

namespace ingot::run {

class Output {
 public:
  explicit Output(int fd) : fd_(fd) {}

  void Add(int rank, absl::string_view bytes);
  // Shows what has waited long enough; at the `end`, everything.
  void Release(bool end = false);

  bool waiting() const { return !pending_.empty(); }
  bool mid_line() const { return owner_ >= 0; }
  // Nobody reads the stream any more.
  bool broken() const { return broken_; }

 private:
  struct Pending {
    std::string text;
    Clock::time_point since = Clock::now();
  };

  void Show(int rank, Pending& pending, size_t bytes);

  int fd_;
  std::map<int, Pending> pending_;
  int owner_ = -1;  // The rank whose line is unfinished on the stream.
  bool broken_ = false;
};

}  // namespace ingot::run
