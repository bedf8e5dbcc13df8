#include "tools/run/mca.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ingot::run {
namespace {

// It only ever leaves transports out, as one that is named would have to work on every node.
std::string TransportsFor(absl::string_view btl, absl::string_view pml) {
  const bool inverted = absl::ConsumePrefix(&btl, "^");
  const std::vector<absl::string_view> names = absl::StrSplit(btl, ',');
  const auto lists = [&](std::vector<absl::string_view> some) {
    return std::ranges::find_first_of(names, some) != names.end();
  };
  // UCX and libfabric take no notice of that list. Scripts drop openib to make way for them.
  if (pml == "ucx" || pml == "cm") return "";
  std::vector<absl::string_view> avoided;
  if (lists({"sm", "vader", "smcuda"}) == inverted) avoided.emplace_back("shm");
  if (lists({"tcp"}) == inverted) avoided.emplace_back("tcp");
  if (!inverted && !lists({"openib", "uct", "ofi"}))
    avoided.insert(avoided.end(), {"verbs", "udapl", "ofi"});
  return avoided.empty() ? "" : "^" + absl::StrJoin(avoided, ",");
}

}  // namespace

void TranslateMca(std::map<std::string, std::string> parameters, Options& options) {
  const auto take = [&](const char* name) {
    const auto found = parameters.extract(name);
    return found ? found.mapped() : "";
  };
  // Ahead of those from -x, which win.
  const auto set = [&](const char* name, const char* prefix, const std::string& value) {
    if (!value.empty())
      options.environment.insert(options.environment.begin(),
                                 absl::StrCat(name, "=", prefix, value));
  };
  const std::string pml = take("pml");
  if (const std::string btl = take("btl"); !btl.empty())
    set("INGOT_TRANSPORTS", "", TransportsFor(btl, pml));
  set("INGOT_TCP_INTERFACES", "", take("btl_tcp_if_include"));
  set("INGOT_TCP_INTERFACES", "^", take("btl_tcp_if_exclude"));
  set("INGOT_VERBS_DEVICES", "", take("btl_openib_if_include"));
  set("INGOT_VERBS_DEVICES", "^", take("btl_openib_if_exclude"));
  for (const char* name : {"btl_vader_single_copy_mechanism", "btl_sm_single_copy_mechanism"})
    set("INGOT_SHM_DIRECT_COPY", "", take(name) == "none" ? "0" : "");
  for (const char* name : {"plm_rsh_agent", "plm_ssh_agent", "orte_rsh_agent"}) {
    if (const std::string shell = take(name); !shell.empty()) options.remote_shell = shell;
  }
  for (const char* name : {"plm_rsh_no_tree_spawn", "plm_ssh_no_tree_spawn"}) {
    if (const std::string flag = take(name); flag == "1" || flag == "true")
      options.fanout = kMostRanks;
  }
  if (take("hwloc_base_binding_policy") == "none") options.binding.none = true;
  // What these ask for is always so.
  for (const char* name : {"rmaps_base_oversubscribe", "mpi_yield_when_idle"}) take(name);
  if (parameters.empty()) return;
  const auto name = [](std::string* out, const auto& each) { *out += each.first; };
  options.warnings.push_back(absl::StrCat("ignoring --mca ", absl::StrJoin(parameters, ", ", name),
                                          "; 'ingot probe --settings' lists Ingot's settings"));
}

}  // namespace ingot::run
