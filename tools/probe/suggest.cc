#include "tools/probe/suggest.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/build_info.h"
#include "core/base/text.h"
#include "platform/adapters.h"
#include "platform/handles.h"

namespace ingot::probe {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> EntriesOf(const char* folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

// By the kernel's driver, as udev may rename a device. Software devices have only their name.
std::string ProviderOf(const fs::path& device) {
  static constexpr std::pair<const char*, const char*> kProviders[] = {
      {"bnxt", "bnxt_re"},      {"cxgb4", "cxgb4"},    {"efa", "efa"},
      {"erdma", "erdma"},       {"hfi1", "hfi1verbs"}, {"hns", "hns"},
      {"ib_qib", "ipathverbs"}, {"ice", "irdma"},      {"i40e", "irdma"},
      {"mana", "mana"},         {"mlx4", "mlx4"},      {"mlx5", "mlx5"},
      {"ib_mthca", "mthca"},    {"be2net", "ocrdma"},  {"qede", "qedr"},
      {"rxe", "rxe"},           {"siw", "siw"},        {"vmw_pvrdma", "vmw_pvrdma"}};
  std::error_code ignored;
  for (const fs::path& path : {device, fs::read_symlink(device / "device/driver", ignored)}) {
    for (const auto& [driver, provider] : kProviders) {
      if (path.filename().string().starts_with(driver)) return provider;
    }
  }
  return "all";
}

bool IsNvidiaGpu(const fs::path& device) {
  return platform::ReadFile(device / "vendor").value_or("").starts_with("0x10de") &&
         platform::ReadFile(device / "class").value_or("").starts_with("0x03");
}

}  // namespace

Hardware FindHardware() {
  Hardware found;
  for (const fs::path& device : EntriesOf("/sys/class/infiniband"))
    found.insert(ProviderOf(device));
  if (!EntriesOf("/proc/driver/nvidia/gpus").empty() ||
      std::ranges::any_of(EntriesOf("/sys/bus/pci/devices"), IsNvidiaGpu))
    found.insert("cuda");
  if (!platform::FindLibfabricAdapter().empty()) found.insert("ofi");
  return found;
}

void Suggest(const Hardware& hardware, bool json) {
  Hardware providers = hardware;
  const bool gpu = providers.erase("cuda") != 0;
  const bool ofi = providers.erase("ofi") != 0;
  providers.erase("efa");  // It has no reliable connections.
  if (providers.contains("all")) providers = {"all"};
  const std::string needed = absl::StrJoin(providers, ",");
  std::vector<std::string> flags = {
      absl::StrCat("--transports=shm,tcp", providers.empty() ? "" : ",verbs", ofi ? ",ofi" : "")};
  if (!providers.empty()) flags.push_back("--verbs_providers=" + needed);
  if (gpu) flags.emplace_back("--cuda");
  if (struct utsname system{}; uname(&system) >= 0 && std::string(system.sysname) == "SunOS")
    flags = {"--config=solaris"};

  std::vector<std::string> lacks;
  const Hardware linked = absl::StrSplit(kBuildInfo.verbs_providers, ',');
  if (!providers.empty() &&
      !Hardware(absl::StrSplit(kBuildInfo.transports, ',')).contains("verbs")) {
    lacks.push_back("there is RDMA hardware (" + needed + "), but this build lacks verbs");
  } else if (!linked.contains("all") && !std::ranges::includes(linked, providers)) {
    lacks.push_back(absl::StrCat("the RDMA hardware needs the providers ", needed,
                                 ", but this build has only ", kBuildInfo.verbs_providers));
  }
  if (ofi && !Hardware(absl::StrSplit(kBuildInfo.transports, ',')).contains("ofi"))
    lacks.emplace_back("there is a Slingshot, EFA or Omni-Path adapter, but this build lacks ofi");
  if (gpu && !kBuildInfo.cuda)
    lacks.emplace_back("there is an NVIDIA GPU, but this build lacks CUDA");

  const auto quote = [](std::string* out, const std::string& each) { *out += JsonString(each); };
  std::puts((json ? absl::StrCat("{\"flags\": [", absl::StrJoin(flags, ", ", quote),
                                 "], \"lacks\": [", absl::StrJoin(lacks, ", ", quote), "]}")
                  : absl::StrJoin(flags, " "))
                .c_str());
  std::fflush(stdout);
  for (const std::string& line : json ? std::vector<std::string>() : lacks) Say(line);
}

}  // namespace ingot::probe
