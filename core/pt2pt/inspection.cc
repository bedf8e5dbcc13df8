// What a worker tells the diagnostics about itself.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {

std::vector<Request*> Worker::PendingReceives() const {
  std::vector<Request*> receives = posted_.All();
  for (Request* receive : listening_.All()) receives.push_back(receive);
  for (Request* probe = probes_.first(); probe != nullptr; probe = RequestList::After(probe))
    receives.push_back(probe);
  return receives;
}

bool Worker::IsQuiet() const {
  const auto unmatched = [](const auto& entry) {
    return entry.second.request->stage == Request::Stage::kAwaitingReceiver &&
           entry.second.transfers == 0 && !entry.second.pipelined;
  };
  return backlog_.empty() && ready_.empty() &&
         std::ranges::all_of(polling_, &Polling::worthwhile) && direct_moves_.empty() &&
         !is_doomed() && std::ranges::all_of(rendezvous_.sides(), unmatched);
}

uint32_t Worker::records_sent() const {
  uint32_t sent = 0;
  for (const auto& peer : peers_) {
    if (peer != nullptr) sent += peer->messages + peer->other_records;
  }
  return sent;
}

absl::string_view Worker::TransportTo(const Peer& peer) const {
  return router_.With(peer.route, [](auto& transport) { return transport.kName; });
}

uint64_t Worker::registrations() const { return router_.host.registrations; }

void Worker::Attend(const Peer& peer, Bytes record) {
  waiter_.OnRecordFrom(peer.rank);
  if (!traces_ || record.size() < sizeof(EagerRecord)) return;
  const auto first = Load<EagerRecord>(record.data());
  if (first.kind == Kind::kEager || first.kind == Kind::kRts) supervisor_.OnMessage(peer.rank, -1);
}

std::map<std::string, RailTraffic> Worker::TrafficByPath() const {
  std::map<std::string, RailTraffic> paths;
  const auto add = [&](absl::string_view transport, const RailTraffic& traffic) {
    RailTraffic& sum =
        paths[absl::StrCat(transport, traffic.device.empty() ? "" : "/", traffic.device)];
    sum.transfers += traffic.transfers;
    sum.bytes += traffic.bytes;
  };
  for (const auto& peer : peers_) {
    if (peer == nullptr || peer->route == kSelfRoute || peer->loss != Failure::kNone) continue;
    router_.With(peer->route, [&](auto& transport) {
      add(transport.kName,
          {transport.DeviceOf(peer->rank), peer->messages, peer->bytes - peer->bytes_read});
    });
  }
  router_.Each([&](auto& transport, Route) {
    for (const RailTraffic& traffic : transport.ReadsByRail()) add(transport.kName, traffic);
  });
  for (const auto& [path, traffic] : rendezvous_.device_traffic()) paths["cuda/" + path] = traffic;
  return paths;
}

}  // namespace ingot
