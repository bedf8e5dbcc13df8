// The choice of steps, and the requests that stay in flight across them.
#include "tests/random/program.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

namespace random_programs {

std::vector<int> Team::Everyone() const {
  std::vector<int> all = members;
  all.insert(all.end(), remote.begin(), remote.end());
  std::ranges::sort(all);
  return all;
}

int IndexOf(const std::vector<int>& ranks, int rank) {
  const auto found = std::ranges::find(ranks, rank);
  return found == ranks.end() ? -1 : static_cast<int>(found - ranks.begin());
}

void Delay(Random& random, int stall) {
  const uint64_t lot = random.Next();
  if (stall > 0 && lot % stall == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1500 + Hash(lot) % 3000));
  } else if (lot % 32 == 1) {
    std::this_thread::sleep_for(std::chrono::microseconds(Hash(lot) % 500));
  }
}

void InThreads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&body, i, parent = position] {
      position = parent;
      position.lane = i + 1;
      body(i);
    });
  }
}

Program::Program(const Job& job, Team base, std::optional<Team> shared)
    : job_(job), teams_{std::move(base)}, shared_(std::move(shared)) {}

void Program::Run(uint64_t seed, int steps) {
  for (position.step = 0; position.step < steps; ++position.step) {
    common_ = Random(Hash(seed, position.step));
    own_ = Random(Hash(seed, position.step, job_.rank));
    Step();
    while (requests_.size() > 24 || (!requests_.empty() && own_.OneIn(4))) CompleteSome();
  }
  Begin("end");
  while (!requests_.empty()) CompleteSome();
  MPI_Barrier(teams_[0].comm);
  for (const BufferPtr& buffer : abandoned_) buffer->Check();
  for (size_t i = 1; i < teams_.size(); ++i) {
    if (teams_[i].comm != MPI_COMM_NULL) MPI_Comm_free(&teams_[i].comm);
  }
}

void Program::Step() {
  const int slots = static_cast<int>(teams_.size());
  Team& team = teams_[common_.Below(slots)];
  const bool member = team.comm != MPI_COMM_NULL;
  const int lot = common_.Below(100);
  if (lot < 16) {
    Team& replaced = teams_[common_.Between(1, slots - 1)];
    Team& parent = common_.OneIn(2) ? teams_[0] : team;
    Team made = parent.comm == MPI_COMM_NULL ? Team() : Construct(parent);
    // Its requests may still be pending.
    if (replaced.comm != MPI_COMM_NULL) MPI_Comm_free(&replaced.comm);
    replaced = std::move(made);
  } else if (shared_ && lot < 36) {
    PointToPoint(*shared_);
  } else if (!member) {
    return;
  } else if (lot < 50) {
    PointToPoint(team);
  } else if (lot < 88 || team.inter()) {
    Collective(team);
  } else if (lot < 94) {
    Windows(team);
  } else if (lot < 97) {
    Files(team);
  } else if (job_.threads && position.lane == 0) {
    Threads(team);
  }
}

void Program::Begin(const char* operation) {
  position.operation = operation;
  if (job_.trace) {
    std::printf("rank %d, %s\n", job_.rank, Describe(position).c_str());
    std::fflush(stdout);
  }
  Pause();
}

// Other traffic, in the middle of a longer step.
void Program::Interlude(Team& team) {
  const char* operation = position.operation;
  const int lot = common_.Below(4);
  if (lot == 0) PointToPoint(team);
  if (lot == 1) Collective(team);
  position.operation = operation;
}

// Each thread runs a program on a communicator of its own, and sends on one that all share.
void Program::Threads(Team& team) {
  const int count = common_.Between(2, 4);
  const uint64_t seed = common_.Next();
  Team shared = Duplicate(team);
  shared.shared = true;
  std::vector<Team> bases(count);
  for (Team& base : bases) base = Duplicate(team);
  Begin("threads");
  InThreads(count, [&](int i) {
    Program(job_, bases[i], shared).Run(Hash(seed, i), job_.steps / 5 + 1);
    MPI_Comm_free(&bases[i].comm);
  });
  MPI_Comm_free(&shared.comm);
}

