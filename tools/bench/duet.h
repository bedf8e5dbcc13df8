// Times messages between two ranks, which make the same calls.
#pragma once

#include <cstddef>
#include <functional>

namespace ingot::bench {

class Duet {
 public:
  // Each timing lasts at least `seconds`. `memory` holds the largest window of messages.
  Duet(int peer, bool leads, double seconds, std::byte* memory)
      : peer_(peer), leads_(leads), seconds_(seconds), memory_(memory) {}

  // One way, in seconds.
  double Latency(int bytes) const;
  // Messages per second, `window` at a time.
  double Rate(int bytes, int window) const;
  // By the leader's clock.
  double SecondsPer(const std::function<void()>& step) const;

 private:
  void Tell(void* value, int bytes, bool from_leader) const;

  int peer_;
  bool leads_;
  double seconds_;
  std::byte* memory_;
};

}  // namespace ingot::bench
