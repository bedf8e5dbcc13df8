#include "tools/cc/cc.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/build_info.h"
#include "core/base/settings.h"
#include "core/base/text.h"
#include "platform/handles.h"
#include "platform/host.h"
#include "tools/cc/modules.h"
#include "tools/run/process.h"

namespace ingot::cc {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kUsage =
    R"(usage: mpicc [COMPILER ARGUMENT...]     (or: mpicxx, mpifort)
Runs the compiler, and links Ingot into the program. With -static nothing is left dynamic.
With -shared, or INGOT_LINK=shared, it links libmpi_abi.so.1 instead.
INGOT_CC, INGOT_CXX and INGOT_FC choose the compiler, as do -cc=, -cxx= and -fc=.

  -show, -showme             print the command instead of running it
  -showme:compile, :link, :incdirs, :libdirs, :libs, :version
                             print only that, for a build system

Example: mpicc -O2 -static app.c -o app
)";

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// For a shell, and for CMake, which knows only double quotes that follow -I or -L.
std::string Quote(const std::string& word) {
  if (run::ShellQuote(word) == word) return word;
  const size_t option = word.starts_with("-I") || word.starts_with("-L") ? 2 : 0;
  return absl::StrCat(
      word.substr(0, option), "\"",
      absl::StrReplaceAll(word.substr(option),
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {"`", "\\`"}}),
      "\"");
}

int Print(const Words& words) {
  const auto quote = [](std::string* out, const std::string& word) { *out += Quote(word); };
  std::puts(absl::StrJoin(words, " ", quote).c_str());
  return 0;
}

