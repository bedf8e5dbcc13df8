// Where rendezvous branches off for buffers on a device.
#include "core/datatype/on_device.h"
#include "core/pt2pt/device_pipeline.h"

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

bool Rendezvous::TrySendCopy(Peer& peer, Request& send) {
  worker_.Connect(peer);
  return !send.synchronous &&
         send.buffer.bytes() <= std::min(peer.eager_limit, kLargestEagerCopy) &&
         DevicePipeline::TrySendCopy(worker_, peer, send);
}

MemoryHandle Rendezvous::RegisterOnDevice(Peer& peer, Request& send) {
  return worker_.router_.With(peer.route, [&](auto& transport) {
    if constexpr (ReachesDevices<decltype(transport)>) {
      if (const auto memory = DirectlyReachable(worker_.job(), send, send.total, false))
        return transport.RegisterDevice(peer.link, send.buffer.data(), *memory);
    }
    return MemoryHandle();
  });
}

void Rendezvous::AcceptOnDevice(Peer& peer, uint64_t id, const RtsRecord& rts) {
  Side& side = sides_[id];
  Request& receive = *side.request;
  side.pipelined = true;
  side.far_device = rts.on_device != 0;
  side.bulk_bytes = side.remaining;
  const bool reading = worker_.router_.With(peer.route, [&](auto& transport) {
    if constexpr (ReachesDevices<decltype(transport)>) {
      if (rts.registered == 0) return false;
      const Transfer transfer{receive.buffer.data(), rts.region, 0, side.bulk_bytes, id};
      if (receive.buffer.contiguous()) {
        transport.Read(peer.link, transfer);
        return true;
      }
      if (!receive.buffer.on_device()) return false;
      const auto memory = DirectlyReachable(worker_.job(), receive, side.bulk_bytes, true);
      if (memory) transport.ReadToDevice(peer.link, transfer, *memory);
      return memory.has_value();
    }
    return false;
  });
  if (!reading) AfterReadOnDevice(id, false);
}

void Rendezvous::AfterReadOnDevice(uint64_t id, bool moved) {
  const Side& side = sides_[id];
  Request& receive = *side.request;
  if (!moved)
    return worker_.Spawn(
        DevicePipeline::Receive({worker_, receive, id, side.remote_id, side.remaining}));
  CountDeviceTraffic("gpudirect", side.remaining);
  if (receive.buffer.on_device())
    Attempt(receive.failure, [&] { accel::FlushAdapterWrites(receive.buffer.first()); });
}

void Rendezvous::OnPipeline(Peer& peer, Side& side, const ControlRecord& record) {
  worker_.Expect(record.bytes == side.remaining, peer);
  side.pipelined = true;
  worker_.Spawn(
      DevicePipeline::Send({worker_, *side.request, record.send_id, record.send_id, record.bytes},
                           record.flags == ControlRecord::kTicket));
}

void Rendezvous::CountDeviceTraffic(const char* path, uint64_t bytes) {
  RailTraffic& traffic = device_traffic_[path];
  traffic.transfers += 1;
  traffic.bytes += bytes;
}

}  // namespace ingot
