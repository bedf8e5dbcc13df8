// The state for one peer: a link, which has the rings, and a connection on each pair of adapters.
#pragma once

#include <deque>
#include <list>
#include <vector>

#include "core/base/clock.h"
#include "transports/rdma/failover.h"
#include "transports/udapl/adapter.h"

namespace ingot::udapl {

// The private data of a connection, both ways.
struct Invitation {
  Hello hello;
  uint32_t key;      // Of the link's rings.
  uint64_t address;  // Likewise.
  uint32_t resume_at;
  uint16_t generation;
  uint16_t connection;
};
static_assert(sizeof(Invitation) <= 48, "what OFED's provider carries");

// A buffer's regions, one for each connection of a link.
struct Registration {
  std::vector<MemoryRegion> regions;
  uint64_t pinned = 0;
};

struct PendingRead {
  Transfer transfer;
  Registration registration;
  uint64_t issued = 0;
  uint32_t in_flight = 0;  // Chunks.
};

struct UdaplLink;

struct Connection : rdma::Liveness {
  // A request whose completion will be reported, with the silent write before it, if any.
  struct Posted {
    uint32_t requests;
    PendingRead* read = nullptr;
    uint64_t offset = 0;
    uint64_t bytes = 0;  // Not 0 for a read, or for a ping, which has no `read`.
    bool complete = false;
  };

  // The cookie of a receive. Those of requests count up from the next.
  static constexpr uint64_t kReceive = 0;

  bool ready() const { return established && heard && !abandoned; }
  uint32_t room() const { return kRequestsPerConnection - in_flight; }

  absl::Status PostReceives(uint32_t count) const;
  absl::Status PostWrite(const rdma::Write& write);
  absl::Status PostSend(rdma::News news, uint32_t requests = 1);
  absl::Status PostRead(PendingRead& read, uint64_t bytes);
  absl::Status PostPing();
  // Returns what the cookie stood for. Room is freed in the order of posting.
  Posted Complete(uint64_t cookie);

  UdaplLink* link = nullptr;
  Adapter* adapter = nullptr;
  AdapterAddress remote;
  uint8_t index = 0;
  DAT_EVD_HANDLE completions = DAT_HANDLE_NULL;

  Handle endpoint{nullptr, dat_ep_free};  // Connected, or accepted and about to be.
  Handle attempt{nullptr, dat_ep_free};   // Dialled, not yet answered, and with no receives.
  bool established = false;
  bool heard = false;  // On iWARP the end that accepted may send only after the other has.
  bool abandoned = false;
  bool warned = false;
  Clock::time_point started;
  Clock::time_point next_try;

  std::deque<Posted> posted;
  uint64_t oldest_cookie = kReceive + 1;
  uint32_t in_flight = 0;
  uint32_t reads = 0;
};

struct UdaplLink : rdma::ResumableLink {
  rdma::RingPair rings;
  MemoryRegion region;
  bool has_news = false;
  uint64_t remote_address = 0;
  uint32_t remote_key = 0;
  std::list<PendingRead> reads;
  std::deque<Connection> connections;
  Connection* main = nullptr;  // The connection that carries the rings.
};

}  // namespace ingot::udapl
