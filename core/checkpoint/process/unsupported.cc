// Where there is no way to save a process.
#include "core/checkpoint/process/process.h"

#if !INGOT_SAVES_PROCESSES

namespace ingot::image {

void NoteStart() {}

absl::Status CheckProgram() {
  return absl::UnimplementedError("only Ingot's Linux layer on x86-64 can save a process");
}

absl::StatusOr<bool> Save(const std::string&, Header, int) { return CheckProgram(); }

absl::Status Restore(const std::string&, int, absl::FunctionRef<absl::Status(absl::Status)> agree) {
  return agree(CheckProgram());
}

}  // namespace ingot::image

#endif
