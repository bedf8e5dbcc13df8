// The jobs of one launcher, and what their ranks ask of it that reaches beyond their own job: to
// spawn another, the name service, and ULFM's revocations and agreements.
#pragma once

#include <list>
#include <map>
#include <set>

#include "tools/run/arbiter.h"
#include "tools/run/spawn.h"
#include "tools/run/world.h"

namespace ingot::run {

class Universe {
 public:
  // Tells whoever asked for a job that it cannot start, and why.
  using Refuse = std::function<void(const std::string&)>;

  explicit Universe(World::Owner& owner) : owner_(owner) {}

  // `refuse` is for a job with parents, until it has reached them.
  World& Start(const Options& options, const Placement& placement, Refuse refuse = nullptr);
  void RemoveFinished();
  std::list<World>& worlds() { return worlds_; }
  int RanksOn(const std::string& host) const;

  // True if the job had not yet reached its parents. It then ends alone, and they get the message.
  bool FailSpawn(World& world, const std::string& message);
  // Tells the ranks of the other jobs, and with `own_too` those of its own, all in one order.
  void AnnounceDeath(World& world, int rank, bool own_too);
  void Avoid(const std::string& host) { lost_hosts_.insert(host); }

  // Serves further commands, or returns false.
  std::function<bool(World& world, int rank, const PmiLine& line)> extension;

 private:
  bool Serve(World& world, int rank, const PmiLine& line, const std::string& attachment);
  bool ServeName(World& world, int rank, const PmiLine& line);
  void Spawn(ProcessName parent, int number, const std::string& request);
  void Accuse(ProcessName accuser, ProcessName accused);
  void Notify(ProcessName name, const std::string& fields);
  World* Find(ProcessName name);
  const std::vector<HostLoad>& Slots();

  World::Owner& owner_;
  const std::string greeting_ = " id=" + Encoded(AsBytes(Job{.secret = RandomSecret()}.id()));
  Options first_;
  std::list<World> worlds_;
  int jobs_ = 0;
  int ranks_ = 0;
  // A refusal is emptied once it has been made.
  std::map<const World*, Refuse> starting_;
  std::vector<HostLoad> slots_;
  std::set<std::string> lost_hosts_;
  std::map<std::string, std::string> names_;
  std::set<ProcessName> accused_;
  std::vector<std::string> deaths_;  // Their notices.
  std::set<std::string> revoked_;
  Arbiter arbiter_;
};

}  // namespace ingot::run
