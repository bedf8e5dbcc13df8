#include "tools/run/foreign.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "platform/host.h"

namespace ingot::run {

absl::StatusOr<std::vector<std::string>> EnvironmentForAbi(const std::string& abi) {
  const std::string folder =
      std::filesystem::path(platform::ExecutablePath()).parent_path().parent_path() / "lib/ingot" /
      abi;
  std::error_code missing;
  std::set<std::string> libraries;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing))
    libraries.insert(entry.path());
  if (libraries.empty()) {
    return absl::NotFoundError(
        absl::StrCat("cannot find ", folder,
                     "; run 'bazel run //:install -- --prefix DIR', and use DIR/bin/mpiexec"));
  }
  if (folder.find_first_of(" :") != std::string::npos) {
    return absl::InvalidArgumentError(
        absl::StrCat("--abi needs LD_PRELOAD, which cannot name ", folder,
                     "; install Ingot in a path with no space or colon"));
  }
  // A program's own DT_RPATH outranks LD_LIBRARY_PATH, but not a library that is loaded already.
  const auto joined = [](absl::string_view first, absl::string_view second) {
    return absl::StrCat(first, first.empty() || second.empty() ? "" : ":", second);
  };
  return std::vector{"LD_PRELOAD=" + joined(absl::NullSafeStringView(std::getenv("LD_PRELOAD")),
                                            absl::StrJoin(libraries, ":")),
                     "LD_LIBRARY_PATH=" +
                         joined(folder, absl::NullSafeStringView(std::getenv("LD_LIBRARY_PATH")))};
}

std::string AdviseOnAbi(const std::string& program) {
  std::ifstream file(program);
  for (const absl::string_view folder :
       absl::StrSplit(absl::NullSafeStringView(std::getenv("PATH")), ':')) {
    if (!file.is_open()) file.open(absl::StrCat(folder, "/", program));
  }
  // The names of the libraries that it needs are near its start.
  std::string start(1 << 20, '\0');
  file.read(start.data(), std::ssize(start));
  for (const auto& [ending, abi] : {std::pair(".so.40", "openmpi"), std::pair(".so.12", "mpich")}) {
    for (const char* name : {"libmpi", "libmpi_mpifh", "libmpich", "libmpifort", "libmpichfort"}) {
      if (absl::StartsWith(start, "\177ELF") &&
          absl::StrContains(start, '\0' + absl::StrCat(name, ending)))
        return absl::StrCat(
            program,
            " was built for another MPI, and did not join the job; run it with 'mpiexec --abi ",
            abi, "'");
    }
  }
  return "";
}

}  // namespace ingot::run
