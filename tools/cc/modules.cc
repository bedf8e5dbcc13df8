#include "tools/cc/modules.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/job.h"
#include "platform/handles.h"
#include "tools/run/process.h"

namespace ingot::cc {
namespace {

// What a shell's command prints, if it succeeds.
absl::StatusOr<std::string> Output(const std::string& command) {
  std::FILE* pipe =
      popen(("exec 2>&1 </dev/null; " + command).c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) return platform::ErrnoStatus("cannot run a shell");
  const std::string text = platform::ReadAll(fileno(pipe)).value_or("");
  if (pclose(pipe) == 0) return text;
  return absl::InternalError(text.substr(0, std::min<size_t>(text.find('\n'), 200)));
}

std::filesystem::path CacheFolder() {
  const absl::string_view cache = absl::NullSafeStringView(std::getenv("XDG_CACHE_HOME"));
  const absl::string_view home = absl::NullSafeStringView(std::getenv("HOME"));
  return absl::StrCat(cache.empty() ? absl::StrCat(home, "/.cache") : cache, "/ingot/modules");
}

}  // namespace

absl::StatusOr<Modules> ModulesFor(const std::vector<std::string>& compiler,
                                   const std::filesystem::path& prefix) {
  std::string command;
  for (const std::string& word : compiler) absl::StrAppend(&command, run::ShellQuote(word), " ");
  const auto version = Output(command + "--version");
  if (!version.ok()) {
    return absl::NotFoundError(absl::StrCat("cannot run ", command,
                                            "--version: ", version.status().message(),
                                            "; install it, or set INGOT_FC"));
  }
  const bool gnu = absl::StartsWith(*version, "GNU Fortran");
  Modules modules;
  // With mpif.h, a program passes buffers of different types to one routine.
  if (gnu && Output(command + "-fallow-argument-mismatch -E -x f95-cpp-input /dev/null").ok())
    modules.flags = {"-fallow-argument-mismatch"};
  if (*version == platform::ReadFile(prefix / "share/ingot/fortran-compiler").value_or(""))
    return modules;

  const std::string source =
      prefix / "share/ingot" / (gnu ? "mpi-gfortran.f90" : "mpi-portable.f90");
  const uint64_t key = Fingerprint(*version + platform::ReadFile(source).value_or(""));
  modules.folder = CacheFolder() / absl::StrCat(absl::Hex(key));
  std::error_code error;
  if (std::filesystem::exists(modules.folder, error)) return modules;
  // The compilers of a parallel build may all be here, and the first to finish wins.
  const std::string work = absl::StrCat(modules.folder, ".", getpid());
  const std::string steps = absl::StrCat(command, "-fPIC -c ", run::ShellQuote(source),
                                         " -o mpi.o && ar rcs libingot_fortran.a mpi.o");
  const auto made = Output(absl::StrCat("mkdir -p ", run::ShellQuote(work), " && cd ",
                                        run::ShellQuote(work), " && ", steps));
  if (made.ok()) std::filesystem::rename(work, modules.folder, error);
  std::filesystem::remove_all(work, error);
  if (made.ok()) return modules;
  return absl::InternalError(absl::StrCat(
      "cannot make the modules mpi and mpi_f08 for this compiler (", made.status().message(),
      "); make the folder ", modules.folder, ", and in it run: ", steps));
}

}  // namespace ingot::cc
