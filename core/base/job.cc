#include "core/base/job.h"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/base/bytes.h"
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

uint64_t Job::id() const { return Fingerprint(AsBytes(secret)) | 1; }

Hello Job::HelloTo(int peer) const {
  Hello hello{kProtocolVersion, rank, peer, secret};
  if (!IsForeign(peer)) return hello;
  const auto& [name, theirs] = *roster->foreigners[peer - size];
  hello.to = static_cast<int32_t>(name.rank);
  for (size_t i = 0; i < secret.size(); ++i) hello.secret[i] ^= theirs[i];
  return hello;
}

std::optional<int> Job::PeerOf(const Hello& hello) const {
  const auto is_from = [&](int peer) {
    const Secret expected = HelloTo(peer).secret;
    unsigned difference = 0;  // No early exit, whose timing would give the secret away.
    for (size_t i = 0; i < expected.size(); ++i) difference |= expected[i] ^ hello.secret[i];
    return difference == 0 && !roster->given_up.contains(peer);
  };
  if (hello.protocol != kProtocolVersion || hello.to != rank) return std::nullopt;
  if (hello.from >= 0 && hello.from < size && hello.from != rank && is_from(hello.from))
    return hello.from;
  for (int i = 0; i < std::ssize(roster->foreigners); ++i) {
    const auto& each = roster->foreigners[i];
    if (each && each->name.rank == hello.from && is_from(size + i)) return size + i;
  }
  return std::nullopt;
}

int64_t Job::NodeColor() const { return static_cast<int64_t>((host_id >> 1) ^ geteuid()); }

Job LoneJob(const Settings& settings) {
  return {.host = platform::HostName(),
          .host_id = Fingerprint(platform::HostIdentity()),
          .settings = settings};
}

}  // namespace ingot
