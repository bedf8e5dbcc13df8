// The engine's life, and its peers'.
#include "core/engine/engine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/diagnostics/backtrace.h"
#include "core/engine/probe_report.h"

namespace ingot {
namespace {

// What a peer may send eagerly before it hears back. It must be the same at both ends, and well
// above a ring's size, or a receiver that is merely slow would turn small messages into offers.
int64_t Allowance(const Job& job, Route route) {
  if (route == kSelfRoute) return 4 << 20;
  return std::clamp<int64_t>((32 << 20) / job.size, 256 << 10, 2 << 20);
}

}  // namespace

std::shared_ptr<Engine> Engine::Acquire() {
  static std::weak_ptr<Engine> living;
  std::shared_ptr<Engine> engine = living.lock();
  if (engine == nullptr) {
    living = engine = std::shared_ptr<Engine>(new Engine);
    engine->Start();
  }
  return engine;
}

void Engine::Start() {
  absl::Status status = network_.bootstrap.Join();
  if (status.ok() && job().settings.probe) {
    std::fputs(ProbeTable(job().host, ProbeNode(job().settings)).c_str(), stdout);
    if (launcher() != nullptr) launcher()->Ask("finalize").IgnoreError();
    std::exit(0);
  }
  if (job().settings.backtrace)
    InstallCrashHandlers(absl::StrCat("rank ", job().rank, " on ", job().host));
  if (status.ok()) status = network_.Open();
  if (!status.ok()) Abort(1, status.message());
  DefinePredefinedTypes();
  peers_.resize(job().size);
  current_ = this;
}

Engine::~Engine() {
  PmiClient* pmi = launcher();
  if (pmi != nullptr && job().size > 1 && !has_losses()) {
    leaving_ = network_.closing = true;
    // Other ranks may still need this one's data, credits or connections.
    absl::StatusOr<bool> over = false;
    if (absl::Status entered = pmi->EnterBarrier(); !entered.ok()) over = entered;
    const auto ends = [&] {
      if (over.ok() && !*over) over = pmi->BarrierIsOver(false);
      return !over.ok() || *over || condemned_;
    };
    while (!ends()) {
      if (!Progress()) SleepUntil(ends);
    }
    if (!over.ok()) Abort(1, over.status().message());
  }
  if (has_losses() && !condemned_) Abort(1, Recall(lost_.front()->loss).message);
  while (PollTransports()) continue;  // For receives whose requests were freed.
  CheckCollectives();
  if (job().settings.report) Report();
  if (pmi != nullptr) pmi->Ask("finalize").IgnoreError();
  current_ = nullptr;
}

void Engine::Abort(int exit_code, absl::string_view message) {
  network_.bootstrap.Abort(exit_code, absl::StrCat(network_.NameOf(job().rank), ": ", message));
}

[[gnu::noinline]] void Engine::Refuse(int rank, absl::string_view cause) {
  Abort(1, absl::StrCat("cannot talk to ", network_.NameOf(rank), ": ", cause));
}

[[gnu::noinline]] Peer& Engine::NewPeer(int rank, Route route) {
  const int64_t allowance = Allowance(job(), route);
  peers_[rank] = std::make_unique<Peer>(Peer{.allowance = allowance,
                                             .route = route,
                                             .rank = rank,
                                             .until_grant = allowance / 4,
                                             .grant_size = allowance / 4});
  return *peers_[rank];
}

Peer& Engine::PeerFor(int rank) {
  if (peers_[rank] != nullptr) return *peers_[rank];
  const auto route = network_.RouteTo(rank);
  if (!route.ok()) Refuse(rank, route.status().message());
  return NewPeer(rank, *route);
}

Link* Engine::LinkOf(Peer& peer) {
  if (peer.link != nullptr) return peer.link;
  network_.transports.With(peer.route, [&](auto& transport) {
    const int64_t chosen = job().settings.eager_limit;
    peer.link = transport.Connect(peer.rank);
    peer.peekable = Peeks<decltype(transport)> && !job().crowded;
    peer.max_record = transport.MaxRecord(peer.link);
    peer.eager_limit = std::min<int64_t>(chosen == Settings::kAuto ? transport.kEagerLimit : chosen,
                                         2 * peer.grant_size);
    if (!transport.kStages && peer.detour == nullptr) {
      peer.quick_limit =
          std::min(peer.eager_limit, static_cast<int64_t>(peer.max_record - sizeof(EagerRecord)));
    }
  });
  return peer.link;
}

void Engine::Report() {
  std::map<std::string, RailTraffic> lines;
  const auto add = [&](absl::string_view transport, const RailTraffic& traffic) {
    RailTraffic& line =
        lines[absl::StrCat(transport, traffic.device.empty() ? "" : "/", traffic.device)];
    line.transfers += traffic.transfers;
    line.bytes += traffic.bytes;
  };
  for (const auto& peer : peers_) {
    if (peer == nullptr || peer->route == kSelfRoute || peer->loss != Failure::kNone) continue;
    network_.transports.With(peer->route, [&](auto& transport) {
      add(transport.kName, {transport.DeviceOf(peer->rank), peer->messages, peer->bytes});
    });
  }
  network_.transports.Each(network_.open_routes, [&](auto& transport, Route) {
    for (const RailTraffic& traffic : transport.ReadsByRail()) add(transport.kName, traffic);
  });
  for (const auto& [path, traffic] : device_traffic_) lines["cuda/" + path] = traffic;
  for (const auto& [name, traffic] : lines) {
    Say(absl::StrCat("rank ", job().rank, ": ", name, " ", traffic.transfers, " messages ",
                     traffic.bytes, " bytes"));
  }
}

}  // namespace ingot
