#include "tools/run/options.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>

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
      exported_here_ = 0;
      while (status_.ok() && !rest_.empty() && rest_.front().starts_with('-') && TakeOption())
        continue;
      while (!rest_.empty() && rest_.front() != ":") program().command.push_back(Take());
      if (status_.ok() && (options_.help || options_.version)) return options_;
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

  // The job has one of these, so two programs must not ask for different ones.
  template <class T>
  void SetForJob(T& field, T value) {
    const size_t setter = std::exchange(setters_[&field], options_.programs.size());
    if (setter != 0 && setter != options_.programs.size() && field != value)
      Fail(flag_ + " applies to the whole job, but the programs give it different values");
    field = std::move(value);
  }

  // The first program to name a variable sets it for the job. With -x, later ones get their own.
  void TakeJobVariable(bool x) {
    std::vector<std::string> taken;
    TakeVariable(taken, x);
    if (taken.empty()) return;
    const std::string name = taken[0].substr(0, taken[0].find('='));
    auto& [setter, variable] = job_variables_[name];
    if (setter == 0 || setter == options_.programs.size()) {
      setter = options_.programs.size();
      options_.environment.push_back(variable = taken[0]);
    } else if (x) {
      // Ahead of those from -env, which win.
      program().environment.insert(program().environment.begin() + exported_here_++, taken[0]);
    } else if (variable != taken[0]) {
      Fail(absl::StrCat(flag_, " applies to the whole job, but the programs give ", name,
                        " different values; use -env"));
    }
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
        {{"ppn", "npernode", "N"}, [this] { SetForJob(options_.ranks_per_node, TakeCount()); }},
        {{"x"}, [this] { TakeJobVariable(true); }},
        {{"genv"}, [this] { TakeJobVariable(false); }},
        {{"env"}, [this] { TakeVariable(program().environment, false); }},
        {{"wdir", "wd"}, [this] { program().directory = Take(); }},
        {{"restarts"}, [this] { SetForJob(options_.restarts, TakeCount(0)); }},
        {{"rsh"}, [this] { SetForJob(options_.remote_shell, Take()); }},
        {{"bind-to"},
         [this] {
           SetForJob(options_.binding, TakeChoice("core", {"none"}, "core or none")
                                           ? Binding::kCore
                                           : Binding::kNone);
         }},
        {{"map-by"},
         [this] {
           SetForJob(options_.by_node, TakeChoice("node", {"core", "slot"}, "node or core"));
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
    const size_t words_after = rest_.size();
    if (const size_t equals = flag_.find('='); equals != std::string::npos) {
      rest_.insert(rest_.begin(), flag_.substr(equals + 1));
      flag_.resize(equals);
    }
    const absl::string_view name = absl::StripPrefix(absl::StripPrefix(flag_, "-"), "-");
    std::vector<absl::string_view> known;
    for (const Option& option : Table()) {
      known.insert(known.end(), option.names.begin(), option.names.end());
      if (std::ranges::count(option.names, name) == 0) continue;
      option.apply();
      if (rest_.size() > words_after) Fail(flag_ + " takes no value");
      return true;
    }
    Fail(name == "mca" ? "Ingot has no MCA parameters; 'ingot probe --settings' lists its settings"
                       : absl::StrCat(flag_, " is not an option", DidYouMean(name, known, ".", "-"),
                                      " See --help"));
    return false;
  }

  std::vector<std::string> rest_;
  std::string flag_;
  Options options_;
  // Which program, counted from 1, has set a field of `options_`, or a variable and its value.
  std::map<const void*, size_t> setters_;
  std::map<std::string, std::pair<size_t, std::string>> job_variables_;
  int exported_here_ = 0;  // How many of this program's own variables came from -x.
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Options> ParseOptions(std::span<const std::string> arguments) {
  return Parser(arguments).Parse();
}

}  // namespace ingot::run