// A message's length: mostly small, often at the edge of a protocol, and rarely large. A rank that
// holds `share` such messages at once gets fewer of the large ones.
int Program::Elements(int width, int share) {
  static constexpr int kEdges[] = {64,      256,      1 << 10,  2 << 10,  4 << 10, 6 << 10,
                                   8 << 10, 12 << 10, 16 << 10, 32 << 10, 64 << 10};
  const int lot = common_.Below(100);
  int bytes = common_.Below(300);
  if (lot < 5) {
    bytes = 0;
  } else if (lot < 35) {
    bytes = kEdges[common_.Below(std::size(kEdges))];
    bytes += common_.OneIn(2) ? common_.Between(-4, 4) : common_.Between(-64, 64);
    if (job_.light && share > 1) bytes /= 4;
  } else if (lot < 38) {
    bytes = common_.Below(job_.light ? 160 << 10 : 1100 << 10) / share;
  }
  return bytes / width;
}

// Leaves a request in flight. When it completes, `done` runs and the buffers are checked.
void Program::Leave(MPI_Request request, const Buffers& buffers, const Done& done) {
  for (const BufferPtr& buffer : buffers) {
    if (own_.OneIn(2)) buffer->type.Free();
  }
  requests_.push_back(request);
  completions_.emplace_back([buffers, done](const MPI_Status& status) {
    if (done) done(status);
    for (const BufferPtr& buffer : buffers) buffer->Check();
  });
}

// Starts a persistent request and leaves it in flight. A rehearsal runs it first on other data.
void Program::Start(MPI_Request request, const Buffers& buffers, bool rehearse, const Done& done) {
  if (rehearse) {
    for (const BufferPtr& buffer : buffers) buffer->Scramble();
    MPI_Startall(1, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (const BufferPtr& buffer : buffers) buffer->Restore();
  }
  MPI_Start(&request);
  Leave(request, buffers, done);
}

void Program::CompleteSome() {
  // Timing decides how often this runs, so it takes one number from the rank's sequence.
  Random random(own_.Next());
  const int first = random.Below(static_cast<int>(requests_.size()));
  const int count = random.Between(1, static_cast<int>(requests_.size()) - first);
  MPI_Request* requests = &requests_[first];
  std::vector<MPI_Status> statuses(count);
  std::vector<int> indices(count);
  for (int i = 0; i < count; ++i) indices[i] = i;
  int completed = 1;
  switch (random.Below(9)) {
    case 0:
      MPI_Wait(requests, statuses.data());
      break;
    case 1:
      MPI_Test(requests, &completed, statuses.data());
      break;
    case 2:
      MPI_Waitany(count, requests, indices.data(), statuses.data());
      break;
    case 3:
      MPI_Testany(count, requests, indices.data(), &completed, statuses.data());
      break;
    case 4:
      MPI_Waitsome(count, requests, &completed, indices.data(), statuses.data());
      break;
    case 5:
      MPI_Testsome(count, requests, &completed, indices.data(), statuses.data());
      break;
    case 6:
      MPI_Waitall(count, requests, statuses.data());
      completed = count;
      break;
    case 7:
      MPI_Testall(count, requests, &completed, statuses.data());
      if (completed) completed = count;
      break;
    default:
      MPI_Request_get_status(*requests, &completed, statuses.data());
      if (completed) MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  Require(completed >= 0 && completed <= count, "a count of completed requests");
  for (int i = 0; i < completed; ++i) {
    Require(indices[i] >= 0 && indices[i] < count, "the index of an active request");
    std::exchange(completions_[first + indices[i]], nullptr)(statuses[i]);
    // A persistent request outlives its completion.
    if (requests[indices[i]] != MPI_REQUEST_NULL) MPI_Request_free(&requests[indices[i]]);
  }
  std::erase(requests_, MPI_REQUEST_NULL);
  std::erase(completions_, nullptr);
  Require(requests_.size() == completions_.size(), "only completed requests to become null");
}

}  // namespace random_programs
