// Lets a transport read and write a window's memory, with no help from its owner.
#include "core/engine/engine.h"

namespace ingot {

bool Engine::UsesSharedMemory() {
  bool open = false;
  network_.transports.Each(network_.open_routes,
                           [&](auto& transport, Route) { open |= transport.kName == "shm"; });
  return open;
}

bool Engine::ReachesWindows(int rank) {
  return network_.transports.With(PeerFor(rank).route,
                                  [](auto& transport) { return OneSided<decltype(transport)>; });
}

Exposure Engine::ExposeWindow(int rank, std::byte* data, size_t bytes) {
  Peer& peer = PeerFor(rank);
  Exposure exposure = network_.transports.With(peer.route, [&](auto& transport) {
    if constexpr (OneSided<decltype(transport)>)
      return transport.ExposeWindow(LinkOf(peer), data, bytes);
    return Exposure();
  });
  exposure.route = peer.route;
  return exposure;
}

void Engine::Conceal(const Exposure& exposure) {
  if (exposure.handle != nullptr)
    network_.transports.With(exposure.route, [&](auto& transport) { transport.Conceal(exposure); });
}

void Engine::MoveDirectly(int rank, Request* request, const Region& region, uint64_t offset,
                          bool writing) {
  Peer& peer = PeerFor(rank);
  const Transfer transfer{request->buffer.data(), region, offset,
                          static_cast<uint64_t>(request->buffer.bytes()), next_id_++};
  request->stage = Request::Stage::kMoving;
  direct_moves_[transfer.cookie] = request;
  // The region was for a transport that the peer has left.
  if (peer.detour != nullptr || peer.loss != Failure::kNone)
    return network_.host.finished.push_back({transfer.cookie, false});
  network_.transports.With(peer.route, [&](auto& transport) {
    writing ? transport.Write(LinkOf(peer), transfer) : transport.Read(LinkOf(peer), transfer);
  });
}

}  // namespace ingot
