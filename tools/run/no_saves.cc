#include "tools/run/saves.h"

namespace ingot::run {
namespace {

absl::Status NoSaves() {
  return absl::UnimplementedError(
      "this Ingot was built with --checkpoint=false, and saves no jobs");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Saves>> Saves::Open(const Options&) { return NoSaves(); }

absl::StatusOr<Options> OptionsToResume(const std::string&, std::span<const std::string>) {
  return NoSaves();
}

}  // namespace ingot::run
