// Lets a transport read and write a window's memory, with no help from its owner.
#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {

// A job that may be saved keeps nothing in shared memory or in an adapter beyond its links.
bool Worker::UsesSharedMemory() {
  return job_.saves.empty() && !router_.address().On("shm").empty();
}

bool Worker::TryCopy(int rank, std::byte* local, uint64_t remote, size_t bytes, bool writing) {
  Peer& peer = PeerFor(rank);
  return peer.loss == Failure::kNone && router_.With(peer.route, [&](auto& transport) {
    if constexpr (ReachesProcesses<decltype(transport)>)
      return transport.Copy(Connect(peer), local, remote, bytes, writing);
    return false;
  });
}

bool Worker::ReachesWindows(int rank) {
  return job_.saves.empty() && router_.With(PeerFor(rank).route, [](auto& transport) {
    return OneSided<decltype(transport)>;
  });
}

MemoryHandle Worker::RegisterWindow(int rank, std::byte* data, size_t bytes) {
  Peer& peer = PeerFor(rank);
  if (peer.loss != Failure::kNone) return {};
  MemoryHandle memory = router_.With(peer.route, [&](auto& transport) {
    if constexpr (OneSided<decltype(transport)>)
      return transport.RegisterWindow(Connect(peer), data, bytes);
    return MemoryHandle();
  });
  memory.route = peer.route;
  return memory;
}

void Worker::Deregister(const MemoryHandle& memory) {
  if (memory.handle != nullptr)
    router_.With(memory.route, [&](auto& transport) { transport.DeregisterMemory(memory); });
}

void Worker::MoveDirectly(int rank, Request* request, const Region& region, uint64_t offset,
                          bool writing) {
  Peer& peer = PeerFor(rank);
  const Transfer transfer{request->buffer.data(), region, offset,
                          static_cast<uint64_t>(request->buffer.bytes()), NewId()};
  request->stage = Request::Stage::kMoving;
  direct_moves_[transfer.cookie] = request;
  // The region was for a transport that the peer has left.
  if (peer.failover != nullptr || peer.loss != Failure::kNone)
    return router_.host.finished.push_back({transfer.cookie, false});
  router_.With(peer.route, [&](auto& transport) {
    writing ? transport.Write(Connect(peer), transfer) : transport.Read(Connect(peer), transfer);
  });
}

}  // namespace ingot
