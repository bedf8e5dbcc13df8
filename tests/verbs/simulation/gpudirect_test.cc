// Which rails the verbs transport takes to a device's memory, and what it keeps registered.
#include <filesystem>
#include <fstream>

#include "tests/verbs/simulation/job.h"

namespace ingot::verbs::simulated {
namespace {

using platform::PciPlace;

// A device's folder, as sysfs has it.
std::string Plug(const std::string& place, int memory_node) {
  std::string folder = testing::TempDir() + "/devices/" + place;
  std::filesystem::create_directories(folder);
  std::ofstream(folder + "/numa_node") << memory_node << "\n";
  return folder;
}

// Two sockets, each with two switches. The last switch has no adapter.
class GpuDirect : public testing::Test {
 protected:
  // The rails that carried any of it.
  std::string RailsBetween(const PciPlace* source, const PciPlace* target) {
    Cluster cluster(2, hardware_, {});
    // The first large read opens the other rails, which the second then finds ready.
    cluster[0].ReadFrom(cluster[1], 1 << 20, source, target);
    Finish(cluster);
    for (int i = 0; i < 10; ++i) cluster.Step();
    cluster[0].ReadFrom(cluster[1], 4 << 20, source, target);
    Finish(cluster);
    std::string rails;
    for (const RailTraffic& each : cluster[0].transport().ReadsByRail()) rails += each.device + " ";
    EXPECT_EQ(cluster[0].declined_reads, rails.empty() ? 2 : 0);
    return rails;
  }

  const Hardware hardware_{
      .rails = 3,
      .folders = {Plug("pci0000:00/0000:00:01.0/0000:01:00.0/0000:03:00.0", 0),
                  Plug("pci0000:00/0000:00:02.0/0000:05:00.0/0000:07:00.0", 0),
                  Plug("pci0000:80/0000:80:01.0/0000:81:00.0/0000:83:00.0", 1)}};
  const PciPlace beside_first_ =
      PciPlace::Of(Plug("pci0000:00/0000:00:01.0/0000:01:00.0/0000:04:00.0", 0));
  const PciPlace beside_second_ =
      PciPlace::Of(Plug("pci0000:00/0000:00:02.0/0000:05:00.0/0000:08:00.0", 0));
  const PciPlace on_other_socket_ =
      PciPlace::Of(Plug("pci0000:80/0000:80:02.0/0000:85:00.0/0000:88:00.0", 1));
  const PciPlace unknown_ = PciPlace::Of("/nowhere");
};

TEST_F(GpuDirect, TakesTheRailsNearestToTheTarget) {
  EXPECT_EQ(RailsBetween(nullptr, &beside_first_), "sim0 ");
  EXPECT_EQ(RailsBetween(&beside_first_, &beside_second_), "sim1 ");
  EXPECT_EQ(RailsBetween(nullptr, &on_other_socket_), "sim2 ");
  EXPECT_EQ(RailsBetween(&unknown_, &unknown_), "sim0 sim1 sim2 ");
}

TEST_F(GpuDirect, NeverCrossesSockets) {
  EXPECT_EQ(RailsBetween(&beside_first_, nullptr), "sim0 sim1 ");
  EXPECT_EQ(RailsBetween(&on_other_socket_, nullptr), "sim2 ");
  EXPECT_EQ(RailsBetween(&on_other_socket_, &beside_first_), "");
}

TEST_F(GpuDirect, NeighboursOnAPageKeepTheirRegistrations) {
  Cluster cluster(2, {}, {});
  VerbsTransport& transport = cluster[0].transport();
  Link* link = transport.Connect(1);
  alignas(4096) static char page[4096];
  const auto key_of = [&](size_t offset, uint64_t id) {
    const DeviceMemory memory = AsDeviceMemory(page + offset, 512, id, unknown_);
    const MemoryHandle exposed = transport.RegisterDevice(link, memory.base, memory);
    transport.DeregisterMemory(exposed);
    return exposed.region.keys[0];
  };
  const uint32_t first = key_of(0, 1);
  const uint32_t second = key_of(512, 2);
  const int64_t registered = cluster[0].usage.registered_bytes;
  EXPECT_EQ(key_of(0, 1), first);
  EXPECT_NE(key_of(0, 3), first);
  EXPECT_EQ(key_of(512, 2), second);
  EXPECT_EQ(cluster[0].usage.registered_bytes, registered);
}

}  // namespace
}  // namespace ingot::verbs::simulated
