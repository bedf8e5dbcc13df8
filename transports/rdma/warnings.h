// What the RDMA transports say about a connection that a job is still waiting for.
#pragma once

#include "absl/strings/str_cat.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "transports/transport.h"

namespace ingot::rdma {

// Silence may be the fabric's fault, or the peer may be computing; nothing here can tell.
inline void WarnIfSilent(const TransportHost& host, int peer, const std::string& rail,
                         Clock::time_point since, bool& warned) {
  const int64_t patience = 10 * host.job.settings.connect_timeout_s;
  if (host.job.settings.warn == Warn::kNone ||
      Clock::now() - since <= std::chrono::seconds(patience) || std::exchange(warned, true))
    return;
  Say(absl::StrCat("warning: ", host.name_of(host.job.rank), " has had no answer on ", rail,
                   " from ", host.name_of(peer), " for ", patience,
                   " s; unless that rank is still computing, check the fabric"));
}

}  // namespace ingot::rdma
