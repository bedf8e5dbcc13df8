#include "tools/run/universe.h"

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tools/run/run.h"

namespace ingot::run {
namespace {

std::string DeathNotice(ProcessName name) {
  return absl::StrCat("ended=", name.rank, " job=", Encoded(AsBytes(name.job)));
}

}  // namespace

World& Universe::Start(const Options& options, const Placement& placement, Refuse refuse) {
  if (jobs_ == 0) {
    first_ = options;
    std::erase_if(first_.environment,
                  [](const std::string& each) { return each.starts_with("PMI_INGOT_"); });
  }
  World& world = worlds_.emplace_back(owner_, options, placement, jobs_++, ranks_);
  ranks_ += world.size();
  if (refuse) starting_[&world] = std::move(refuse);
  world.pmi.greeting += greeting_;
  world.pmi.extension = [this, &world](int rank, const PmiLine& line,
                                       const std::string& attachment) {
    return Serve(world, rank, line, attachment);
  };
  for (const std::string& notice : deaths_) world.pmi.Post(notice);
  world.Start();
  return world;
}

void Universe::RemoveFinished() {
  for (auto world = worlds_.begin(); world != worlds_.end();) {
    if (world->running()) {
      ++world;
      continue;
    }
    FailSpawn(*world, world->options().programs.front().command.front() +
                          " exited without calling MPI_Init");
    starting_.erase(&*world);
    world = worlds_.erase(world);
  }
}

int Universe::RanksOn(const std::string& host) const {
  int ranks = 0;
  for (const World& world : worlds_) ranks += world.RanksOn(host);
  return ranks;
}

bool Universe::FailSpawn(World& world, const std::string& message) {
  const auto found = starting_.find(&world);
  if (found == starting_.end()) return false;
  if (const Refuse refuse = std::exchange(found->second, nullptr)) {
    refuse(message);
    world.Broadcast(SIGKILL);
  }
  return true;
}

void Universe::AnnounceDeath(World& world, int rank, bool own_too) {
  deaths_.push_back(DeathNotice({world.pmi.job_id(), rank}));
  for (World& each : worlds_) {
    if (own_too || &each != &world) each.pmi.Post(deaths_.back());
  }
}

World* Universe::Find(ProcessName name) {
  const auto found =
      std::ranges::find(worlds_, name.job, [](const World& each) { return each.pmi.job_id(); });
  return found != worlds_.end() && name.rank >= 0 && name.rank < found->size() ? &*found : nullptr;
}

void Universe::Notify(ProcessName name, const std::string& fields) {
  if (World* world = Find(name)) world->pmi.Reply(static_cast<int>(name.rank), "notice " + fields);
}

bool Universe::Serve(World& world, int rank, const PmiLine& line, const std::string& attachment) {
  const absl::string_view command = line["cmd"];
  const ProcessName from{world.pmi.job_id(), rank};
  if (command == "spawn") {
    Spawn(from, line.Number("number").value_or(0), attachment);
  } else if (command == "get_parent") {
    if (const auto found = starting_.find(&world); found != starting_.end() && found->second)
      starting_.erase(found);
    world.pmi.Reply(rank, "parent port=" + Encoded(world.options().parent_port));
  } else if (command == "get_universe_size") {
    int slots = 0;
    for (const HostLoad& host : Slots()) slots += host.slots;
    int running = 0;
    for (const World& each : worlds_) running += each.size();
    world.pmi.Reply(rank, absl::StrCat("universe_size rc=0 size=", first_.universe_size != 0
                                                                       ? first_.universe_size
                                                                       : std::max(slots, running)));
  } else if (command == "accuse") {
    Accuse(from, line.Value<ProcessName>("value").value_or(from));
  } else if (command == "revoke") {
    if (!revoked_.emplace(line["value"]).second) return true;
    for (World& each : worlds_) each.pmi.Notify(absl::StrCat("revoked=", line["value"]));
  } else if (const auto ballot = line.Value<Ballot>("value"); ballot && command == "cast") {
    const auto verdict = arbiter_.Cast(from, *ballot);
    for (size_t i = 0; verdict && i < verdict->voters.size(); ++i)
      Notify(verdict->voters[i], "decided=" + Encoded(AsBytes(verdict->decision)));
  } else {
    return ServeName(world, rank, line) || (extension && extension(world, rank, line));
  }
  return true;
}

bool Universe::ServeName(World& world, int rank, const PmiLine& line) {
  const absl::string_view command = line["cmd"];
  const std::string service(line["service"]);
  const auto found = names_.find(service);
  const bool known = found != names_.end();
  if (command == "publish_name") {
    if (!known) names_[service] = std::string(line["port"]);
    world.pmi.Reply(rank, absl::StrCat("publish_result rc=", known ? 1 : 0));
  } else if (command == "unpublish_name") {
    names_.erase(service);
    world.pmi.Reply(rank, absl::StrCat("unpublish_result rc=", known ? 0 : 1));
  } else if (command == "lookup_name") {
    world.pmi.Reply(rank,
                    known ? "lookup_result rc=0 port=" + found->second : "lookup_result rc=1");
  } else {
    return false;
  }
  return true;
}

// Those that the first job would have had if it had named no number of ranks.
const std::vector<HostLoad>& Universe::Slots() {
  if (!slots_.empty()) return slots_;
  Options filling = first_;
  filling.programs.resize(1);
  filling.programs.front().ranks = 0;
  filling.input_rank = -1;
  const Placement placement = PlaceHere(filling).value_or(Placement());
  for (const std::string& host : placement.hosts) slots_.push_back({host});
  for (const int host : placement.host_of_rank) ++slots_[host].slots;
  return slots_;
}

void Universe::Spawn(ProcessName parent, int number, const std::string& request) {
  const Refuse refuse = [=, this](const std::string& why) {
    Notify(parent, absl::StrCat("unspawned=", number, " why=", Encoded(why)));
  };
  std::vector<HostLoad> hosts = Slots();
  std::erase_if(hosts, [&](const HostLoad& host) { return lost_hosts_.contains(host.name); });
  for (HostLoad& host : hosts) host.ranks = RanksOn(host.name);
  const auto options = OptionsToSpawn(request, first_, std::move(hosts));
  const absl::Status status = options.ok() ? CheckSettings(*options) : options.status();
  const auto placement = status.ok() ? PlaceHere(*options) : status;
  placement.ok() ? void(Start(*options, *placement, refuse))
                 : refuse(std::string(placement.status().message()));
}

// Two ranks that cannot reach each other may both complain, and only one of them has to go.
void Universe::Accuse(ProcessName accuser, ProcessName accused) {
  if (accused_.contains(accuser) || !accused_.insert(accused).second) return;
  World* world = Find(accused);
  const auto rank = static_cast<int>(accused.rank);
  if (world != nullptr && !world->pmi.rank(rank).exited && !world->pmi.rank(rank).finalized)
    return world->SendTo(rank, Note::kKill);
  if (std::ranges::count(deaths_, DeathNotice(accused)) != 0) return;
  deaths_.push_back(DeathNotice(accused));
  for (World& each : worlds_) each.pmi.Post(deaths_.back());
}

}  // namespace ingot::run
