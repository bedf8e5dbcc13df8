// Collective steps, each in its blocking, non-blocking or persistent form.
#include <algorithm>
#include <numeric>

#include "tests/random/program.h"

namespace random_programs {
namespace {

// Composes two maps x -> ax + b modulo 2^16, which is associative but not commutative.
uint32_t Compose(uint32_t f, uint32_t g) {
  const uint32_t a = (f >> 16) | 1, c = (g >> 16) | 1;
  return (a * c) << 16 | ((a * (g & 0xffff) + f) & 0xffff);
}
uint32_t Add(uint32_t a, uint32_t b) { return a + b; }
uint32_t Xor(uint32_t a, uint32_t b) { return a ^ b; }
uint32_t Or(uint32_t a, uint32_t b) { return a | b; }

int reduction_stall = 0;
MPI_Op user_compose, user_add;

// The type is one word, with or without a gap after it.
template <auto combine>
void UserFunction(void* in, void* inout, int* count, MPI_Datatype* type) {
  MPI_Aint lower, extent;
  MPI_Type_get_extent(*type, &lower, &extent);
  const auto* left = static_cast<const uint32_t*>(in);
  auto* right = static_cast<uint32_t*>(inout);
  if (reduction_stall > 0 && *count > 0) {
    Random random(Hash(left[0], right[0], position.step));
    Delay(random, reduction_stall);
  }
  for (MPI_Aint i = 0; i < *count * extent / 4; i += extent / 4) {
    right[i] = combine(left[i], right[i]);
  }
}

// What a member passes as the root, which is named by its rank in the world.
int RootArgument(const Team& team, int root) {
  if (const int index = IndexOf(team.peers(), root); index >= 0) return index;
  return team.members[team.rank] == root ? MPI_ROOT : MPI_PROC_NULL;
}

int ChooseRoot(Random& common, const Team& team) {
  const std::vector<int> all = team.Everyone();
  return all[common.Below(static_cast<int>(all.size()))];
}

}  // namespace

void CreateOperations(int stall) {
  reduction_stall = stall;
  MPI_Op_create(UserFunction<Compose>, /*commute=*/0, &user_compose);
  MPI_Op_create(UserFunction<Add>, /*commute=*/1, &user_add);
}

void FreeOperations() {
  MPI_Op_free(&user_compose);
  MPI_Op_free(&user_add);
}

// A buffer with a block for each peer, and the arrays that describe it to the v and w calls.
struct Program::Blocks {
  int First(int block) const { return starts[block] * buffer->type.size(); }
  Data Contents(int block, uint64_t key) const {
    return MakeData(key, counts[block] * buffer->type.size());
  }
  void Write(int block, uint64_t key) const { buffer->Write(Contents(block, key), First(block)); }
  void Expect(int block, uint64_t key) const { buffer->Expect(Contents(block, key), First(block)); }

