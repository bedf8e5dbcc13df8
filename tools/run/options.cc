#include "tools/run/options.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "platform/handles.h"

namespace ingot::run {
namespace {

using absl::InvalidArgumentError;

class Parser {
 public:
  explicit Parser(std::span<const std::string> arguments)
      : rest_(arguments.begin(), arguments.end()) {}

  absl::StatusOr<Options> Parse() {
    do {
      options_.programs.emplace_back();
      while (status_.ok() && !rest_.empty() && rest_.front().starts_with('-') && TakeOption())
        continue;
      while (!rest_.empty() && rest_.front() != ":") program().command.push_back(Take());
      if (options_.help || options_.version) return options_;
      if (program().command.empty()) Fail("no program to run; for example: mpiexec -n 4 ./app");
    } while (status_.ok() && !rest_.empty() && Take() == ":");
    if (!status_.ok()) return status_;
    return options_;
  }

 private:
  struct Option {
    std::vector<absl::string_view> names;
    std::function<void()> apply;
  };

  Program& program() { return options_.programs.back(); }
  void Fail(absl::string_view problem) { status_.Update(InvalidArgumentError(problem)); }

  std::string Take() {
    if (rest_.empty()) {
      Fail(flag_ + " needs a value");
      return "";
    }
    std::string first = std::move(rest_.front());
    rest_.erase(rest_.begin());
    return first;
  }

  int TakeCount(int least = 1) {
    const std::string text = Take();
    int count = 0;
    if (!absl::SimpleAtoi(text, &count) || count < least || count > kMostRanks) {
      Fail(absl::StrCat(flag_, " needs a number from ", least, " to ", kMostRanks, ", not '", text,
                        "'"));
    }
    return count;
  }

  bool TakeChoice(absl::string_view wanted, const std::vector<absl::string_view>& others,
                  absl::string_view valid) {
    const std::string word = absl::AsciiStrToLower(Take());
    if (word != wanted && std::ranges::count(others, word) == 0)
      Fail(absl::StrCat(flag_, " takes ", valid, ", not '", word, "'"));
    return word == wanted;
  }

  // NAME=VALUE, or NAME and then its value. With `inherit`, NAME alone takes this process's.
  void TakeVariable(std::vector<std::string>& environment, bool inherit) {
    const std::string text = Take();
    if (text.empty() || text.front() == '=') return Fail(flag_ + " needs a variable's name");
    if (absl::StrContains(text, '=')) return environment.push_back(text);
    if (!inherit) return environment.push_back(text + "=" + Take());
    if (const char* value = std::getenv(text.c_str())) environment.push_back(text + "=" + value);
  }

  void TakeHostFile() {
    const std::string path = Take();
    const auto text = platform::ReadFile(path);
    status_.Update(text.ok() ? AddHostFile(path, *text, program().hosts) : text.status());
  }

  std::vector<Option> Table() {
    return {
        {{"n", "np", "c"}, [this] { program().ranks = TakeCount(); }},
        {{"host", "hosts", "H"}, [this] { status_.Update(AddHostList(Take(), program().hosts)); }},
        {{"hostfile", "machinefile", "f"}, [this] { TakeHostFile(); }},
        {{"ppn", "npernode", "N"}, [this] { options_.ranks_per_node = TakeCount(); }},
        {{"x"}, [this] { TakeVariable(options_.environment, true); }},
        {{"genv"}, [this] { TakeVariable(options_.environment, false); }},
        {{"env"}, [this] { TakeVariable(program().environment, false); }},
        {{"wdir", "wd"}, [this] { program().directory = Take(); }},
        {{"restarts"}, [this] { options_.restarts = TakeCount(0); }},
        {{"rsh"}, [this] { options_.remote_shell = Take(); }},
        {{"bind-to"},
         [this] {
           options_.binding =
               TakeChoice("core", {"none"}, "core or none") ? Binding::kCore : Binding::kNone;
         }},
        {{"map-by"},
         [this] {
           options_.by_node = TakeChoice("node", {"core", "slot"}, "node or core");
         }},
        // What these ask for is always so.
        {{"oversubscribe", "allow-run-as-root", "genvall"}, [] {}},
        {{"help", "h"}, [this] { options_.help = true; }},
        {{"version", "V"}, [this] { options_.version = true; }},
    };
  }

  // One dash or two, and "=VALUE" or a separate word. False at "--".
  bool TakeOption() {
    flag_ = Take();
    if (flag_ == "--") return false;
    if (const size_t equals = flag_.find('='); equals != std::string::npos) {
      rest_.insert(rest_.begin(), flag_.substr(equals + 1));
      flag_.resize(equals);
    }
    const absl::string_view name = absl::StripPrefix(absl::StripPrefix(flag_, "-"), "-");
    std::vector<absl::string_view> known;
    for (const Option& option : Table()) {
      if (std::ranges::count(option.names, name) != 0) return option.apply(), true;
      known.insert(known.end(), option.names.begin(), option.names.end());
    }
    Fail(name == "mca" ? "Ingot has no MCA parameters; 'ingot probe --settings' lists its settings"
                       : absl::StrCat(flag_, " is not an option; did you mean -",
                                      Nearest(name, known), "? See --help"));
    return false;
  }

  std::vector<std::string> rest_;
  std::string flag_;
  Options options_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Options> ParseOptions(std::span<const std::string> arguments) {
  return Parser(arguments).Parse();
}

}  // namespace ingot::run
