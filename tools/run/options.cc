#include "tools/run/options.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "platform/handles.h"
#include "tools/run/mapping.h"
#include "tools/run/mca.h"
#include "tools/run/option_files.h"

namespace ingot::run {
namespace {

using absl::InvalidArgumentError;

constexpr int kMostConfigFiles = 64;

class Parser {
 public:
  explicit Parser(std::span<const std::string> arguments)
      : rest_(arguments.begin(), arguments.end()) {}

  absl::StatusOr<Options> Parse() {
    if (const char* seconds = std::getenv("MPIEXEC_TIMEOUT"); seconds != nullptr && *seconds != 0) {
      flag_ = "MPIEXEC_TIMEOUT";
      options_.timeout_s = CountIn(seconds, 0);
    }
    if (const char* size = std::getenv("MPIEXEC_UNIVERSE_SIZE"); size != nullptr && *size != 0) {
      flag_ = "MPIEXEC_UNIVERSE_SIZE";
      options_.universe_size = CountIn(size);
    }
    do {
      options_.programs.emplace_back();
      exported_here_ = 0;
      while (status_.ok() && !rest_.empty() && rest_.front().starts_with('-') && TakeOption())
        continue;
      while (!rest_.empty() && rest_.front() != ":") program().command.push_back(Take());
      ApplySoft();
      if (status_.ok() && (options_.help || options_.version)) return options_;
      if (program().command.empty()) Fail("no program to run; for example: mpiexec -n 4 ./app");
    } while (status_.ok() && !rest_.empty() && Take() == ":");
    if (options_.checkpoint_every_s != 0 && options_.checkpoint_folder.empty())
      Fail("--checkpoint-every needs --checkpoint-dir, the folder to save in");
    status_.Update(ApplyMapping(mapping_, options_));
    if (!status_.ok()) return status_;
    TranslateMca(std::move(mca_), options_);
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

  int TakeCount(int least = 1) { return CountIn(Take(), least); }

  int CountIn(absl::string_view text, int least = 1) {
    int count = 0;
    if (!absl::SimpleAtoi(text, &count) || count < least || count > kMostRanks) {
      Fail(absl::StrCat(flag_, " needs a number from ", least, " to ", kMostRanks, ", not '", text,
                        "'"));
    }
    return count;
  }

  // What the word stands for.
  std::string TakeChoice(const std::map<std::string, std::string>& choices) {
    const std::string word = absl::AsciiStrToLower(Take());
    if (const auto found = choices.find(word); found != choices.end()) return found->second;
    std::string valid;
    for (const auto& [name, meaning] : choices) absl::StrAppend(&valid, name, ", ");
    Fail(absl::StrCat(flag_, " takes ", valid, "not '", word, "'"));
    return "";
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

  // `read` gets the file's name and its text.
  template <class Read>
  void TakeFile(Read read) {
    const std::string path = Take();
    const auto text = platform::ReadFile(path);
    status_.Update(text.ok() ? read(path, *text) : text.status());
  }

  void TakeHostFile() {
    TakeFile([this](const auto& path, const auto& text) {
      return AddHostFile(path, text, program().hosts);
    });
  }

  void TakeRankFile() {
    TakeFile([this](const auto& path, const auto& text) {
      return ReadRankFile(path, text, options_.pinned);
    });
  }

  void TakeConfigFile() {
    if (++config_files_ > kMostConfigFiles)
      return Fail(flag_ + " names a file that includes itself");
    std::vector<std::string> words;
    TakeFile([&](const auto& path, const auto& text) { return ReadConfigFile(path, text, words); });
    rest_.insert(rest_.begin(), words.begin(), words.end());
    words_after_ += words.size();
  }

  // Each item is a, a:b or a:b:step.
  void TakeSoft() {
    const std::string list = Take();
    for (const absl::string_view item : absl::StrSplit(list, ',')) {
      const std::vector<absl::string_view> parts = absl::StrSplit(item, absl::MaxSplits(':', 2));
      const int first = CountIn(parts[0], 0);
      const int last = parts.size() > 1 ? CountIn(parts[1], 0) : first;
      const int step = parts.size() > 2 ? CountIn(absl::StripPrefix(parts[2], "-")) : 1;
      for (int gone = 0; status_.ok() && gone <= std::abs(last - first); gone += step)
        soft_.insert(first < last ? first + gone : first - gone);
    }
  }

  // Any number of ranks can be started, so the most that are allowed are.
  void ApplySoft() {
    if (soft_.empty()) return;
    const auto above = soft_.upper_bound(program().ranks == 0 ? kMostRanks : program().ranks);
    program().ranks = above == soft_.begin() ? 0 : *std::prev(above);
    if (program().ranks == 0) Fail("-soft allows no number of ranks from 1 up to -n");
    soft_.clear();
  }

  void TakeInputRank() {
    const std::string word = Take();
    SetForJob(options_.input_rank, word == "none" ? -1 : CountIn(word, 0));
  }

  void TakeOutputFolder() {
    const std::string text = Take();
    absl::string_view folder = text;
    options_.output.copies = !absl::ConsumeSuffix(&folder, ":nocopy");
    SetForJob(options_.output.folder, std::string(folder));
  }

  void TakeParameter() {
    const std::string name = Take();
    mca_[name] = Take();
  }

  void TakePath() {
    const std::string folders = Take();
    program().environment.push_back(
        absl::StrCat("PATH=", folders, ":", absl::NullSafeStringView(std::getenv("PATH"))));
  }

  void Ignore(absl::string_view why) {
    options_.warnings.push_back(absl::StrCat("ignoring ", flag_, ": ", why));
  }

  std::vector<Option> Table() {
    const auto text = [this](std::string& field) { return [&] { SetForJob(field, Take()); }; };
    const auto fixed = [this](std::string& field, const char* value) {
      return [this, &field, value] { SetForJob(field, std::string(value)); };
    };
    const auto count = [this](int& field, int least) {
      return [this, &field, least] { SetForJob(field, TakeCount(least)); };
    };
    return {
        {{"n", "np", "c"}, [this] { program().ranks = TakeCount(); }},
        {{"soft"}, [this] { TakeSoft(); }},
        {{"host", "hosts", "H"}, [this] { status_.Update(AddHostList(Take(), program().hosts)); }},
        {{"hostfile", "machinefile", "f"}, [this] { TakeHostFile(); }},
        {{"rankfile", "rf"}, [this] { TakeRankFile(); }},
        {{"configfile", "app", "file"}, [this] { TakeConfigFile(); }},
        {{"ppn", "npernode", "N", "perhost"}, count(options_.ranks_per_node, 1)},
        {{"pernode"}, [this] { SetForJob(options_.ranks_per_node, 1); }},
        {{"map-by"}, text(mapping_.map_by)},
        {{"npersocket"},
         [this] { SetForJob(mapping_.map_by, absl::StrCat("ppr:", TakeCount(), ":socket")); }},
        {{"bynode", "rr"}, fixed(mapping_.map_by, "node")},
        {{"rank-by"}, text(mapping_.rank_by)},
        {{"bind-to"}, text(mapping_.bind_to)},
        {{"bind-to-core"}, fixed(mapping_.bind_to, "core")},
        {{"bind-to-socket"}, fixed(mapping_.bind_to, "socket")},
        {{"cpus-per-proc", "cpus-per-rank"}, [this] { options_.binding.each = TakeCount(); }},
        {{"use-hwthread-cpus"}, [this] { options_.binding.hwthreads = true; }},
        {{"report-bindings", "display-map"}, [this] { options_.binding.report = true; }},
        {{"x"}, [this] { TakeJobVariable(true); }},
        {{"genv"}, [this] { TakeJobVariable(false); }},
        {{"env"}, [this] { TakeVariable(program().environment, false); }},
        {{"mca", "gmca", "prtemca", "pmixmca"}, [this] { TakeParameter(); }},
        {{"iface"}, [this] { options_.environment.push_back("INGOT_TCP_INTERFACES=" + Take()); }},
        {{"initial-errhandler"},
         [this] {
           program().environment.push_back("INGOT_INITIAL_ERRHANDLER=" +
                                           TakeChoice({{"mpi_errors_are_fatal", "fatal"},
                                                       {"mpi_errors_abort", "abort"},
                                                       {"mpi_errors_return", "return"}}));
         }},
        {{"wdir", "wd"}, [this] { program().directory = Take(); }},
        {{"path"}, [this] { TakePath(); }},
        {{"abi"},
         [this] {
           SetForJob(options_.abi, TakeChoice({{"mpich", "mpich"}, {"openmpi", "openmpi"}}));
         }},
        {{"tag-output"}, fixed(options_.output.label, "[1,%r]<%s>:")},
        {{"l", "prepend-rank"}, fixed(options_.output.label, "[%r] ")},
        {{"prepend-pattern"}, text(options_.output.label)},
        {{"output-filename"}, [this] { TakeOutputFolder(); }},
        {{"outfile-pattern"}, text(options_.output.output_pattern)},
        {{"errfile-pattern"}, text(options_.output.error_pattern)},
        {{"stdin"}, [this] { TakeInputRank(); }},
        {{"timeout"}, count(options_.timeout_s, 0)},
        {{"restarts"}, count(options_.restarts, 0)},
        {{"checkpoint-dir"}, text(options_.checkpoint_folder)},
        {{"checkpoint-every"}, count(options_.checkpoint_every_s, 0)},
        {{"profile"}, [this] { options_.environment.push_back("INGOT_PROFILE=" + Take()); }},
        {{"trace"}, [this] { options_.environment.emplace_back("INGOT_TRACE=1"); }},
        {{"with-ft"},
         [this] {
           SetForJob(
               options_.tolerates_faults,
               TakeChoice({{"ulfm", "yes"}, {"mpi", "yes"}, {"yes", "yes"}, {"no", ""}}) == "yes");
         }},
        {{"disable-auto-cleanup"}, [this] { options_.tolerates_faults = true; }},
        {{"usize"}, count(options_.universe_size, 1)},
        {{"rsh"}, text(options_.remote_shell)},
        {{"launcher", "bootstrap"},
         [this] {
           const std::string shell =
               TakeChoice({{"ssh", "ssh"}, {"rsh", "rsh"}, {"slurm", ""}, {"fork", ""}});
           if (options_.remote_shell.empty()) options_.remote_shell = shell;
         }},
        {{"launcher-exec", "bootstrap-exec"}, [this] { options_.remote_shell = Take(); }},
        {{"fanout"}, count(options_.fanout, 1)},
        {{"q", "quiet"}, [this] { options_.quiet = true; }},
        // What these ask for is always so.
        {{"oversubscribe", "allow-run-as-root", "genvall", "envall"}, [] {}},
        {{"genvlist", "envlist", "prefix", "memory-alloc-kinds"}, [this] { Take(); }},
        {{"genvnone", "envnone"}, [this] { Ignore("ranks get all of mpiexec's variables"); }},
        {{"arch"}, [this] { Take(), Ignore("choose the hosts with --host"); }},
        {{"help", "h"}, [this] { options_.help = true; }},
        {{"version", "V"}, [this] { options_.version = true; }},
    };
  }

  // One dash or two, and "=VALUE" or a separate word. False at "--".
  bool TakeOption() {
    flag_ = Take();
    if (flag_ == "--") return false;
    words_after_ = rest_.size();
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
      if (rest_.size() > words_after_) Fail(flag_ + " takes no value");
      return true;
    }
    Fail(
        absl::StrCat(flag_, " is not an option", DidYouMean(name, known, ".", "-"), " See --help"));
    return false;
  }

  std::vector<std::string> rest_;
  std::string flag_;
  size_t words_after_ = 0;  // How many of `rest_` are not the flag's "=VALUE".
  Options options_;
  Mapping mapping_;
  std::map<std::string, std::string> mca_;
  std::set<int> soft_;
  int config_files_ = 0;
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
