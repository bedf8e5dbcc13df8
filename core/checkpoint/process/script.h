// The last part of a restoration, in which the process has no C library, heap or stack of its own.
// So it is written down beforehand, as a list of system calls in memory that nothing else will
// need.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/checkpoint/process/sections.h"

namespace ingot::image {

class Script {
 public:
  struct Step {
    uint64_t number;
    std::array<uint64_t, 6> arguments;
    int64_t least;  // A result below this ends the process.
  };

  // An upper bound on the memory that it needs.
  static uint64_t BytesFor(size_t steps, size_t threads, size_t data_bytes);
  explicit Script(Range memory) : free_(memory) {}

  // Returns where the copy is, which is aligned as XRSTOR needs.
  uint64_t Keep(const void* data, size_t bytes);
  void Call(uint64_t number, std::array<uint64_t, 6> arguments, int64_t least = 0) {
    steps_.push_back({number, arguments, least});
  }
  void Copy(uint64_t to, uint64_t from, size_t bytes);
  void Write(uint64_t address, const void* data, size_t bytes);
  // Moves the program break up to there, unless it is further up already, and tells malloc. Its
  // heap may go on elsewhere, but not lower.
  void RaiseBreak(uint64_t least);
  void TellMallocOfBreak();

  // Takes the steps, and then sends each thread back to where it was stopped.
  [[noreturn]] void Run(const std::vector<ThreadState>& threads);

 private:
  Range free_;
  std::vector<Step> steps_;
};

}  // namespace ingot::image