  BufferPtr buffer;
  int count;  // Of each block, when they are equal.
  std::vector<int> counts, starts, typed_counts, byte_starts;
  std::vector<MPI_Aint> wide_starts;
  std::vector<MPI_Datatype> types;
};

std::shared_ptr<Program::Blocks> Program::MakeBlocks(int width, int granule,
                                                     const std::vector<int>& granules,
                                                     bool varying) {
  const Type type = Type::Dividing(own_, width, granule);
  const int n = static_cast<int>(granules.size());
  auto blocks = std::make_shared<Blocks>();
  blocks->count = granule / type.size();
  // A spare entry keeps the arrays from being null.
  blocks->counts.resize(n + 1);
  blocks->starts.resize(n + 1);
  std::vector<int> order = own_.Permutation(n);
  if (!varying) std::iota(order.begin(), order.end(), 0);
  int end = 0;
  for (int i : order) {
    blocks->counts[i] = granules[i] * blocks->count;
    blocks->starts[i] = end + (varying ? own_.Below(2) : 0);
    end = blocks->starts[i] + blocks->counts[i];
  }
  // The w calls name a block by the basic type instead, at random, where that means the same.
  const bool dense = type.extent == type.size() && std::ranges::is_sorted(type.offsets);
  for (int i = 0; i <= n; ++i) {
    const bool basic = dense && own_.OneIn(2);
    blocks->types.push_back(basic ? Type::Basic(width).handle() : type.handle());
    blocks->typed_counts.push_back(blocks->counts[i] * (basic ? type.size() : 1));
    blocks->byte_starts.push_back(blocks->starts[i] * type.extent * width);
    blocks->wide_starts.push_back(blocks->byte_starts.back());
  }
  blocks->buffer = std::make_shared<Buffer>(type, end);
  return blocks;
}

// Calls one of a collective's three forms. `done` also keeps the argument arrays alive.
void Program::Issue(const Buffers& buffers, const Done& done, auto blocking, auto immediate,
                    auto init, auto... arguments) {
  MPI_Request request;
  const int form = common_.Below(6);
  if (form < 2) {
    blocking(arguments...);
    if (done) done({});
    for (const BufferPtr& buffer : buffers) buffer->Check();
  } else if (form < 4) {
    immediate(arguments..., &request);
    Leave(request, buffers, done);
  } else {
    init(arguments..., MPI_INFO_NULL, &request);
    Start(request, buffers, form == 5, done);
  }
}

void Program::Collective(Team& team) {
  const int lot = common_.Below(20);
  if (team.topology && common_.OneIn(2)) return AllToAll(team, /*neighbours=*/true);
  if (lot < 6) return Rooted(team);
  if (lot < 12) return AllToAll(team, /*neighbours=*/false);
  if (lot < 19) return Reduction(team);
  Begin("barrier");
  Issue({}, {}, MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, team.comm);
}

void Program::Rooted(Team& team) {
  static constexpr const char* kNames[] = {"bcast", "gather", "scatter"};
  const int kind = common_.Below(3);
  Begin(kNames[kind]);
  const int width = common_.OneIn(4) ? 1 : 4, chosen = ChooseRoot(common_, team);
  const int granule = Elements(width, kind == 0 ? 1 : team.Everyone().size());
  const int root = RootArgument(team, chosen);
  const bool is_root = chosen == job_.rank, is_leaf = root >= 0;
  const bool varying = common_.OneIn(2), gather = kind == 1;
  const uint64_t key = common_.Next();
  if (kind == 0) {
    const BufferPtr buffer = MakeBuffer(own_, width, granule);
    if (is_root) buffer->Write(MakeData(key, granule));
    if (is_leaf) buffer->Expect(MakeData(key, granule));
    return Issue({buffer}, {}, MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, buffer->data(), buffer->count,
                 buffer->type.handle(), root, team.comm);
  }
  const auto granules_of = [&](int member) { return varying ? Hash(key, member) % 3 : 1; };
  std::vector<int> granules;
  for (int peer : team.peers()) granules.push_back(is_root ? granules_of(peer) : 0);
  const auto all = MakeBlocks(width, granule, granules, varying);
  const auto one = MakeBlocks(width, granule, {static_cast<int>(granules_of(job_.rank))}, false);
  const bool in_place = is_root && is_leaf && own_.OneIn(2);
  for (int i = 0; i < team.peer_count() && is_root; ++i) {
    const bool present = !gather || (in_place && i == team.rank);
    ((*all).*(present ? &Blocks::Write : &Blocks::Expect))(i, key + team.peers()[i]);
  }
  if (is_leaf && !in_place)
    ((*one).*(gather ? &Blocks::Write : &Blocks::Expect))(0, key + job_.rank);
  const auto issue = [&](auto... arguments) {
    Issue(
        {all->buffer, one->buffer}, [all](const MPI_Status&) {}, arguments..., root, team.comm);
  };
  void* part = in_place ? MPI_IN_PLACE : one->buffer->data();
  void* whole = all->buffer->data();
  MPI_Datatype part_type = one->buffer->type.handle(), whole_type = all->buffer->type.handle();
  if (gather && varying) {
    issue(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, part, one->counts[0], part_type, whole,
          all->counts.data(), all->starts.data(), whole_type);
  } else if (gather) {
    issue(MPI_Gather, MPI_Igather, MPI_Gather_init, part, one->count, part_type, whole, all->count,
          whole_type);
  } else if (varying) {
    issue(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, whole, all->counts.data(),
          all->starts.data(), whole_type, part, one->counts[0], part_type);
  } else {
    issue(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, whole, all->count, whole_type, part,
          one->count, part_type);
  }
}

// The allgathers and the all-to-alls, among everyone or along a topology's edges.
void Program::AllToAll(Team& team, bool neighbours) {
  enum Kind { kGather, kGatherV, kAll, kAllV, kAllW };
  static constexpr const char* kNames[2][5] = {
      {"allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw"},
      {"neighbor_allgather", "neighbor_allgatherv", "neighbor_alltoall", "neighbor_alltoallv",
       "neighbor_alltoallw"}};
  const int kind = common_.Below(5);
  Begin(kNames[neighbours][kind]);
  const int width = common_.OneIn(4) ? 1 : 4;
  const int granule = Elements(width, 2 * team.Everyone().size());
  const bool gather = kind <= kGatherV, varying = kind != kGather && kind != kAll;
  const bool in_place = common_.OneIn(3) && !neighbours && !team.inter();
  const uint64_t key = common_.Next();
  std::vector<Edge> in = team.in, out = team.out;
  if (!neighbours) {
    in.clear();
    for (int i = 0; i < team.peer_count(); ++i) in.push_back({i, 0});
    out = in;
  }
  if (gather) out = {{0, 0}};
  const auto key_of = [&](const Edge& edge, bool sent) {
    const int peer = team.peers()[edge.rank];
    const int from = sent ? job_.rank : peer, to = sent ? peer : job_.rank;
    return gather ? Hash(key, from) : Hash(key, from, to, edge.label);
  };
  const auto make = [&](const std::vector<Edge>& edges, bool sent) {
    std::vector<int> granules;
    for (const Edge& edge : edges) {
      if (!varying || edge.rank == MPI_PROC_NULL) {
        granules.push_back(1);
      } else {
        // In place, a pair exchanges equal amounts.
        const bool paired = in_place && !gather;
        granules.push_back(
            (paired ? Hash(key, team.peers()[edge.rank] + job_.rank) : key_of(edge, sent)) % 3);
      }
    }
    return MakeBlocks(width, granule, granules, varying && !(gather && sent));
  };
  const auto s = make(out, true), r = make(in, false);
  for (int i = 0; i < std::ssize(out); ++i) {
    if (out[i].rank == MPI_PROC_NULL) continue;
    (in_place ? r : s)->Write(in_place && gather ? team.rank : i, key_of(out[i], true));
  }
  for (int i = 0; i < std::ssize(in); ++i) {
    if (in[i].rank != MPI_PROC_NULL) r->Expect(i, key_of(in[i], false));
  }
  const auto issue = [&](auto... arguments) {
    Issue(
        {s->buffer, r->buffer}, [s, r](const MPI_Status&) {}, arguments..., team.comm);
  };
  const void* source = in_place ? MPI_IN_PLACE : s->buffer->data();
  void* sink = r->buffer->data();
  MPI_Datatype sent = s->buffer->type.handle(), received = r->buffer->type.handle();
  const auto equal = [&](auto... forms) {
    issue(forms..., source, s->count, sent, sink, r->count, received);
  };
  const auto gather_v = [&](auto... forms) {
    issue(forms..., source, s->counts[0], sent, sink, r->counts.data(), r->starts.data(), received);
  };
  const auto all_v = [&](auto... forms) {
    issue(forms..., source, s->counts.data(), s->starts.data(), sent, sink, r->counts.data(),
          r->starts.data(), received);
  };
  const auto all_w = [&](auto starts, auto... forms) {
    issue(forms..., source, s->typed_counts.data(), ((*s).*starts).data(), s->types.data(), sink,
          r->typed_counts.data(), ((*r).*starts).data(), r->types.data());
  };
  if (!neighbours) {
    if (kind == kGather) equal(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init);
    if (kind == kGatherV) gather_v(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init);
    if (kind == kAll) equal(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init);
    if (kind == kAllV) all_v(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init);
    if (kind == kAllW)
      all_w(&Blocks::byte_starts, MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init);
  } else if (kind == kGather) {
    equal(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, MPI_Neighbor_allgather_init);
  } else if (kind == kGatherV) {
    gather_v(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, MPI_Neighbor_allgatherv_init);
  } else if (kind == kAll) {
    equal(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init);
  } else if (kind == kAllV) {
    all_v(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, MPI_Neighbor_alltoallv_init);
  } else {
    all_w(&Blocks::wide_starts, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw,
          MPI_Neighbor_alltoallw_init);
  }
}

void Program::Reduction(Team& team) {
  enum Kind { kReduce, kAllreduce, kScatterBlock, kScatter, kScan, kExscan };
  static constexpr const char* kNames[] = {"reduce",         "allreduce", "reduce_scatter_block",
                                           "reduce_scatter", "scan",      "exscan"};
  const int kind = common_.Below(team.inter() ? 4 : 6);
  Begin(kNames[kind]);
  const std::pair<MPI_Op, uint32_t (*)(uint32_t, uint32_t)> operations[] = {
      {MPI_SUM, Add},  {MPI_BXOR, Xor},         {MPI_BOR, Or},
      {user_add, Add}, {user_compose, Compose}, {user_compose, Compose}};
  const int operation = common_.Below(6), root = ChooseRoot(common_, team);
  const auto [op, combine] = operations[operation];
  // Only the user's operations may be given a derived type.
  const int stride = operation >= 3 ? common_.Between(1, 3) : 1;
  const Type type = stride > 1 ? Type::Basic(4).Resized(stride) : Type::Basic(4);
  const uint64_t key = common_.Next();
  int total = Elements(4, 2);
  const bool scatter = kind == kScatterBlock || kind == kScatter;
  if (scatter) total -= total % std::lcm(team.size(), team.peer_count());
  auto counts = std::make_shared<std::vector<int>>(team.size(), total / team.size());
  for (int i = 1; i < team.size() && kind == kScatter; ++i) {
    const int moved = static_cast<int>(Hash(key, i) % ((*counts)[i] + 1));
    (*counts)[i] -= moved;
    (*counts)[i - 1] += moved;
  }
  const int first = scatter ? std::reduce(counts->begin(), counts->begin() + team.rank) : 0;
  const int terms = kind == kScan ? team.rank + 1 : kind == kExscan ? team.rank : team.peer_count();
  const bool receives = terms > 0 && (kind != kReduce || root == job_.rank);
  const int length = !receives ? 0 : scatter ? (*counts)[team.rank] : total;
  const bool in_place = common_.OneIn(3) && !team.inter() && (kind != kReduce || receives);

  const auto source = std::make_shared<Buffer>(type, total);
  const auto sink = std::make_shared<Buffer>(type, total);
  (in_place ? sink : source)->Write(MakeData(key + job_.rank, total));
  Data result(length);
  for (int term = 0; term < terms && receives; ++term) {
    const Data values = MakeData(key + team.peers()[term], first + length);
    for (int i = 0; i < length; ++i) {
      result[i] = term == 0 ? values[first + i] : combine(result[i], values[first + i]);
    }
  }
  sink->Expect(result);
  const bool rest_undefined = (scatter && in_place) || (kind == kExscan && !in_place);
  // The user's function asks about the type, so that is not freed until the end.
  const Done done = [sink, type, counts, rest_undefined, length, total](const MPI_Status&) {
    if (rest_undefined) sink->Accept(total - length, length);
  };
  const auto issue = [&, op = op](auto blocking, auto immediate, auto init, auto count,
                                  auto... root_argument) {
    Issue({source, sink}, done, blocking, immediate, init, in_place ? MPI_IN_PLACE : source->data(),
          sink->data(), count, type.handle(), op, root_argument..., team.comm);
  };
  if (kind == kReduce) {
    issue(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, total, RootArgument(team, root));
  } else if (kind == kAllreduce) {
    issue(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, total);
  } else if (kind == kScatterBlock) {
    issue(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init,
          length);
  } else if (kind == kScatter) {
    issue(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, counts->data());
  } else if (kind == kScan) {
    issue(MPI_Scan, MPI_Iscan, MPI_Scan_init, total);
  } else {
    issue(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, total);
  }
}

}  // namespace random_programs
