#include "core/mpi/common/hints.h"

#include <algorithm>
#include <bit>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

bool AreSupportedKinds(const std::string& list) {
  const std::vector<std::string> kinds = absl::StrSplit(list, ',');
  return std::ranges::all_of(kinds, [](const std::string& kind) {
    const auto among = [&](std::initializer_list<const char*> names) {
      return std::ranges::count(names, kind) != 0;
    };
    return among(
               {"system", "mpi", "mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared"}) ||
           (among({"cuda", "cuda:host", "cuda:device", "cuda:managed"}) &&
            Accelerator::HasDriver());
  });
}

}  // namespace

int64_t AlignmentIn(MPI_Info info) {
  const std::string* text = FindHint(HintsOf(info), "mpi_minimum_memory_alignment");
  uint32_t bytes = 0;
  return text != nullptr && absl::SimpleAtoi(*text, &bytes) && std::has_single_bit(bytes) ? bytes
                                                                                          : 1;
}

bool IsBoolean(const std::string& value) { return value == "true" || value == "false"; }

void KeepHints(MPI_Info info, std::span<const KnownHint> known, Hints& kept) {
  const auto keep = [&](const KnownHint& hint) {
    const std::string* given = FindHint(HintsOf(info), hint.key);
    if (given == nullptr || !hint.admits(*given)) return;
    const auto old = std::ranges::find(kept, hint.key, &Hints::value_type::first);
    (old != kept.end() ? *old : kept.emplace_back(hint.key, "")).second = *given;
  };
  std::ranges::for_each(known, keep);
  keep({"mpi_assert_memory_alloc_kinds", AreSupportedKinds});
}

}  // namespace ingot::mpi
