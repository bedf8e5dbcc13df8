// The transports that this build links, best first. The worker folds over them, so each call is
// direct and can be inlined.
#pragma once

#include <cstdint>
#include <tuple>

#include "transports/self/self.h"
#include "transports/transport.h"
#ifdef INGOT_WITH_FAULTS
#include "tests/faults/faulty.h"
#endif
#ifdef INGOT_WITH_SHM
#include "transports/shm/shm.h"
#endif
#ifdef INGOT_WITH_OFI
#include "transports/ofi/ofi.h"
#endif
#ifdef INGOT_WITH_VERBS
#include "transports/verbs/verbs.h"
#endif
#ifdef INGOT_WITH_UDAPL
#include "transports/udapl/udapl.h"
#endif
#ifdef INGOT_WITH_TCP
#include "transports/tcp/tcp.h"
#endif

namespace ingot {

template <Transport... Ts>
class TransportList {
 public:
  static constexpr Route kCount = sizeof...(Ts);

  // Calls `visit(transport)` on one transport, and returns its result.
  template <Route kFirst = 0, class Visit>
  [[gnu::always_inline]] auto With(Route route, Visit&& visit) {
    if constexpr (kFirst + 1 < kCount) {
      if (route != kFirst) return With<kFirst + 1>(route, visit);
    }
    return visit(std::get<kFirst>(all_));
  }

  // Calls `visit(transport, route)` on each transport whose bit is set.
  template <class Visit>
  [[gnu::always_inline]] void Each(uint32_t routes, Visit&& visit) {
    Route route = 0;
    (((routes >> route & 1) != 0 ? visit(std::get<Ts>(all_), route) : void(), ++route), ...);
  }

 private:
  std::tuple<Ts...> all_;
};

using Transports = TransportList<
#ifdef INGOT_WITH_FAULTS
    test::FaultyTransport<true>, test::FaultyTransport<false>,
#endif
#ifdef INGOT_WITH_SHM
    shm::ShmTransport,
#endif
#ifdef INGOT_WITH_OFI
    ofi::OfiTransport,
#endif
#ifdef INGOT_WITH_VERBS
    verbs::VerbsTransport,
#endif
#ifdef INGOT_WITH_UDAPL
    udapl::UdaplTransport,
#endif
#ifdef INGOT_WITH_TCP
    tcp::TcpTransport,
#endif
    self::SelfTransport>;

inline constexpr Route kSelfRoute = Transports::kCount - 1;

}  // namespace ingot
