#include "tools/run/allocation.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "platform/handles.h"

namespace ingot::run {
namespace {

absl::string_view Variable(const char* name) { return absl::NullSafeStringView(std::getenv(name)); }

// A pattern may have several ranges, as in "rack[1-2]n[01-16]".
bool Expand(const std::string& done, absl::string_view pattern, std::vector<Host>& hosts) {
  const size_t open = pattern.find('[');
  const size_t close = pattern.find(']');
  if (open == absl::string_view::npos) {
    hosts.push_back({absl::StrCat(done, pattern)});
    return close == open && !hosts.back().name.empty() && !hosts.back().name.starts_with('-') &&
           hosts.size() <= kMostRanks / 4;
  }
  if (close == absl::string_view::npos || close < open) return false;
  for (const absl::string_view range :
       absl::StrSplit(pattern.substr(open + 1, close - open - 1), ',')) {
    const std::pair<absl::string_view, absl::string_view> ends = absl::StrSplit(range, '-');
    int64_t first = 0;
    int64_t last = 0;
    if (!absl::SimpleAtoi(ends.first, &first) ||
        !absl::SimpleAtoi(ends.second.empty() ? ends.first : ends.second, &last) || last < first ||
        last - first > kMostRanks / 4)
      return false;
    for (int64_t number = first; number <= last; ++number) {
      const std::string name = absl::StrFormat("%s%s%0*d", done, pattern.substr(0, open),
                                               static_cast<int>(ends.first.size()), number);
      if (!Expand(name, pattern.substr(close + 1), hosts)) return false;
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<std::vector<Host>> SlurmHosts(absl::string_view nodes, absl::string_view tasks) {
  std::vector<Host> hosts;
  bool valid = true;
  for (size_t start = 0, at = 0, depth = 0; valid && at <= nodes.size(); ++at) {
    const char c = at < nodes.size() ? nodes[at] : ',';
    depth = c == '[' ? 1 : c == ']' || at == nodes.size() ? 0 : depth;
    if (c != ',' || depth != 0) continue;
    valid = Expand("", nodes.substr(start, at - start), hosts);
    start = at + 1;
  }
  size_t next = 0;
  for (const absl::string_view run : absl::StrSplit(tasks, ',')) {
    int slots = 0;
    int times = 1;
    // NOLINTNEXTLINE(cert-err34-c): the fields are too short to overflow.
    valid &= std::sscanf(std::string(run).c_str(), "%7d(x%7d)", &slots, &times) >= 1 &&
             slots >= 0 && slots <= kMostRanks && times > 0 && next + times <= hosts.size();
    for (; valid && times > 0; --times) hosts[next++].slots = slots;
  }
  // A job may have more nodes than tasks.
  hosts.resize(next);
  std::erase_if(hosts, [](const Host& host) { return host.slots == 0; });
  if (valid && !hosts.empty()) return hosts;
  return absl::InvalidArgumentError(
      absl::StrCat("cannot read Slurm's allocation, '", nodes.substr(0, 200), "' with tasks '",
                   tasks.substr(0, 200), "'; name the hosts with --host"));
}

absl::StatusOr<std::vector<Host>> FindAllocation() {
  if (const absl::string_view nodes = Variable("SLURM_JOB_NODELIST"); !nodes.empty()) {
    const absl::string_view tasks = Variable("SLURM_TASKS_PER_NODE");
    return SlurmHosts(nodes, tasks.empty() ? Variable("SLURM_JOB_CPUS_PER_NODE") : tasks);
  }
  std::vector<Host> hosts;
  absl::Status status;
  const auto add = [&](const char* variable, const absl::StatusOr<std::string>& text) {
    status = text.ok() ? AddHostFile(variable, *text, hosts) : text.status();
    if (status.ok()) return;
    status =
        absl::InvalidArgumentError(absl::StrCat("cannot read the allocation in ", variable, ": ",
                                                status.message(), "; name the hosts with --host"));
  };
  // LSF lists each host and then its slots.
  if (const absl::string_view pairs = Variable("LSB_MCPU_HOSTS"); !pairs.empty()) {
    std::string lines;
    int words = 0;
    for (const absl::string_view word : absl::StrSplit(pairs, ' ', absl::SkipEmpty()))
      absl::StrAppend(&lines, word, ++words % 2 == 0 ? "\n" : " ");
    add("LSB_MCPU_HOSTS", lines);
  }
  for (const char* variable : {"PBS_NODEFILE", "PE_HOSTFILE", "LSB_DJOB_HOSTFILE"}) {
    if (status.ok() && hosts.empty() && !Variable(variable).empty())
      add(variable, platform::ReadFile(std::string(Variable(variable))));
  }
  if (!status.ok()) return status;
  return hosts;
}

}  // namespace ingot::run
