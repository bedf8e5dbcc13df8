#include "tools/run/world.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "platform/handles.h"
#include "platform/host.h"
#include "tools/run/ending.h"
#include "tools/run/remote.h"

namespace ingot::run {
namespace {

std::vector<PmiServer::Rank> DescribeRanks(const Placement& placement, int job) {
  std::vector<PmiServer::Rank> ranks;
  ranks.reserve(placement.host_of_rank.size());
  const std::string of_job = job == 0 ? "" : absl::StrCat(" of spawned job ", job);
  for (const int host : placement.host_of_rank) {
    ranks.push_back({absl::StrCat("rank ", ranks.size(), of_job, " on ", placement.hosts[host]),
                     host, placement.program_of_rank[ranks.size()]});
  }
  return ranks;
}

}  // namespace

World::World(Owner& owner, Options options, Placement placement, int number, int first_label)
    : first_label(first_label),
      pmi(DescribeRanks(placement, number),
          [this](int rank, const std::string& line) { SendTo(rank, Note::kPmi, line); }),
      owner_(owner),
      options_(std::move(options)),
      placement_(std::move(placement)),
      branches_(Branches::kLauncher, options_.fanout, [&owner] { owner.CloseInChild(); }) {
  pmi.tolerates_faults = options_.tolerates_faults;
  pmi.greeting = absl::StrCat(options_.tolerates_faults ? " ft=1" : "",
                              options_.parent_port.empty() ? "" : " spawned=1");
}

void World::Start() {
  platform::RaiseDescriptorLimit(2 * std::min<size_t>(placement_.hosts.size(), options_.fanout) +
                                 64);
  std::vector<std::vector<Orders::Rank>> ranks_on(placement_.hosts.size());
  for (int rank = 0; rank < size(); ++rank)
    ranks_on[placement_.host_of_rank[rank]].push_back({rank, placement_.program_of_rank[rank]});
  agents_.reserve(ranks_on.size());
  for (std::vector<Orders::Rank>& ranks : ranks_on) StartAgent(std::move(ranks));
}

bool World::running() const { return std::ranges::any_of(agents_, &Agent::running); }

bool World::ready() const { return std::ranges::all_of(agents_, &Agent::ready); }

int World::RanksOn(const std::string& host) const {
  const auto agent = std::ranges::find(agents_, host, &Agent::host);
  if (agent == agents_.end()) return 0;
  return static_cast<int>(std::ranges::count_if(agent->ranks, [&](const Orders::Rank& each) {
    return !pmi.ranks()[each.rank].exited && !pmi.ranks()[each.rank].finalized;
  }));
}

void World::SendTo(int rank, Note::Kind kind, const std::string& body) {
  branches_.Send({kind, placement_.host_of_rank[rank], rank, body});
}

void World::StartAgent(std::vector<Orders::Rank> ranks) {
  const int number = static_cast<int>(agents_.size());
  const std::string& host = placement_.hosts[number];
  const bool local = host == platform::HostName() && number < options_.fanout;
  std::error_code ignored;
  Orders orders{.numbers = {.job_size = size(),
                            .hosts = static_cast<int>(placement_.hosts.size()),
                            .fanout = options_.fanout,
                            .input_rank = options_.input_rank,
                            .other_ranks = first_label == 0 ? 0 : owner_.RanksOn(host),
                            .binding = options_.binding},
                .host = host,
                .abi = options_.abi,
                .directory = !options_.directory.empty() ? options_.directory
                             : local                     ? "."
                                     : std::filesystem::current_path(ignored).string(),
                .programs = options_.programs,
                .ranks = ranks};
  if (!local) orders.remote_command = RemoteCommand(options_.remote_shell, host);
  orders.environment = EnvironmentToSend(orders.remote_command);
  orders.environment.insert(orders.environment.end(), options_.environment.begin(),
                            options_.environment.end());
  for (const Orders::Rank& each : ranks) {
    if (!options_.pinned.empty()) orders.slots.push_back(options_.pinned[each.rank].slot);
  }
  agents_.push_back({number, host, orders.remote_command, std::move(ranks)});
  branches_.Send({Note::kOrders, number, 0, orders.Serialize()});
}

void World::AppendTo(std::vector<pollfd>& set) {
  polled_at_ = set.size();
  branches_.AppendTo(set, true);
}

void World::Serve(std::span<const pollfd> set) {
  if (!polled_at_) return;
  branches_.Serve(set.subspan(*std::exchange(polled_at_, std::nullopt)),
                  [this](const Note& note) { Handle(note); });
  pmi.AnnounceDeaths();
}

void World::Tick(std::chrono::milliseconds tick, std::chrono::seconds timeout) {
  for (Agent& agent : agents_) {
    if (!agent.ready || !agent.running) continue;
    agent.silent += tick;
    if (agent.silent < timeout) continue;
    const std::string why = absl::StrCat("has been silent for ", timeout.count(), " s");
    if (!Lose(agent, "its host " + why))
      owner_.Warn(absl::StrCat(agent.host, " ", why, "; its last output may be lost"));
    Dismiss(agent);
  }
}

void World::Ended(Agent& agent, const std::string& limits) {
  if (agent.ready) {
    Lose(agent, "the agent on its host, or the connection to it, has ended" + limits);
  } else {
    owner_.OnFailure(*this, {1, absl::StrCat("cannot start ranks on ", agent.host,
                                             AdviseOnRemote(agent.command), limits)});
  }
  Forget(agent);
}

// The agents that it has started cannot be reached without it.
void World::Forget(Agent& agent) {
  agent.running = false;
  const size_t first = (agent.number + size_t{1}) * options_.fanout;
  for (size_t i = first; i < std::min(first + options_.fanout, agents_.size()); ++i) {
    if (agents_[i].running) Ended(agents_[i], "; it was reached through " + agent.host);
  }
}

// Gives up the agent's ranks. False if all had exited already.
bool World::Lose(const Agent& agent, const std::string& why) {
  bool any = false;
  for (const Orders::Rank& each : agent.ranks) {
    if (pmi.rank(each.rank).exited) continue;
    any = true;
    owner_.OnDeath(*this, each.rank,
                   {1, absl::StrCat(pmi.rank(each.rank).name, " is lost: ", why)});
  }
  if (any) owner_.OnHostLost(agent.host);
  return any;
}

void World::Handle(const Note& note) {
  if (note.host < 0 || note.host >= std::ssize(agents_))
    return owner_.OnFailure(*this, {1, "the remote shell garbled the messages from a host"});
  Agent& agent = agents_[note.host];
  const int rank = note.number;
  agent.silent = {};
  if (!agent.running) return;
  if (note.kind == Note::kEnded) {
    if (note.number != 0) owner_.OnFailure(*this, {1, note.body});
    Ended(agent, note.body);
  } else if (note.kind == Note::kReady) {
    agent.ready = true;
    agent.memory_limits = note.body;
    for (const Orders::Rank& each : agent.ranks) pmi.rank(each.rank).crowded = note.number != 0;
    if (options_.input_rank >= 0 && placement_.host_of_rank[options_.input_rank] == note.host)
      owner_.OnNote(*this, agent.host, {Note::kInputTaken});
  } else if (rank < 0 || rank >= size()) {
    owner_.OnFailure(*this, {1, "the remote shell garbled the messages from " + agent.host});
  } else if (note.kind == Note::kPmi) {
    std::optional<Failure> failure = pmi.Receive(rank, note.body);
    if (failure && absl::StrContains(failure->message, "MPI_ERR_NO_MEM") &&
        !absl::StrContains(failure->message, "ulimit"))
      failure->message += agent.memory_limits;
    if (failure) owner_.OnFailure(*this, *failure);
  } else if (note.kind == Note::kExited && note.body.size() >= sizeof(int)) {
    Exited(rank, Load<int>(note.body.data()), note.body.substr(sizeof(int)));
  } else {
    owner_.OnNote(*this, agent.host, note);
  }
}

void World::Exited(int rank, int status, const std::string& limits) {
  const PmiServer::Rank& gone = pmi.rank(rank);
  Failure failure{ExitCodeOf(status), absl::StrCat(gone.name, " ", DescribeEnding(status), limits)};
  // No barrier tells a job that tolerates faults of a rank that never joined it.
  if (!gone.finalized && (status != 0 || (options_.tolerates_faults && !gone.initialized)))
    return owner_.OnDeath(*this, rank, failure);
  failure.final = true;
  if (status != 0) owner_.OnLateFailure(failure);
  if (const auto problem = pmi.Ended(rank)) owner_.OnDeath(*this, rank, *problem);
}

void World::Broadcast(int signal) {
  for (const Agent& agent : agents_) branches_.Send({Note::kSignal, agent.number, signal});
}

void World::AskWhoIsStopped() {
  for (const Agent& agent : agents_) {
    if (agent.ready && agent.running) branches_.Send({Note::kStopped, agent.number});
  }
}

void World::Dismiss(bool all) {
  for (Agent& agent : agents_) {
    if (agent.running && (all || !agent.ready)) Dismiss(agent);
  }
}

void World::Dismiss(Agent& agent) {
  branches_.Send({Note::kDismiss, agent.number});
  Forget(agent);
}

}  // namespace ingot::run