bool Links(const Words& arguments) {
  const Words stops = {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"};
  return std::ranges::find_first_of(arguments, stops) == arguments.end();
}

// Without one, as in "mpicc -v", a library on the command line would make the compiler link.
bool HasInput(const Words& arguments) {
  return std::ranges::any_of(arguments, [](const std::string& word) {
    return !word.starts_with('-') || word == "-" || word.starts_with("-l") ||
           word.starts_with("-Wl,");
  });
}

struct Language {
  std::string Settings::*compiler;
  const char* variable;
  Words options;  // That name the compiler, as in MPICH.
};

bool HasAny(const Words& arguments, const Words& wanted) {
  return std::ranges::find_first_of(arguments, wanted) != arguments.end();
}

// The flags that link Ingot, for a command with those arguments.
Words LinkFlags(const Words& arguments, const Settings& settings, const std::string& lib) {
  const Words flags = {"-L" + lib};
  const Words modules = kBuildInfo.fortran ? Words{"-lingot_fortran"} : Words();
  const Words archive = modules + absl::StrSplit(kBuildInfo.libraries, ' ');
  if (HasAny(arguments, {"-static", "-static-pie"})) return flags + archive;
  if (HasAny(arguments, {"-shared"}) || settings.link == Linking::kShared)
    return flags + modules + Words{"-lmpi_abi", "-Wl,-rpath," + lib};
  // The executable exports MPI, so that its libraries and plugins use the same copy.
  return flags + archive + Words{"-Wl,-E"};
}

int Compile(std::span<const std::string> words, const Language& language) {
  if (words.size() == 1 && words[0] == "--help") return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
  const auto settings = Settings::FromEnvironment();
  // Found from the binary's own place, so an installation can be moved.
  const std::filesystem::path prefix =
      std::filesystem::path(platform::ExecutablePath()).parent_path().parent_path();
  const std::string include = prefix / "include";
  const std::string lib = prefix / "lib";
  std::error_code ignored;
  if (!settings.ok() || !std::filesystem::exists(lib + "/libingot.a", ignored)) {
    Say(!settings.ok()
            ? settings.status().message()
            : "cannot find " + lib +
                  "/libingot.a; run 'bazel run //:install -- --prefix DIR', and use DIR/bin/mpicc");
    return 2;
  }
  std::string chosen = (*settings).*language.compiler;
  Words given;
  for (const std::string& word : words) {
    const size_t value = word.find('=') + 1;
    HasAny({word.substr(0, value)}, language.options) ? void(chosen = word.substr(value))
                                                      : given.push_back(word);
  }
  const Words compiler = absl::StrSplit(chosen, ' ', absl::SkipEmpty());
  Words compile = {"-I" + include};
  Words link = LinkFlags(given, *settings, lib);
  if (language.compiler == &Settings::fc) {
    const absl::StatusOr<Modules> modules =
        !kBuildInfo.fortran
            ? absl::UnimplementedError("this build lacks Fortran; build with --fortran")
        : HasAny(given, {"-fdefault-integer-8", "-i8"})
            ? absl::InvalidArgumentError(
                  "Ingot's INTEGER has 4 bytes; compile the files that call MPI without a flag "
                  "that widens it")
            : ModulesFor(compiler, prefix);
    if (!modules.ok()) {
      Say(modules.status().message());
      return 2;
    }
    compile = compile + modules->flags;
    if (!modules->folder.empty()) {
      compile = Words{"-I" + modules->folder} + compile;
      link = Words{"-L" + modules->folder} + link;
    }
  }
  Words libraries;
  for (const std::string& word : link) {
    if (word.starts_with("-l")) libraries.push_back(word.substr(2));
  }
  const std::map<std::string, Words> queries = {{"compile", compile},
                                                {"link", link},
                                                {"incdirs", {include}},
                                                {"libdirs", {lib}},
                                                {"libs", libraries},
                                                {"command", compiler},
                                                {"version", {"Ingot", kBuildInfo.version}}};

  Words arguments;
  bool show = false;
  for (const std::string& word : given) {
    const std::string flag = word.starts_with("--") ? word.substr(1) : word;
    if (flag == "-compile_info" || flag == "-compile-info") return Print(compiler + compile);
    if (flag.starts_with("-showme:")) {
      if (const auto answer = queries.find(flag.substr(8)); answer != queries.end())
        return Print(answer->second);
      Say(word + " is not a query; see --help");
      return 2;
    }
    const bool asks =
        flag == "-show" || flag == "-showme" || flag == "-link_info" || flag == "-link-info";
    if (!asks) arguments.push_back(word);
    show |= asks;
  }
  const bool linking = Links(arguments) && (show || HasInput(arguments));
  if (compiler.empty()) {
    Say(absl::StrCat("no compiler is named; set ", language.variable));
    return 2;
  }
  Words command = compiler + compile + arguments + (linking ? link : Words());
  if (linking && kBuildInfo.cuda && HasAny(arguments, {"-static", "-static-pie"})) {
    Say("-static cannot be used with a --cuda build, as the CUDA driver exists only as a shared "
        "library; leave it out, and the program needs only the C library");
    return 2;
  }
  // A C program should need only the C library on every node.
  if (linking && kBuildInfo.cuda && language.compiler == &Settings::cc &&
      !HasAny(arguments, {"-lstdc++"}))
    command.emplace_back("-static-libgcc");
  if (linking && absl::string_view(kBuildInfo.libfabric) == "shared" &&
      HasAny(arguments, {"-static", "-static-pie"})) {
    Say("-static cannot be used with a --libfabric=shared build; leave it out");
    return 2;
  }
  if (show) return Print(command);
  run::Exec(command);
  Say(absl::StrCat(platform::ErrnoStatus("cannot run " + command[0]).message(),
                   "; install it, or set ", language.variable));
  return 127;
}

}  // namespace

int CompileC(std::span<const std::string> arguments) {
  return Compile(arguments, {&Settings::cc, "INGOT_CC", {"-cc="}});
}

int CompileCxx(std::span<const std::string> arguments) {
  return Compile(arguments, {&Settings::cxx, "INGOT_CXX", {"-cxx=", "-CC="}});
}

int CompileFortran(std::span<const std::string> arguments) {
  return Compile(arguments, {&Settings::fc, "INGOT_FC", {"-fc=", "-f90=", "-f77="}});
}

}  // namespace ingot::cc
