// A stopped thread's vector registers lie in its signal frame, where the processor has put them.
// Another processor looks for them in other places, and Linux silently zeroes the upper halves if
// the frame has another size than its own. So a restoration lays each frame out anew.
#pragma once

#include <ucontext.h>

#include "absl/status/status.h"
#include "core/checkpoint/process/script.h"

namespace ingot::image {

// Neither allocates.
RegisterLayout LayoutOfRegisters();
void NoteRegisters(const ucontext_t& frame, ThreadState& thread);
// False while it uses AMX's tiles, for which a new thread's frame has no room.
bool CanCarryRegisters(const ThreadState& thread);

class Registers {
 public:
  // Of the script, for each thread.
  static constexpr size_t kMostSteps = 16;
  static constexpr size_t kMostBytes = 16 << 10;

  // Fails if this processor lacks some that the saved program had.
  absl::Status Prepare(const RegisterLayout& saved);
  // Its steps must follow those that restore the thread's stack.
  void Carry(const ThreadState& thread, Script& script) const;

 private:
  RegisterLayout saved_{};
  RegisterLayout here_{};
  _fpx_sw_bytes description_{};  // Of a frame of this kernel's.
};

}  // namespace ingot::image
