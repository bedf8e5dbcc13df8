#include "tests/verbs/simulation/job.h"

#include <sys/resource.h>

namespace ingot::verbs::simulated {
namespace {

// Every byte depends on its record and its place.
std::string Contents(int from, int to, uint32_t number, size_t bytes) {
  std::string contents(bytes, 0);
  uint32_t state = (from * 131 + to) * 8191 + number;
  for (char& each : contents) each = static_cast<char>((state = state * 69069 + 1) >> 24);
  return contents;
}

}  // namespace

DeviceMemory AsDeviceMemory(char* data, size_t bytes, uint64_t id,
                            const platform::PciPlace& place) {
  return {.id = id,
          .base = reinterpret_cast<std::byte*>(data),
          .bytes = bytes,
          .open_dma_buf = [](const DeviceMemory&) { return platform::UniqueFd(); },
          .by_address = true,
          .place = &place};
}

Rank::Rank(Cluster& cluster, int rank)
    : cluster_(cluster),
      job_{.rank = rank, .size = cluster.size, .settings = cluster.settings},
      host_{.job = job_,
            .address_of = [&](int peer,
                              absl::string_view) { return cluster[peer].transport().Address(); },
            .name_of = [](int peer) { return std::to_string(peer); },
            .has_fallback = [](int) { return false; },
            .warn = [this](const std::string&,
                           const std::string& said) { warnings.push_back(said); }} {
  Install(cluster.hardware, rank, &usage);
  const Component found = transport_.Open(host_);
  EXPECT_TRUE(found.usable) << found.problem.reason;
}

void Rank::Flush(int peer, std::deque<size_t>& sizes) {
  Link* link = transport_.Connect(peer);
  for (; !sizes.empty(); sizes.pop_front()) {
    const size_t bytes = std::min(sizes.front(), VerbsTransport::MaxRecord(link));
    std::byte* room = transport_.Reserve(link, bytes);
    if (room == nullptr) return;
    auto& [sent, in_flight] = cluster_.channels[{job_.rank, peer}];
    Contents(job_.rank, peer, sent++, bytes).copy(reinterpret_cast<char*>(room), bytes);
    in_flight.push_back(bytes);
    transport_.Publish(link, bytes);
  }
}

void Rank::ReadFrom(Rank& owner, size_t bytes, const platform::PciPlace* source,
                    const platform::PciPlace* target) {
  ++cluster_.unfinished;
  Reading& reading = readings_[++last_cookie_] = {
      &owner, Contents(owner.job_.rank, job_.rank, last_cookie_, bytes), std::string(bytes, 0)};
  Link* back = owner.transport_.Connect(job_.rank);
  auto* data = reinterpret_cast<std::byte*>(reading.source.data());
  reading.exposed =
      source == nullptr
          ? owner.transport_.RegisterMemory(back, data, bytes)
          : owner.transport_.RegisterDevice(
                back, data, AsDeviceMemory(reading.source.data(), bytes, last_cookie_, *source));
  if (reading.exposed.handle == nullptr) return host_.finished.push_back({last_cookie_, false});
  Link* link = transport_.Connect(owner.job_.rank);
  const Transfer transfer{reinterpret_cast<std::byte*>(reading.target.data()),
                          reading.exposed.region, 0, bytes, last_cookie_};
  if (target == nullptr) return transport_.Read(link, transfer);
  transport_.ReadToDevice(link, transfer,
                          AsDeviceMemory(reading.target.data(), bytes, last_cookie_, *target));
}

void Rank::Poll() {
  transport_.Poll([&](Link* link, Bytes record) {
    auto& [sent, in_flight] = cluster_.channels[{link->peer, job_.rank}];
    EXPECT_TRUE(!in_flight.empty() &&
                std::string_view(reinterpret_cast<const char*>(record.data()), record.size()) ==
                    Contents(link->peer, job_.rank, sent - in_flight.size(), in_flight.front()))
        << "from " << link->peer << " to " << job_.rank;
    if (!in_flight.empty()) in_flight.pop_front();
    --cluster_.unfinished;
    return true;
  });
  for (auto& [peer, sizes] : queued_) Flush(peer, sizes);
  std::erase_if(queued_, [](const auto& entry) { return entry.second.empty(); });
  for (const auto [cookie, moved] : std::exchange(host_.finished, {})) {
    const Reading reading = std::move(readings_.extract(cookie).mapped());
    EXPECT_TRUE(!moved || reading.source == reading.target);
    declined_reads += moved ? 0 : 1;
    if (reading.exposed.handle != nullptr)
      reading.owner->transport_.DeregisterMemory(reading.exposed);
    --cluster_.unfinished;
  }
  for (const auto& broken : std::exchange(host_.broken, {})) ADD_FAILURE() << broken.cause;
}

// A limit is not the simulation's to obey, but the transport sizes itself by it.
extern "C" int __wrap_getrlimit(int, rlimit* limit) {  // NOLINT: the linker's name.
  *limit = {RLIM_INFINITY, RLIM_INFINITY};
  return 0;
}

}  // namespace ingot::verbs::simulated
