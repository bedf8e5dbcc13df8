#include "transports/ofi/probe.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/adapters.h"

namespace ingot::ofi {
namespace {

constexpr uint32_t kApiVersion = FI_VERSION(1, 9);

// Those of adapters that no other transport drives well, best first. Others must be named.
constexpr const char* kNativeProviders[] = {"cxi", "efa", "opx", "psm2"};

// It asks only for what cxi, efa and opx all offer. No order is needed, as packets are numbered.
Owned<fi_info> Offers(const std::string& provider, bool with_needs = true) {
  const Owned<fi_info> hints(fi_allocinfo());
  hints->fabric_attr->prov_name = strdup(provider.c_str());
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  if (with_needs) {
    hints->ep_attr->type = FI_EP_RDM;
    hints->caps = FI_MSG | FI_RMA | FI_SEND | FI_RECV | FI_READ | FI_REMOTE_READ;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  }
  fi_info* list = nullptr;
  return Owned<fi_info>(
      fi_getinfo(kApiVersion, nullptr, nullptr, 0, hints.get(), &list) == 0 ? list : nullptr);
}

// Without those that only make a layer over another.
std::set<std::string> Providers() {
  fi_info* first = nullptr;
  fi_getinfo(kApiVersion, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &first);
  const Owned<fi_info> list(first);
  std::set<std::string> names;
  for (const fi_info* each = first; each != nullptr; each = each->next) {
    const std::string name = each->fabric_attr->prov_name;
    if (!name.starts_with("ofi_")) names.insert(name);
  }
  return names;
}

// A node's ranks take turns among its adapters. Other providers put their best domain first.
fi_info& ChooseDomain(fi_info& first, const Job& job, bool native) {
  std::vector<fi_info*> domains;
  std::set<std::string> seen;
  for (fi_info* each = &first; each != nullptr; each = each->next) {
    if (std::strcmp(each->fabric_attr->prov_name, first.fabric_attr->prov_name) == 0 &&
        seen.insert(each->domain_attr->name).second)
      domains.push_back(each);
  }
  return *domains[native ? job.rank % domains.size() : 0];
}

bool IsNative(const std::string& name) { return std::ranges::count(kNativeProviders, name) != 0; }

Device Describe(const std::string& name, const Job& job, Endpoint* to_open) {
  Device device{.name = name};
  const Owned<fi_info> offers = Offers(name);
  if (!offers) {
    device.problem =
        Offers(name, false)
            ? Problem{name + " lacks reliable datagrams with RMA reads", "choose another provider"}
            : Problem{name + " finds no device", "load its driver; FI_LOG_LEVEL=info tells more"};
    return device;
  }
  fi_info& offer = ChooseDomain(*offers, job, IsNative(name));
  device.facts = {{"provider", offer.fabric_attr->prov_name},
                  {"domain", offer.domain_attr->name},
                  {"used", to_open != nullptr ? "yes" : "if INGOT_OFI_PROVIDER names it"}};
  if (const absl::Status status = to_open != nullptr ? to_open->Open(offer) : absl::OkStatus();
      !status.ok())
    device.problem = {absl::StrCat(name, " ", status.message()), "FI_LOG_LEVEL=warn tells more"};
  return device;
}

// What is tried unless a provider is named.
std::string DefaultProvider(const std::set<std::string>& linked, bool demanded) {
  std::vector<std::string> candidates(std::begin(kNativeProviders), std::end(kNativeProviders));
  if (demanded) candidates.insert(candidates.end(), {"verbs", "tcp"});
  const auto found = std::ranges::find_if(
      candidates, [&](const std::string& name) { return linked.contains(name) && Offers(name); });
  return found == candidates.end() ? "" : *found;
}

}  // namespace

Component Probe(const Job& job, Endpoint& endpoint) {
  const Settings& settings = job.settings;
  const std::string adapter = platform::FindLibfabricAdapter();
  const bool named = !settings.ofi_provider.empty();
  const bool demanded = named || settings.transports.Demands("ofi");
  Component found{.name = "ofi",
                  .problem = {"this node has no Slingshot, EFA or Omni-Path adapter",
                              "none is needed; INGOT_OFI_PROVIDER chooses another provider"},
                  .absent = adapter.empty() && !demanded,
                  .demanded = named};
  // Starting libfabric takes far longer than starting a job.
  if (found.absent && !settings.probe) return found;
  if (Problem problem = LoadLibrary(); !problem.empty()) {
    found.problem = std::move(problem);
    return found;
  }
  // It sizes queues for 1,024 peers, which a small job does not need, and a small device refuses.
  if (job.size < 1024) setenv("FI_UNIVERSE_SIZE", absl::StrCat(std::max(job.size, 16)).c_str(), 0);

  const std::set<std::string> linked = Providers();
  const std::string chosen = named ? settings.ofi_provider : DefaultProvider(linked, demanded);
  const std::string core = chosen.substr(0, chosen.find(';'));
  const std::string choices = "the providers here are " + absl::StrJoin(linked, ", ");
  if (linked.contains(core)) {
    found.devices.push_back(Describe(chosen, job, &endpoint));
    found.problem = found.devices[0].problem;
    found.usable = found.problem.empty();
  } else if (named) {
    found.problem = {"INGOT_OFI_PROVIDER names " + chosen +
                         ", which has no device here, or is not in this libfabric",
                     choices};
  } else if (!found.absent) {
    found.problem = {"no provider drives " + (adapter.empty() ? "any device" : adapter),
                     choices + "; build with --libfabric=shared to use the system's"};
  }
  for (const std::string& name : linked) {
    if (settings.probe && name != core) found.devices.push_back(Describe(name, job, nullptr));
  }
  return found;
}

}  // namespace ingot::ofi
