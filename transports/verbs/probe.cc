#include "transports/verbs/probe.h"

#include <dirent.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/build_info.h"
#include "core/base/text.h"
#include "platform/host.h"
#include "platform/memory.h"
#include "platform/topology.h"
#include "transports/interfaces.h"

namespace ingot::verbs {
namespace {

constexpr uint64_t kLeastLockedMemory = 1 << 20;
constexpr uint64_t kAmpleLockedMemory = 256 << 20;
constexpr const char* kRaiseLockedMemory =
    "raise it with 'ulimit -l unlimited', or memlock in /etc/security/limits.conf";

// The devices that the kernel has, whether or not a provider drives them.
std::vector<std::string> KernelDevices() {
  std::vector<std::string> names;
  if (DIR* folder = opendir("/sys/class/infiniband")) {
    while (const dirent* entry = readdir(folder)) {
      if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
    }
    closedir(folder);
  }
  return names;
}

// A listener on an address of the interface that belongs to a port.
struct Listener {
  Owned<rdma_cm_id> id;
  platform::IpAddress ip;
};

// librdmacm knows which port owns an address, for every fabric: binding to it reveals that.
std::vector<Listener> BindEveryAddress(rdma_event_channel* events, const Selection& interfaces) {
  std::vector<Listener> listeners;
  for (const auto& [name, ip] : ChooseInterfaces(platform::Interfaces(), interfaces)) {
    rdma_cm_id* id = nullptr;
    if (ip.IsLoopback() || rdma_create_id(events, &id, nullptr, RDMA_PS_TCP) != 0) continue;
    Listener listener{Owned<rdma_cm_id>(id), ip};
    sockaddr_storage address;
    ip.ToSocketAddress(0, &address);
    if (rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&address)) == 0 && id->verbs != nullptr) {
      listeners.push_back(std::move(listener));
    }
  }
  return listeners;
}

// In Gb/s. Both fields have a bit for each value.
uint16_t SpeedOf(const ibv_port_attr& port) {
  constexpr int kLanes[] = {1, 4, 8, 12, 2, 1, 1, 1, 1};
  constexpr double kEachLane[] = {2.5, 5, 10, 10, 14, 25, 50, 100, 0};
  return static_cast<uint16_t>(kLanes[std::countr_zero(port.active_width)] *
                               kEachLane[std::countr_zero(port.active_speed)]);
}

class PortOpener {
 public:
  PortOpener(const Job& job, ibv_device* device, Rail& rail)
      : job_(job), device_(device), rail_(rail) {}

  Problem Open(std::vector<Listener>& listeners) {
    Problem problem = CheckLink();
    if (problem.empty()) problem = ChooseGid();
    if (problem.empty()) problem = ChoosePartition();
    if (problem.empty()) problem = Listen(listeners);
    if (problem.empty()) problem = Allocate();
    if (problem.empty()) problem = TryQueuePair();
    return problem;
  }

  std::vector<std::pair<std::string, std::string>> Facts() const {
    constexpr const char* kFabrics[] = {"InfiniBand", "RoCE v", "iWARP"};
    constexpr const char* kAnnouncements[] = {"", "poll", "immediate", "send"};
    const RailAddress& address = rail_.address;
    std::vector<std::pair<std::string, std::string>> facts = {
        {"fabric", kFabrics[static_cast<int>(address.fabric)]}};
    if (address.fabric == Fabric::kRoce) absl::StrAppend(&facts[0].second, address.roce_version);
    if (address.ip.version != 0) facts.emplace_back("address", address.ip.ToString());
    if (address.fabric == Fabric::kInfiniBand) facts.emplace_back("lid", absl::StrCat(address.lid));
    if (address.fabric == Fabric::kRoce) facts.emplace_back("gid", absl::StrCat(rail_.gid_index));
    facts.insert(
        facts.end(),
        {{"speed", absl::StrCat(address.gbits, " Gb/s")},
         {"mtu", absl::StrCat(128 << address.mtu)},
         {"inline", FormatBytes(rail_.inline_bytes)},
         {"announce", kAnnouncements[static_cast<int>(address.announce)]},
         {"connect", address.cm_port != 0 && (address.fabric != Fabric::kInfiniBand ||
                                              job_.settings.verbs_connect == VerbsConnect::kCm)
                         ? "cm"
                         : "direct"}});
    if (kBuildInfo.cuda) {
      // Only a device that takes dma-bufs gets as far as objecting to the descriptor.
      const bool takes =
          ibv_reg_dmabuf_mr(rail_.domain.get(), 0, 0, 0, -1, 0) == nullptr && errno == EBADF;
      facts.emplace_back("dma-buf", takes ? "yes" : "no");
    }
    return facts;
  }

