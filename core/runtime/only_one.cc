#include "core/runtime/only_one.h"

#include <link.h>

#include <cstdlib>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"

namespace ingot {

[[gnu::used]] bool this_copy_started asm("ingot_this_copy_started") = false;

// Every copy has a note that leads to its flag. Unlike a symbol, no link can hide that.
asm(R"(
  .pushsection .note.ingot, "a", %note
  .balign 4
  .long 8, 4, 1
  .ascii "Ingot\0\0\0"
  .long ingot_this_copy_started - .
  .popsection
)");

namespace {

// Calls `visit(file, bytes)` for each segment of that type in the process. The executable's file
// has no name.
template <class Visit>
void EachSegment(uint32_t type, Visit visit) {
  auto each_of = [&](const dl_phdr_info& object) {
    for (const auto& each : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + each.p_vaddr);
      if (each.p_type == type)
        visit(absl::string_view(object.dlpi_name), absl::string_view(start, each.p_memsz));
    }
  };
  const auto look = [](dl_phdr_info* object, size_t, void* given) {
    (*static_cast<decltype(each_of)*>(given))(*object);
    return 0;
  };
  dl_iterate_phdr(look, &each_of);
}

const bool* FlagIn(absl::string_view notes) {
  constexpr absl::string_view kName("Ingot\0\0\0", 8);
  const size_t name = notes.find(kName);
  if (name == absl::string_view::npos) return nullptr;
  const char* distance = notes.data() + name + kName.size();
  return reinterpret_cast<const bool*>(distance + Load<int32_t>(distance));
}

}  // namespace

void MarkThisCopyStarted() { this_copy_started = true; }

std::optional<std::string> DescribeOtherCopy() {
  std::optional<std::string> found;
  EachSegment(PT_NOTE, [&](absl::string_view file, absl::string_view notes) {
    const bool* flag = FlagIn(notes);
    if (flag == nullptr || flag == &this_copy_started || !*flag) return;
    found =
        absl::StrCat("another copy of Ingot, in ", file.empty() ? "the executable" : file,
                     ", has started MPI in this process; link every part with INGOT_LINK=shared");
  });
  return found;
}

std::optional<std::string> DescribeSkippedProfiler() {
  const absl::string_view preloaded = absl::NullSafeStringView(std::getenv("LD_PRELOAD"));
  bool in_executable = false;
  EachSegment(PT_NOTE, [&](absl::string_view file, absl::string_view notes) {
    in_executable |= file.empty() && FlagIn(notes) == &this_copy_started;
  });
  std::optional<std::string> found;
  EachSegment(PT_LOAD, [&](absl::string_view file, absl::string_view bytes) {
    const absl::string_view name = file.substr(file.rfind('/') + 1);
    // The first segment has the names of the symbols.
    if (in_executable && !name.empty() && !absl::StrContains(file, "/lib/ingot/") &&
        absl::StrContains(preloaded, name) && absl::StartsWith(bytes, ELFMAG) &&
        absl::StrContains(bytes, "PMPI_")) {
      found = absl::StrCat(
          "the preloaded ", file,
          " sees none of this program's calls; link the program with INGOT_LINK=shared");
    }
  });
  return found;
}

}  // namespace ingot
