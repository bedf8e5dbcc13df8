// Where the engine's protocols branch off for buffers on a device.
#include "core/datatype/on_device.h"
#include "core/engine/relay.h"

namespace ingot {
namespace {

// A larger message to a device would take a copy for each of many records.
constexpr int64_t kLargestEagerCopy = 32 << 10;

// The allocation under a device buffer, if an adapter may move its first `bytes` directly.
std::optional<DeviceMemory> DirectlyReachable(const Job& job, Request& request, uint64_t bytes,
                                              bool receiving) {
  std::optional<DeviceMemory> memory;
  if (job.settings.cuda_gpudirect && request.buffer.dense()) {
    Attempt(request.failure,
            [&] { memory = accel::ForAdapter(request.buffer.data(), bytes, receiving); });
  }
  return memory;
}

}  // namespace

bool Engine::TrySendCopy(Peer& peer, Request& send) {
  LinkOf(peer);
  return !send.synchronous &&
         send.buffer.bytes() <= std::min(peer.eager_limit, kLargestEagerCopy) &&
         Relay::TrySendCopy(*this, peer, send);
}

Exposure Engine::ExposeOnDevice(Peer& peer, Request& send) {
  return network_.transports.With(peer.route, [&](auto& transport) {
    if constexpr (ReachesDevices<decltype(transport)>) {
      if (const auto memory = DirectlyReachable(job(), send, send.total, false))
        return transport.ExposeDevice(peer.link, send.buffer.data(), *memory);
    }
    return Exposure();
  });
}

void Engine::AcceptOnDevice(Peer& peer, uint64_t id, const OfferRecord& offer) {
  Rendezvous& state = rendezvous_[id];
  Request& receive = *state.request;
  state.by_relay = true;
  state.far_device = offer.on_device != 0;
  state.bulk_bytes = state.remaining;
  const bool reading = network_.transports.With(peer.route, [&](auto& transport) {
    if constexpr (ReachesDevices<decltype(transport)>) {
      if (offer.exposed == 0) return false;
      const Transfer transfer{receive.buffer.data(), offer.region, 0, state.bulk_bytes, id};
      if (receive.buffer.contiguous()) {
        transport.Read(peer.link, transfer);
        return true;
      }
      if (!receive.buffer.on_device()) return false;
      const auto memory = DirectlyReachable(job(), receive, state.bulk_bytes, true);
      if (memory) transport.ReadToDevice(peer.link, transfer, *memory);
      return memory.has_value();
    }
    return false;
  });
  if (!reading) AfterReadOnDevice(id, false);
}

void Engine::AfterReadOnDevice(uint64_t id, bool moved) {
  const Rendezvous& state = rendezvous_[id];
  Request& receive = *state.request;
  if (!moved) return Spawn(Relay::Receive({*this, receive, id, state.remote_id, state.remaining}));
  CountDeviceTraffic("gpudirect", state.remaining);
  if (receive.buffer.on_device())
    Attempt(receive.failure, [&] { accel::FlushAdapterWrites(receive.buffer.first()); });
}

void Engine::OnRelay(Peer& peer, const ControlRecord& record) {
  Rendezvous& state = Lookup(peer, record.send_id, true);
  Expect(record.bytes == state.remaining, peer);
  state.by_relay = true;
  Spawn(Relay::Send({*this, *state.request, record.send_id, record.send_id, record.bytes},
                    record.exposed != 0));
}

void Engine::CountDeviceTraffic(const char* path, uint64_t bytes) {
  RailTraffic& traffic = device_traffic_[path];
  traffic.transfers += 1;
  traffic.bytes += bytes;
}

}  // namespace ingot
