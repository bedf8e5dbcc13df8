// One job of a launcher's: the first, or one that a rank has spawned. Each has agents of its own,
// and its own PMI server.
#pragma once

#include <chrono>
#include <optional>

#include "tools/run/branches.h"
#include "tools/run/orders.h"
#include "tools/run/placement.h"
#include "tools/run/pmi_server.h"

namespace ingot::run {

class World {
 public:
  // The launcher, which decides what each of these means for the whole.
  class Owner {
   public:
    virtual void OnFailure(World& world, const Failure& failure) = 0;
    // It must pass the death on to the PMI server.
    virtual void OnDeath(World& world, int rank, const Failure& failure) = 0;
    // Nobody waits for a rank that has finalized, so the others may finish their work.
    virtual void OnLateFailure(const Failure& failure) = 0;
    virtual void OnHostLost(const std::string& host) = 0;
    // Output, remarks, warnings, and the need for input.
    virtual void OnNote(World& world, const std::string& host, const Note& note) = 0;
    virtual void Warn(absl::string_view warning) const = 0;
    virtual int RanksOn(const std::string& host) const = 0;
    virtual void CloseInChild() = 0;

   protected:
    ~Owner() = default;
  };

  // The first job's `number` is 0. Labels of output count on from `first_label`.
  World(Owner& owner, Options options, Placement placement, int number, int first_label);
  World(const World&) = delete;

  void Start();
  bool running() const;
  bool ready() const;
  int size() const { return static_cast<int>(placement_.host_of_rank.size()); }
  int RanksOn(const std::string& host) const;
  const Options& options() const { return options_; }
  const std::string& HostOf(int rank) const {
    return placement_.hosts[placement_.host_of_rank[rank]];
  }

  void AppendTo(std::vector<pollfd>& set);
  // Takes the whole set, of which it knows its part.
  void Serve(std::span<const pollfd> set);
  // Gives up the hosts that have been silent for too long. Silence is counted in these calls, so
  // that time for which this process was stopped is left out.
  void Tick(std::chrono::milliseconds tick, std::chrono::seconds timeout);

  void SendTo(int rank, Note::Kind kind, const std::string& body = "");
  void Broadcast(int signal);
  void AskWhoIsStopped();
  // Kills the agents that have not reported, or all.
  void Dismiss(bool all);
  void CloseChannels() { branches_.CloseChannels(); }

  const int first_label;
  PmiServer pmi;

 private:
  struct Agent {
    int number;
    std::string host;
    std::vector<std::string> command;
    std::vector<Orders::Rank> ranks;
    std::string memory_limits;
    bool running = true;
    bool ready = false;
    std::chrono::milliseconds silent{};
  };

  void StartAgent(std::vector<Orders::Rank> ranks);
  void Handle(const Note& note);
  void Exited(int rank, int status, const std::string& limits);
  void Ended(Agent& agent, const std::string& limits);
  void Forget(Agent& agent);
  bool Lose(const Agent& agent, const std::string& why);
  void Dismiss(Agent& agent);

  Owner& owner_;
  Options options_;
  Placement placement_;
  Branches branches_;
  std::vector<Agent> agents_;
  std::optional<size_t> polled_at_;
};

}  // namespace ingot::run
