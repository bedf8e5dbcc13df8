// One thread's part of a random program.
//
// Every rank takes the same steps in the same order. A step starts all sides of its operations,
// and waits only for what this step or an earlier one starts. So no program can deadlock, however
// long each rank leaves its requests pending.
#ifndef TESTS_RANDOM_PROGRAM_H_
#define TESTS_RANDOM_PROGRAM_H_

#include <array>
#include <functional>
#include <optional>

#include "tests/random/model.h"

namespace random_programs {

struct Job {
  int steps = 100;
  int stall = 0;  // One delay in this many lasts for seconds; 0 for none.
  bool threads = false;
  bool light = false;
  bool trace = false;
  int rank = 0;
  std::string file_prefix;
  MPI_Group session_world = MPI_GROUP_NULL;
};

// A neighbour in a topology. Both ends give an edge the same label, which tells parallel ones
// apart.
struct Edge {
  int rank;
  int label;
};

// A communicator and the model of it. Members are named by their ranks in MPI_COMM_WORLD.
struct Team {
  int size() const { return static_cast<int>(members.size()); }
  bool inter() const { return !remote.empty(); }
  const std::vector<int>& peers() const { return inter() ? remote : members; }
  int peer_count() const { return static_cast<int>(peers().size()); }
  // The members of both groups, in an order on which the two agree.
  std::vector<int> Everyone() const;
  // Each step has a tag of its own, and threads have different ones.
  int NextTag() { return ++tags % 4096 * 8 + position.lane; }

  MPI_Comm comm = MPI_COMM_NULL;
  std::vector<int> members, remote;
  int rank = 0;
  int tags = 0;
  bool shared = false;  // Other threads are sending on it too.
  bool topology = false;
  std::vector<Edge> in, out;
};

int IndexOf(const std::vector<int>& ranks, int rank);
void Delay(Random& random, int stall);
void InThreads(int count, const std::function<void(int)>& body);

class Program {
 public:
  Program(const Job& job, Team base, std::optional<Team> shared = {});
  void Run(uint64_t seed, int steps);

 private:
  using Done = std::function<void(const MPI_Status&)>;
  using Buffers = std::vector<BufferPtr>;
  struct Message;
  struct Blocks;
  struct Window;

  // program.cc
  void Step();
  void Begin(const char* operation);
  void Interlude(Team& team);
  void Threads(Team& team);
  int Elements(int width, int share = 1);
  void Pause() { Delay(own_, job_.stall); }
  void Leave(MPI_Request request, const Buffers& buffers, const Done& done = {});
  void Start(MPI_Request request, const Buffers& buffers, bool rehearse, const Done& done = {});
  void CompleteSome();

  // messages.cc
  void PointToPoint(Team& team);
  void Messages(Team& team);
  void Send(const Team& team, const Message& message);
  void Receive(const Team& team, const Message& message);
  void Partitioned(Team& team);
  void Shift(Team& team);
  void Funnel(Team& team);

  // collectives.cc
  void Collective(Team& team);
  void Issue(const Buffers& buffers, const Done& done, auto blocking, auto immediate, auto init,
             auto... arguments);
  std::shared_ptr<Blocks> MakeBlocks(int width, int granule, const std::vector<int>& granules,
                                     bool varying);
  void Rooted(Team& team);
  void AllToAll(Team& team, bool neighbours);
  void Reduction(Team& team);

  // communicators.cc
  Team Construct(Team& parent);
  Team Duplicate(Team& parent);
  Team Subset(Team& parent);
  Team Bridge(Team& parent);
  Team Merge(const Team& parent);
  Team Topology(const Team& parent);

  // windows.cc
  void Windows(Team& team);
  void Epoch(Team& team, Window& window);
  void Access(const Team& team, Window& window, int target, const std::vector<int>& origins,
              bool passive);
  void Counters(const Team& team, Window& window);

  // files.cc
  void Files(Team& team);
  void Transfer(Team& team, MPI_File file, bool write, int offset, Buffer& buffer);
  void Views(Team& team, MPI_File file, Data& contents);
  void Records(const Team& team, MPI_File file, Data& contents);
  void Overlap(const Team& team, MPI_File file, Data& contents);

  const Job& job_;
  // A team's members draw the same numbers from `common_`; `own_` is for each rank's own choices.
  Random common_, own_;
  // The first is the base, which stays. A rank that is left out of a team has a null one.
  std::array<Team, 4> teams_;
  std::optional<Team> shared_;
  std::vector<MPI_Request> requests_;
  std::vector<Done> completions_;
  Buffers abandoned_;  // Those of freed requests, which are in use until the program ends.
};

// The user's reductions, and how rarely they stall.
void CreateOperations(int stall);
void FreeOperations();

}  // namespace random_programs

#endif  // TESTS_RANDOM_PROGRAM_H_