 private:
  Problem Failed(absl::string_view what) const {
    return {std::string(DeviceError(what, rail_.name).message()),
            "see the kernel's log" + OrLeaveItOut()};
  }
  std::string OrLeaveItOut() const {
    return ", or leave it out with INGOT_VERBS_DEVICES=^" + rail_.name;
  }

  Problem CheckLink() {
    rail_.own_context.reset(ibv_open_device(device_));
    rail_.context = rail_.own_context.get();
    if (rail_.context == nullptr || ibv_query_device(rail_.context, &rail_.limits) != 0 ||
        ibv_query_port(rail_.context, rail_.port, &port_) != 0) {
      return Failed("cannot query the port");
    }
    RailAddress& address = rail_.address;
    address.fabric = device_->transport_type == IBV_TRANSPORT_IWARP ? Fabric::kIwarp
                     : port_.link_layer == IBV_LINK_LAYER_ETHERNET  ? Fabric::kRoce
                                                                    : Fabric::kInfiniBand;
    rail_.needs_grh = address.fabric == Fabric::kRoce || (port_.flags & IBV_QPF_GRH_REQUIRED) != 0;
    rail_.service_level = job_.settings.verbs_service_level;
    rail_.traffic_class = job_.settings.verbs_traffic_class;
    rail_.ack_timeout = job_.settings.verbs_ack_timeout;
    address.gbits = SpeedOf(port_);
    address.lid = port_.lid;
    address.mtu = port_.active_mtu;
    address.reads =
        std::clamp<int>(std::min(rail_.limits.max_qp_rd_atom, rail_.limits.max_qp_init_rd_atom), 1,
                        kReadsPerConnection);
    if (port_.state == IBV_PORT_ACTIVE) return {};
    if (port_.state != IBV_PORT_DOWN && address.fabric == Fabric::kInfiniBand) {
      return {"port " + rail_.name + " is not active",
              "start a subnet manager such as opensm" + OrLeaveItOut()};
    }
    return {"port " + rail_.name + " is down",
            "check its cable and bring its link up" + OrLeaveItOut()};
  }

  Problem ChooseGid() {
    if (rail_.address.fabric == Fabric::kIwarp) return {};
    const int64_t forced = job_.settings.verbs_gid_index;
    int best = -1;
    for (int index = 0; index < std::min(port_.gid_tbl_len, 256); ++index) {
      ibv_gid_entry entry{};
      if ((forced != Settings::kAuto && index != forced) ||
          ibv_query_gid_ex(rail_.context, rail_.port, index, &entry, 0) != 0) {
        continue;
      }
      const auto gid = std::to_array(entry.gid.raw);
      const int version = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 1;
      const auto has_gid = [&](const platform::Interface& each) {
        return each.address.SameAs(AddressIn(gid));
      };
      const Selection& chosen = job_.settings.verbs_interfaces;
      if (ScoreGid(gid, version) <= best ||
          (rail_.address.fabric == Fabric::kRoce && !chosen.names.empty() &&
           std::ranges::none_of(ChooseInterfaces(platform::Interfaces(), chosen), has_gid)))
        continue;
      best = ScoreGid(gid, version);
      rail_.gid_index = index;
      rail_.address.gid = gid;
      if (rail_.address.fabric == Fabric::kInfiniBand) break;
      rail_.address.roce_version = version;
    }
    if (best >= 0) return {};
    if (forced == Settings::kAuto)
      return {"port " + rail_.name + " has no GID",
              "give its interface an address that INGOT_VERBS_INTERFACES admits"};
    return {absl::StrCat("port ", rail_.name, " has no GID ", forced),
            "unset INGOT_VERBS_GID_INDEX"};
  }

