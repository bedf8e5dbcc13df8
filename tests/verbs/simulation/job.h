// A job of real verbs transports on the simulated fabric.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "gtest/gtest.h"
#include "tests/verbs/simulation/fabric.h"
#include "transports/verbs/verbs.h"

namespace ingot::verbs::simulated {

class Cluster;

// Does with its transport what a worker would, and checks all that arrives.
class Rank {
 public:
  Rank(Cluster& cluster, int rank);

  void Send(int peer, size_t bytes) { queued_[peer].push_back(bytes); }
  // A buffer with a place is taken for a device's memory there.
  void ReadFrom(Rank& owner, size_t bytes, const platform::PciPlace* source = nullptr,
                const platform::PciPlace* target = nullptr);
  void Poll();
  void Progress() { transport_.Progress(); }
  VerbsTransport& transport() { return transport_; }

  Usage usage;
  std::vector<std::string> warnings;
  int declined_reads = 0;

 private:
  struct Reading {
    Rank* owner;
    std::string source;
    std::string target;
    MemoryHandle exposed;
  };

  void Flush(int peer, std::deque<size_t>& sizes);

  Cluster& cluster_;
  Job job_;
  TransportHost host_;
  VerbsTransport transport_;
  std::map<int, std::deque<size_t>> queued_;
  std::map<uint64_t, Reading> readings_;
  uint64_t last_cookie_ = 0;
};

class Cluster {
 public:
  Cluster(int size, const Hardware& hardware, std::vector<const char*> environment)
      : size(size), hardware(hardware) {
    environment.insert(environment.end(), {"INGOT_VERBS_CACHE=0", nullptr});
    settings = Settings::From(environment.data()).value();
  }

  Rank& operator[](int rank) {
    std::unique_ptr<Rank>& entry = ranks[rank];
    if (!entry) entry = std::make_unique<Rank>(*this, rank);
    return *entry;
  }

  // With `random`, each rank and each queue pair may fall behind the others.
  void Step(std::mt19937* random = nullptr) {
    for (const auto& [number, rank] : ranks) {
      if (random != nullptr && (*random)() % 3 == 0) continue;
      rank->Poll();
      if (random == nullptr || (*random)() % 2 == 0) rank->Progress();
    }
    simulated::Step(random);
  }

  const int size;
  const Hardware hardware;
  Settings settings;
  std::map<int, std::unique_ptr<Rank>> ranks;
  // By sender and receiver: the count of records sent, and the sizes of those that have not
  // arrived.
  std::map<std::pair<int, int>, std::pair<uint32_t, std::deque<size_t>>> channels;
  int64_t unfinished = 0;
};

inline void Send(Cluster& cluster, int from, int to, size_t bytes) {
  cluster[from].Send(to, bytes);
  ++cluster.unfinished;
}

// The deadline only turns a hang into a failure.
template <class Done>
void StepUntil(Cluster& cluster, Done done, std::mt19937* random = nullptr) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(60);
  while (!done() && !testing::Test::HasFailure()) {
    ASSERT_LT(Clock::now(), deadline) << cluster.unfinished << " are unfinished";
    cluster.Step(random);
  }
}

inline void Finish(Cluster& cluster, std::mt19937* random = nullptr) {
  StepUntil(
      cluster, [&] { return cluster.unfinished == 0; }, random);
}

DeviceMemory AsDeviceMemory(char* data, size_t bytes, uint64_t id, const platform::PciPlace& place);

}  // namespace ingot::verbs::simulated
