// Workers in one process, joined by the faulty transports.
#pragma once

#include <deque>

#include <gtest/gtest.h>

#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot::test {

class Cluster {
 public:
  struct Rank final : Supervisor {
    Rank(Cluster& cluster, Job given)
        : job(std::move(given)),
          table(
              job,
              [&cluster](int rank) { return cluster.ranks_.at(rank).router.address().Serialize(); },
              [](int rank) { return rank; }) {
      router.Open(job.settings.transports);
      router.StartAccepting();
    }

    void Abort(int, absl::string_view message) override { ADD_FAILURE() << message; }
    void Warn(const std::string&, const std::string& message) override {
      warnings.push_back(message);
    }
    void OnUnreachable(int peer, const std::string& message) override {
      worker.Lose(peer, message, true);
    }

    Job job;
    PeerTable table;
    Router router{job, table, *this};
    Worker worker{job, router, table, *this};
    std::vector<std::string> warnings;
  };

  // `job_size` may be less than `ranks`, and then the rest are known only to Worker::AddPeer.
  explicit Cluster(int ranks, uint64_t seed = 1, std::vector<const char*> variables = {},
                   int job_size = 0) {
    DefinePredefinedTypes();
    world = world_.get();
    world->state = seed;
    variables.push_back(nullptr);
    for (int rank = 0; rank < ranks; ++rank) {
      const int size = std::max(job_size != 0 ? job_size : ranks, rank + 1);
      ranks_.emplace_back(
          *this, Job{.rank = rank, .size = size, .settings = *Settings::From(variables.data())});
    }
  }
  Cluster(const Cluster&) = delete;
  ~Cluster() { world = nullptr; }

  Rank& rank(int number) { return ranks_[number]; }
  Worker& operator[](int rank) { return ranks_[rank].worker; }

  // Lets the ranks take turns, and says whether `done` came to hold.
  bool RunUntil(absl::FunctionRef<bool()> done, std::vector<int> present = {0, 1},
                int most_turns = 2'000'000) {
    for (int turn = 0; turn < most_turns && !done(); ++turn)
      (*this)[present[turn % present.size()]].Progress();
    return done();
  }

 private:
  std::unique_ptr<World> world_ = std::make_unique<World>();
  std::deque<Rank> ranks_;
};

}  // namespace ingot::test