  // The top bit means full membership, without which two ports cannot talk.
  Problem ChoosePartition() {
    const int64_t wanted = job_.settings.verbs_pkey;
    if (rail_.address.fabric == Fabric::kIwarp) return {};
    for (int index = 0; index < port_.pkey_tbl_len; ++index) {
      __be16 raw = 0;
      if (ibv_query_pkey(rail_.context, rail_.port, index, &raw) != 0) break;
      const int key = be16toh(raw);
      if (wanted == Settings::kAuto ? key <= 0x8000 : (key | 0x8000) != (wanted | 0x8000)) continue;
      rail_.pkey_index = index;
      return {};
    }
    if (wanted == Settings::kAuto) return {};
    return {absl::StrCat("port ", rail_.name, " is not in the partition 0x", absl::Hex(wanted)),
            "add it in the subnet manager, or unset INGOT_VERBS_PKEY"};
  }

  Problem Listen(std::vector<Listener>& listeners) {
    const bool iwarp = rail_.address.fabric == Fabric::kIwarp;
    const VerbsConnect how = job_.settings.verbs_connect;
    if (iwarp && how == VerbsConnect::kDirect) {
      return {"iWARP device " + rail_.name + " connects only through librdmacm",
              "unset INGOT_VERBS_CONNECT"};
    }
    for (Listener& each : listeners) {
      if (!each.id || each.id->port_num != rail_.port ||
          std::strcmp(each.id->verbs->device->name, device_->name) != 0) {
        continue;
      }
      rail_.address.ip = each.ip;
      if (how == VerbsConnect::kDirect) return {};
      rail_.SetTrafficClass(each.id.get());
      if (rdma_listen(each.id.get(), 1024) != 0) return Failed("cannot listen");
      rail_.listener = std::move(each.id);
      rail_.address.cm_port = ntohs(rdma_get_src_port(rail_.listener.get()));
      rail_.context = rail_.listener->verbs;
      rail_.own_context.reset();
      return {};
    }
    if (!iwarp && how != VerbsConnect::kCm) return {};
    return {"librdmacm finds no IP address on " + rail_.name,
            "give its interface one, and run 'modprobe rdma_ucm'"};
  }

  Problem Allocate() {
    rail_.domain.reset(ibv_alloc_pd(rail_.context));
    if (!rail_.domain) return Failed("cannot allocate a protection domain");
    rail_.channel.reset(ibv_create_comp_channel(rail_.context));
    if (!rail_.channel) return Failed("cannot create a completion channel");
    platform::SetNonBlocking(rail_.channel->fd);
    auto scratch = platform::Mapping::Private(rdma::kLongestNews);
    if (scratch.ok()) {
      rail_.scratch = *std::move(scratch);
      rail_.scratch_region.reset(ibv_reg_mr(rail_.domain.get(), rail_.scratch.data(),
                                            rail_.scratch.size(),
                                            rail_.WritableAccess() & ~IBV_ACCESS_REMOTE_READ));
    }
    return rail_.scratch_region ? Problem() : Failed("cannot register memory");
  }

