#include "core/diagnostics/profile/call_sites.h"

#include <unwind.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/diagnostics/profile/symbols.h"

namespace ingot::profile {
namespace {

// Further ones are counted together, for each function.
constexpr size_t kMostSites = 4096;

// Such as mpi_send_, PMPI_Send and __mpi_f08_MOD_mpi_send_f08, and the library's own helpers.
bool IsWrapper(const std::string& caller, absl::string_view function) {
  return absl::StrContains(absl::AsciiStrToLower(caller),
                           absl::AsciiStrToLower(absl::StripSuffix(function, "_c"))) ||
         (absl::StrContains(caller, "ingot::") && !absl::StrContains(caller, "ingot::bench"));
}

// A wrapper's frame has one size, so it is unwound only once. Returns -1 if that fails.
[[gnu::no_sanitize_address]] int FindOnward(const void* return_address, const void* const* stack) {
  struct Search {
    uintptr_t wanted;
    bool passed = false;
    uintptr_t onward = 0;
    uintptr_t top = 0;
  } search{reinterpret_cast<uintptr_t>(return_address)};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        Search& own = *static_cast<Search*>(state);
        if (!std::exchange(own.passed, _Unwind_GetIP(context) == own.wanted)) return _URC_NO_REASON;
        own.onward = _Unwind_GetIP(context);
        own.top = _Unwind_GetCFA(context);
        return _URC_END_OF_STACK;
      },
      &search);
  if (search.onward == 0) return -1;
  for (auto* word = reinterpret_cast<const void* const*>(search.top); word-- > stack;) {
    if (reinterpret_cast<uintptr_t>(*word) == search.onward) return static_cast<int>(word - stack);
  }
  return -1;
}

}  // namespace

CallSites::Site& CallSites::FindSlowly(const char* function, const void* return_address,
                                       const void* const* stack) {
  if (all_.size() >= kMostSites && !index_.contains({function, return_address}))
    return_address = nullptr;
  Site*& site = index_[{function, return_address}];
  if (site != nullptr) return *site;
  site = &all_.emplace_back(Site{.function = function,
                                 .return_address = return_address,
                                 .number = static_cast<int32_t>(all_.size())});
  const std::string lower = absl::AsciiStrToLower(function);
  site->sends = !absl::StrContains(lower, "file_") &&
                (!absl::StrContains(lower, "recv") || absl::StrContains(lower, "send"));
  if (return_address == nullptr) return *site;
  // A return address may lie just past the end of its function.
  const Symbol symbol = SymbolAt(static_cast<const char*>(return_address) - 1);
  site->caller = symbol.function;
  site->address = symbol.address;
  if (IsWrapper(site->caller, function)) site->onward = FindOnward(return_address, stack);
  return *site;
}

}  // namespace ingot::profile
