// One open interface adapter, which is a rail, and the owners of what is made on it.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/network.h"
#include "transports/rdma/rails.h"
#include "transports/rdma/ring_pair.h"
#include "transports/transport.h"
#include "transports/udapl/dat.h"

namespace ingot::udapl {

inline constexpr uint32_t kRequestsPerConnection = 64;
inline constexpr uint32_t kReadsPerConnection = 4;
// Besides a record's two requests, a sender leaves room for a credit's two and for the reads.
inline constexpr uint32_t kRoomForRecord = 4 + kReadsPerConnection;
static_assert(kRequestsPerConnection >= kRoomForRecord);

// Every DAT handle is a pointer to void.
using Handle = std::unique_ptr<void, DAT_RETURN (*)(void*)>;

struct AdapterAddress {
  platform::IpAddress ip;
  uint16_t reads = 0;      // How many RDMA reads it can have in flight, either way.
  uint32_t unused = 0;     // In place of padding.
  uint64_t qualifier = 0;  // Of its listener.
};

struct MemoryRegion {
  Handle handle{nullptr, dat_lmr_free};
  DAT_LMR_CONTEXT local_key = 0;
  DAT_RMR_CONTEXT remote_key = 0;
};

struct Adapter {
  enum class Use : uint8_t { kRing, kSource, kTarget };

  // A dispatcher of completions, for as many endpoints as it is sure to serve.
  struct Dispatcher {
    Handle handle{nullptr, dat_evd_free};
    uint32_t free_places = 0;
  };

  // "WHAT on ADAPTER: DAT_...", unless the result is success.
  absl::Status Check(DAT_RETURN result, absl::string_view what) const;
  absl::Status Open(std::string known_as, bool thread_safe, int job_size);
  absl::StatusOr<MemoryRegion> Register(std::byte* data, size_t bytes, Use use) const;
  // Reserves a place. Each new dispatcher is twice as large, so a large job polls few.
  absl::StatusOr<DAT_EVD_HANDLE> JoinDispatcher();
  absl::StatusOr<Handle> NewEndpoint(DAT_EVD_HANDLE completions, int reads) const;

  std::string name;
  AdapterAddress address;
  RailTraffic reads;
  bool reorders = false;
  uint32_t most_events = 0;

  // In the order in which they must outlive each other.
  Handle handle{nullptr,
                [](void* adapter) { return dat_ia_close(adapter, DAT_CLOSE_ABRUPT_FLAG); }};
  Handle zone{nullptr, dat_pz_free};
  Handle requests{nullptr, dat_evd_free};     // For connections.
  Handle connections{nullptr, dat_evd_free};  // What becomes of them.
  std::list<Dispatcher> dispatchers;
  // An announcement says everything by its length, so all land on the same bytes.
  platform::Mapping scratch;
  MemoryRegion scratch_region;
  Handle listener{nullptr, dat_psp_free};
};

// Opens the entries of dat.conf that work.
Component Probe(const Job& job, std::list<Adapter>* adapters);

}  // namespace ingot::udapl