  // Devices reveal their inline size and their ordering only through a queue pair.
  Problem TryQueuePair() {
    SharedQueues trial;
    trial.completions.reset(ibv_create_cq(rail_.context, kSendQueueDepth, nullptr, nullptr, 0));
    if (!trial.completions) return Failed("cannot create a completion queue");
    ibv_srq_init_attr wanted{.attr = {.max_wr = kReceivesPerConnection, .max_sge = 1}};
    trial.receives.reset(ibv_create_srq(rail_.domain.get(), &wanted));
    rail_.shares_receives = trial.receives != nullptr;
    for (const uint32_t bytes : {64, 48, 32, 0}) {
      rail_.inline_bytes = bytes;
      ibv_qp_init_attr attributes = rail_.QueuePairAttributes(trial);
      const Owned<ibv_qp> pair(ibv_create_qp(rail_.domain.get(), &attributes));
      if (pair) return ChooseAnnouncement(pair.get());
    }
    if (errno == EOPNOTSUPP || errno == EINVAL)
      return {rail_.name + " has no reliable connections",
              "use the transport ofi" + OrLeaveItOut()};
    return Failed("cannot create a reliable connection");
  }

  // Only a connected queue pair can be asked, so this one is connected to itself, which sends
  // nothing. iWARP cannot do that, and none of its providers promises order.
  bool PromisesOrder(ibv_qp* pair) const {
    return rail_.address.fabric != Fabric::kIwarp && rail_.Initialise(pair) &&
           rail_.Connect(pair, rail_.address, pair->qp_num) && WritesLandInOrder(pair);
  }

  Problem ChooseAnnouncement(ibv_qp* pair) {
    const bool iwarp = rail_.address.fabric == Fabric::kIwarp;
    Announce& announce = rail_.address.announce = job_.settings.verbs_announce;
    if (announce == Announce::kImmediate && iwarp) {
      return {"iWARP device " + rail_.name + " has no immediate data",
              "unset INGOT_VERBS_ANNOUNCE"};
    }
    if (announce == Announce::kAuto) {
      announce = PromisesOrder(pair) ? Announce::kPoll
                 : iwarp             ? Announce::kSend
                                     : Announce::kImmediate;
    }
    return {};
  }

  const Job& job_;
  ibv_device* device_;
  Rail& rail_;
  ibv_port_attr port_{};
};

uint8_t Distance(int node) {
  return node >= 0 && platform::Topology::Load(true).BoundMemoryNode().value_or(node) != node;
}

// Whether the setting admits a port. A name without ":PORT" means every port of its device.
bool Admits(const Selection& selection, const std::string& device, int port) {
  const bool listed = selection.Lists(device) || selection.Lists(absl::StrCat(device, ":", port));
  return selection.names.empty() || listed != selection.inverted;
}

void OpenDevice(const Job& job, ibv_device* device, std::vector<Listener>& listeners, Ports& ports,
                Component& found) {
  const Owned<ibv_context> context(ibv_open_device(device));
  ibv_device_attr limits{.phys_port_cnt = 1};
  const int open_error = context ? ibv_query_device(context.get(), &limits) : errno;
  for (int port = 1; port <= limits.phys_port_cnt; ++port) {
    if (!Admits(job.settings.verbs_devices, device->name, port)) continue;
    auto rail = std::make_unique<Rail>();
    rail->name = limits.phys_port_cnt > 1 ? absl::StrCat(device->name, ":", port) : device->name;
    rail->reads.device = rail->name;
    rail->port = port;
    rail->place = platform::PciPlace::Of(absl::StrCat(device->ibdev_path, "/device"));
    rail->address.distance = Distance(rail->place.memory_node);
    Device& described = found.devices.emplace_back(Device{.name = rail->name});
    PortOpener opener(job, device, *rail);
    described.problem =
        open_error == 0
            ? opener.Open(listeners)
            : Problem{absl::StrCat("cannot open ", rail->name, ": ", std::strerror(open_error)),
                      "give this user read and write access to /dev/infiniband"};
    if (!described.problem.empty()) continue;
    described.facts = opener.Facts();
    ports.rails.push_back(std::move(rail));
  }
}

