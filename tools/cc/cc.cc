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
#include "tools/run/process.h"

namespace ingot::cc {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kUsage =
    R"(usage: mpicc [COMPILER ARGUMENT...]     (or: ingot cc, mpicxx, ingot c++)
Runs the compiler, and links Ingot into the program. With -static nothing is left dynamic.
INGOT_CC and INGOT_CXX choose the compiler.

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

int Compile(std::span<const std::string> given, std::string Settings::*which) {
  if (given.size() == 1 && given[0] == "--help") return std::fputs(kUsage, stdout) < 0 ? 1 : 0;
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
  const Words compiler = absl::StrSplit((*settings).*which, ' ', absl::SkipEmpty());
  const Words compile = {"-I" + include};
  const Words link = Words{"-L" + lib} + absl::StrSplit(kBuildInfo.libraries, ' ');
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
  Words command = compiler + compile + arguments + (linking ? link : Words());
  if (linking && kBuildInfo.cuda) {
    if (std::ranges::count(arguments, "-static") + std::ranges::count(arguments, "-static-pie") !=
        0) {
      Say("-static cannot be used with a --cuda build, as the CUDA driver exists only as a shared "
          "library; leave it out, and the program needs only the C library");
      return 2;
    }
    // A C program should not come to need the C++ library on every node.
    if (which == &Settings::cc && std::ranges::count(arguments, "-lstdc++") == 0) {
      std::ranges::replace(command, std::string("-lstdc++"), "-l:libstdc++.a");
      command.emplace_back("-static-libgcc");
    }
  }
  if (show) return Print(command);
  run::Exec(command);
  Say(absl::StrCat(platform::ErrnoStatus("cannot run " + command[0]).message(),
                   "; install it, or set ", which == &Settings::cc ? "INGOT_CC" : "INGOT_CXX"));
  return 127;
}

}  // namespace

int CompileC(std::span<const std::string> arguments) { return Compile(arguments, &Settings::cc); }
int CompileCxx(std::span<const std::string> arguments) {
  return Compile(arguments, &Settings::cxx);
}

}  // namespace ingot::cc
