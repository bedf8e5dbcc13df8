#include "core/base/job.h"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "platform/host.h"

namespace ingot {

Secret RandomSecret() {
  std::random_device source;
  Secret secret;
  for (size_t i = 0; i < secret.size(); i += 4) {
    const uint32_t bits = source();
    std::copy_n(reinterpret_cast<const uint8_t*>(&bits), 4, &secret[i]);
  }
  return secret;
}

uint64_t Fingerprint(absl::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  return hash;
}

bool Job::Accepts(const Hello& hello) const {
  unsigned difference = 0;  // No early exit, whose timing would give the secret away.
  for (size_t i = 0; i < secret.size(); ++i) difference |= secret[i] ^ hello.secret[i];
  return difference == 0 && hello.protocol == kProtocolVersion && hello.to == rank &&
         hello.from >= 0 && hello.from < size && hello.from != rank;
}

int64_t Job::NodeColor() const { return static_cast<int64_t>((host_id >> 1) ^ geteuid()); }

Job LoneJob(const Settings& settings) {
  return {.host = platform::HostName(),
          .host_id = Fingerprint(platform::HostIdentity()),
          .settings = settings};
}

}  // namespace ingot
