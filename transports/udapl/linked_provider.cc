// On Linux, OFED's librdmacm provider is linked in. All of OFED's providers define the same
// symbols, so there can be only one; this one also drives RoCE and iWARP.
#include <dat2/udat.h>
// It needs the one above.
#include <dat2/dat_registry.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "platform/memory.h"
#include "platform/network.h"
#include "transports/udapl/provider.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
extern int g_dapl_dbg_type;
void dapl_init();
void dat_provider_init(const DAT_PROVIDER_INFO* info, const char* parameters);

// The linker's --wrap puts these in place of libdat2's own registry, which would read dat.conf
// before main, complain aloud, and load providers.
void __wrap_dat_os_dbg_init() {}
void __wrap_dat_os_dbg_print(int, const char*, ...) {}
DAT_RETURN __wrap_dat_sr_init() { return DAT_SUCCESS; }
DAT_RETURN __wrap_dat_sr_fini() { return DAT_SUCCESS; }
DAT_RETURN __wrap_dat_sr_provider_open(const DAT_PROVIDER_INFO*) { return DAT_SUCCESS; }
DAT_RETURN __wrap_dat_sr_provider_close(const DAT_PROVIDER_INFO*) { return DAT_SUCCESS; }
DAT_RETURN __wrap_dat_sr_size(DAT_COUNT*) { return DAT_NOT_IMPLEMENTED; }
DAT_RETURN __wrap_dat_sr_list(DAT_COUNT, DAT_COUNT*, DAT_PROVIDER_INFO**) {
  return DAT_NOT_IMPLEMENTED;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ingot::udapl {
namespace {

// Under this, libibverbs prints a warning of its own, and no ring could be registered.
constexpr uint64_t kLeastLockedMemory = 256 << 10;

// The provider is started only if there is a device for it.
Problem StartProvider() {
  std::error_code error;
  if (std::filesystem::is_empty("/sys/class/infiniband", error) || error)
    return {"this node has no RDMA device",
            "none is needed; if it has an adapter, load its driver"};
  if (const auto locked = platform::LockedMemoryLimit(); locked && *locked < kLeastLockedMemory)
    return {"the locked-memory limit is " + FormatBytes(*locked), "raise it with ulimit -l"};
  if (ibv_is_fork_initialized() == IBV_FORK_DISABLED) ibv_fork_init();
  // This must come before any call to librdmacm.
  int count = 0;
  if (ibv_device** devices = ibv_get_device_list(&count)) ibv_free_device_list(devices);
  if (count == 0)
    return {"no provider drives this node's RDMA devices",
            "run 'modprobe ib_uverbs', and check --verbs_providers"};
  dapl_init();
  if (std::getenv("DAPL_DBG_TYPE") == nullptr) g_dapl_dbg_type = 0;
  return {};
}

}  // namespace

const char* const kDefaultRegistry = "/etc/dat.conf";
const bool kMainNetwork = false;

Problem Introduce(const Entry& entry, std::string* name) {
  if (!absl::StrContains(entry.library, "libdaplofa")) {
    return {"its provider " + entry.library + " is not linked",
            "use libdaplofa.so.2, with \"INTERFACE 0\""};
  }
  // The provider would ask the C library's resolver about an address, which a static binary cannot.
  const std::string wanted = entry.parameters.substr(0, entry.parameters.find(' '));
  const auto address = platform::IpAddress::Parse(wanted);
  const std::vector<platform::Interface> interfaces = platform::Interfaces();
  const auto found = std::ranges::find_if(interfaces, [&](const platform::Interface& each) {
    return each.address.version == 4 &&
           (address ? address->SameAs(each.address) : each.name == wanted);
  });
  if (found == interfaces.end()) {
    return {"'" + wanted + "' is not an IPv4 interface that is up",
            "name one that is on an RDMA device, or its address"};
  }
  static const auto* unavailable = new Problem(StartProvider());
  if (!unavailable->empty()) return *unavailable;

  // Named by the interface, as the library keeps a name for good, and files repeat them.
  static auto* introduced = new std::map<std::string, DAT_PROVIDER_INFO>;
  *name = absl::StrCat(found->name, entry.thread_safe ? "-safe" : "");
  const auto [known, is_new] =
      introduced->try_emplace(*name, DAT_PROVIDER_INFO{"", DAT_VERSION_MAJOR, DAT_VERSION_MINOR,
                                                       entry.thread_safe ? DAT_TRUE : DAT_FALSE});
  name->copy(known->second.ia_name, sizeof known->second.ia_name - 1);
  if (is_new) dat_provider_init(&known->second, (found->name + " 0").c_str());
  return {};
}

}  // namespace ingot::udapl