// A device that the setting names must exist and work.
Problem CheckNamedDevices(const Selection& selection, const Component& found,
                          const std::vector<std::string>& present) {
  if (selection.inverted) return {};
  for (const std::string& name : selection.names) {
    const auto is_named = [&](const Device& each) {
      return each.name == name || each.name + ":1" == name || each.name.starts_with(name + ":");
    };
    const auto first = std::ranges::find_if(found.devices, is_named);
    if (first == found.devices.end()) {
      const absl::string_view near = Nearest(name, {present.begin(), present.end()});
      return {"INGOT_VERBS_DEVICES names " + name + ", which this node does not have",
              present.empty() ? "unset it"
              : near.empty()  ? "choose from " + absl::StrJoin(present, ", ")
                              : absl::StrCat("did you mean ", near, "?")};
    }
    if (std::ranges::none_of(found.devices, [&](const Device& each) {
          return is_named(each) && each.problem.empty();
        })) {
      return first->problem;
    }
  }
  return {};
}

}  // namespace

Component Probe(const Job& job, Ports* ports) {
  Component found{.name = "verbs"};
  const Selection& selection = job.settings.verbs_devices;
  std::vector<std::string> present = KernelDevices();
  if (present.empty()) {
    found.problem = CheckNamedDevices(selection, found, present);
    found.demanded = !found.problem.empty();
    found.absent = !found.demanded;
    if (found.absent) {
      found.problem = {"this node has no RDMA device",
                       "none is needed; if it has an adapter, load its driver"};
    }
    return found;
  }
  const uint64_t locked = platform::LockedMemoryLimit().value_or(UINT64_MAX);
  const std::string low = "the locked-memory limit is " + FormatBytes(locked);
  if (locked < kLeastLockedMemory) {
    found.problem = {low, kRaiseLockedMemory};
    return found;
  }

  if (ibv_is_fork_initialized() == IBV_FORK_DISABLED) ibv_fork_init();
  int count = 0;
  // This must come before any call to librdmacm.
  const Owned<ibv_device*> list(ibv_get_device_list(&count));
  std::vector<ibv_device*> devices(list.get(), list.get() + (list ? count : 0));
  std::ranges::sort(devices, {}, [](ibv_device* each) { return absl::string_view(each->name); });
  // librdmacm keeps its devices open for good, and those do not come back with a restored process.
  static std::optional<int> used_cm_after;
  if (!devices.empty() && used_cm_after.value_or(job.restores) == job.restores) {
    used_cm_after = job.restores;
    ports->events.reset(rdma_create_event_channel());
  }
  std::vector<Listener> listeners;
  if (ports->events)
    listeners = BindEveryAddress(ports->events.get(), job.settings.verbs_interfaces);
  for (ibv_device* device : devices) OpenDevice(job, device, listeners, *ports, found);
  std::ranges::stable_sort(ports->rails, {},
                           [](const auto& rail) { return -int64_t{rail->address.gbits}; });
  ports->rails.resize(std::min<size_t>(ports->rails.size(), kMaxRails));
  for (const std::string& name : present) {
    if (Admits(selection, name, 1) &&
        std::ranges::none_of(devices, [&](ibv_device* each) { return name == each->name; })) {
      found.devices.push_back(
          {.name = name,
           .problem = {absl::StrCat("no provider drives ", name,
                                    " (this build has: ", kBuildInfo.verbs_providers, ")"),
                       "run 'modprobe ib_uverbs' and check /dev/infiniband, or add its provider to "
                       "--verbs_providers"}});
    }
  }

  found.problem = CheckNamedDevices(selection, found, present);
  found.demanded = !found.problem.empty();
  found.usable = !found.demanded && !ports->rails.empty();
  for (const Device& each : found.devices) {
    if (found.problem.empty()) found.problem = each.problem;
  }
  if (found.devices.empty() && found.problem.empty()) {
    found.absent = true;
    found.problem = {"INGOT_VERBS_DEVICES leaves out every device", "unset it"};
  }
  if (found.problem.empty() && locked < kAmpleLockedMemory) {
    found.problem = {low + ", so the largest messages are copied in pieces", kRaiseLockedMemory};
  }
  return found;
}

}  // namespace ingot::verbs
