// A window's life: a few epochs, after each of which all of its memory is checked.
#include <algorithm>
#include <numeric>

#include "tests/random/program.h"

namespace random_programs {

struct Program::Window {
  MPI_Aint At(int target, int word) const { return bases[target] + MPI_Aint{word} * 4 / unit; }

  MPI_Win handle;
  uint32_t* memory;
  int unit;                     // Of displacements, in bytes.
  std::vector<MPI_Aint> bases;  // Not zero in a dynamic window.
  std::vector<Data> model;      // Every member's memory, as it will be when the epoch ends.
  Buffers buffers;              // This rank's, in this epoch.
  std::vector<MPI_Request> requests;
};

void Program::Windows(Team& team) {
  enum Flavour { kCreate, kAllocate, kDynamic, kShared };
  Begin("window");
  int flavour = common_.Below(4);
  if (flavour == kShared) {
    MPI_Comm node;
    MPI_Comm_split_type(team.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int size;
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    if (size < team.size()) flavour = kAllocate;
  }
  Window window{.unit = flavour == kDynamic || common_.OneIn(2) ? 1 : 4};
  window.bases.resize(team.size());
  const int scale = common_.OneIn(job_.light ? 20 : 6) ? 40000 : 2000;
  for (int i = 0; i < team.size(); ++i) {
    const int words = common_.Between(8, scale);
    window.model.push_back(MakeData(common_.Next(), words));
  }
  const Data& mine = window.model[team.rank];
  const MPI_Aint bytes = std::ssize(mine) * 4;
  Data storage(mine.size());
  window.memory = storage.data();
  if (flavour == kCreate) {
    MPI_Win_create(window.memory, bytes, window.unit, MPI_INFO_NULL, team.comm, &window.handle);
  } else if (flavour == kDynamic) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, team.comm, &window.handle);
    MPI_Win_attach(window.handle, window.memory, bytes);
    MPI_Aint base;
    MPI_Get_address(window.memory, &base);
    MPI_Allgather(&base, 1, MPI_AINT, window.bases.data(), 1, MPI_AINT, team.comm);
  } else {
    (flavour == kShared ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        bytes, window.unit, MPI_INFO_NULL, team.comm, &window.memory, &window.handle);
  }
  const auto locally = [&](const std::function<void()>& access) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, team.rank, 0, window.handle);
    access();
    MPI_Win_unlock(team.rank, window.handle);
    MPI_Barrier(team.comm);
  };
  locally([&] { std::ranges::copy(mine, window.memory); });
  for (int epochs = common_.Between(1, 4); epochs > 0; --epochs) {
    if (common_.OneIn(5)) {
      Counters(team, window);
    } else {
      Epoch(team, window);
    }
    MPI_Barrier(team.comm);
    locally([&] {
      const auto wrong = std::mismatch(mine.begin(), mine.end(), window.memory).first;
      if (wrong != mine.end()) Fail("wrong window word " + std::to_string(wrong - mine.begin()));
    });
  }
  if (flavour == kDynamic) MPI_Win_detach(window.handle, window.memory);
  MPI_Win_free(&window.handle);
}

void Program::Epoch(Team& team, Window& window) {
  enum Kind { kFence, kPost, kLockAll, kLock };
  static constexpr const char* kNames[] = {"fence", "post and start", "lock_all", "lock"};
  const int kind = common_.Below(4);
  Begin(kNames[kind]);
  MPI_Win win = window.handle;
  std::vector<std::vector<int>> origins(team.size());
  std::vector<int> targets;
  for (int target = 0; target < team.size(); ++target) {
    origins[target] = common_.Permutation(team.size());
    origins[target].resize(common_.Between(0, team.size()));
    if (IndexOf(origins[target], team.rank) >= 0) targets.push_back(target);
  }
  if (kind == kFence) MPI_Win_fence(common_.OneIn(2) ? MPI_MODE_NOPRECEDE : 0, win);
  if (kind == kLockAll) MPI_Win_lock_all(common_.OneIn(2) ? MPI_MODE_NOCHECK : 0, win);
  if (kind == kPost) {
    MPI_Group all;
    MPI_Win_get_group(win, &all);
    const auto open = [&](auto call, const std::vector<int>& ranks) {
      MPI_Group group;
      MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &group);
      call(group, 0, win);
      if (group != MPI_GROUP_EMPTY) MPI_Group_free(&group);
    };
    open(MPI_Win_post, origins[team.rank]);
    Pause();
    open(MPI_Win_start, targets);
    MPI_Group_free(&all);
  }
  const auto wait_for_requests = [&] {
    MPI_Waitall(static_cast<int>(window.requests.size()), window.requests.data(),
                MPI_STATUSES_IGNORE);
    window.requests.clear();
  };
  const auto check_buffers = [&] {
    for (const BufferPtr& buffer : window.buffers) buffer->Check();
    window.buffers.clear();
  };
  for (int target : common_.Permutation(team.size())) {
    if (origins[target].empty()) continue;
    const bool lock = kind == kLock && IndexOf(targets, target) >= 0;
    if (lock) MPI_Win_lock(own_.OneIn(2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, win);
    Access(team, window, target, origins[target], kind >= kLockAll);
    if (lock) {
      wait_for_requests();
      MPI_Win_unlock(target, win);
      check_buffers();
    }
  }
  Interlude(team);
  wait_for_requests();
  if (kind == kFence) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  if (kind == kLockAll) {
    if (own_.OneIn(2)) {
      (own_.OneIn(2) ? MPI_Win_flush_all : MPI_Win_flush_local_all)(win);
      check_buffers();
    }
    MPI_Win_unlock_all(win);
  }
  if (kind == kPost) {
    MPI_Win_complete(win);
    int over = 0;
    for (int tries = own_.Below(50); tries > 0 && !over; --tries) MPI_Win_test(win, &over);
    if (!over) MPI_Win_wait(win);
  }
  check_buffers();
}

// Cuts the target's memory into regions, and gives each one operations that do not conflict.
void Program::Access(const Team& team, Window& window, int target, const std::vector<int>& origins,
                     bool passive) {
  enum Kind { kPut, kGet, kAdd, kReplace, kGetAccumulate, kFetch, kSwap };
  Data& model = window.model[target];
  MPI_Win win = window.handle;
  for (int start = 0, regions = common_.Between(1, 5); regions > 0; --regions) {
    const int kind = common_.Below(7);
    const int room = static_cast<int>(model.size()) - start;
    const int n = kind >= kFetch ? 1 : std::min(Elements(4), room / 2);
    const Type type = kind >= kFetch ? Type::Basic(4) : Type::Dividing(common_, 4, n);
    const int count = n / type.size();
    if (count * type.extent > room) continue;
    const MPI_Aint at = window.At(target, start);
    // Reads and sums may come from anyone. One origin's accumulations take effect in order.
    int origin = origins[common_.Below(static_cast<int>(origins.size()))];
    for (int left = kind == kPut ? 1 : common_.Between(1, 3); left > 0; --left) {
      if (kind == kGet || kind == kAdd) {
        origin = origins[common_.Below(static_cast<int>(origins.size()))];
      }
      const Data values = MakeData(common_.Next(), n);
      const bool changes = !common_.OneIn(4);
      Data before(n);
      for (int i = 0; i < n; ++i) {
        uint32_t& word = model[start + type.Offset(i)];
        before[i] = word;
        if (kind == kPut || kind == kReplace || (kind == kSwap && changes)) word = values[i];
        if (kind == kAdd) word += values[i];
        if ((kind == kGetAccumulate || kind == kFetch) && changes) word ^= values[i];
      }
      if (origin != team.rank) continue;
      const auto make = [&] {
        window.buffers.push_back(kind >= kFetch ? std::make_shared<Buffer>(type, 2)
                                                : MakeBuffer(own_, 4, n));
        return window.buffers.back().get();
      };
      Buffer *source = make(), *sink = make();
      source->Write(values);
      if (kind == kGet || kind >= kGetAccumulate) sink->Expect(before);
      const auto call = [&](auto plain, auto with_request, Buffer* buffer, auto... arguments) {
        if (passive && own_.OneIn(2)) {
          with_request(buffer->data(), buffer->count, buffer->type.handle(), arguments..., win,
                       &window.requests.emplace_back());
        } else {
          plain(buffer->data(), buffer->count, buffer->type.handle(), arguments..., win);
        }
      };
      MPI_Op op = changes ? MPI_BXOR : MPI_NO_OP;
      if (kind == kPut) {
        call(MPI_Put, MPI_Rput, source, target, at, count, type.handle());
      } else if (kind == kGet) {
        call(MPI_Get, MPI_Rget, sink, target, at, count, type.handle());
      } else if (kind == kAdd || kind == kReplace) {
        call(MPI_Accumulate, MPI_Raccumulate, source, target, at, count, type.handle(),
             kind == kAdd ? MPI_SUM : MPI_REPLACE);
      } else if (kind == kGetAccumulate) {
        call(MPI_Get_accumulate, MPI_Rget_accumulate, source, sink->data(), sink->count,
             sink->type.handle(), target, at, count, type.handle(), op);
      } else if (kind == kFetch) {
        MPI_Fetch_and_op(source->data(), sink->data(), MPI_UINT32_T, target, at, op, win);
      } else {
        source->Write({changes ? before[0] : ~before[0]}, 1);
        MPI_Compare_and_swap(source->data(), static_cast<uint32_t*>(source->data()) + 1,
                             sink->data(), MPI_UINT32_T, target, at, win);
      }
      if (own_.OneIn(2)) source->type.Free();
      if (own_.OneIn(2)) sink->type.Free();
      if (passive && own_.OneIn(6))
        (own_.OneIn(2) ? MPI_Win_flush : MPI_Win_flush_local)(target, win);
      Pause();
    }
    start += count * type.extent;
  }
}

// Everyone draws tickets from one counter, atomically or under its lock. No two may be the same.
void Program::Counters(const Team& team, Window& window) {
  Begin("counter");
  const int target = common_.Below(team.size()), word = common_.Below(8);
  const int each = common_.Between(1, 4), form = common_.Below(3);
  const int threads = job_.threads && position.lane == 0 && form != 0 ? 3 : 1;
  const MPI_Aint at = window.At(target, word);
  MPI_Win win = window.handle;
  Data tickets(threads * each);
  const auto draw = [&](int thread) {
    for (int i = 0; i < each; ++i) {
      uint32_t &ticket = tickets[thread * each + i], next = 1;
      if (form == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        MPI_Get(&ticket, 1, MPI_UINT32_T, target, at, 1, MPI_UINT32_T, win);
        MPI_Win_flush(target, win);
        next += ticket;
        Pause();
        MPI_Put(&next, 1, MPI_UINT32_T, target, at, 1, MPI_UINT32_T, win);
        MPI_Win_unlock(target, win);
      } else if (form == 1) {
        MPI_Fetch_and_op(&next, &ticket, MPI_UINT32_T, target, at, MPI_SUM, win);
        MPI_Win_flush(target, win);
      } else {
        uint32_t found = 0;
        do {
          ticket = found;
          next = ticket + 1;
          MPI_Compare_and_swap(&next, &ticket, &found, MPI_UINT32_T, target, at, win);
          MPI_Win_flush(target, win);
        } while (found != ticket);
      }
    }
  };
  if (form != 0) MPI_Win_lock_all(0, win);
  if (threads > 1) {
    InThreads(threads, draw);
  } else {
    draw(0);
  }
  if (form != 0) MPI_Win_unlock_all(win);
  Data drawn(tickets.size() * team.size()), expected(drawn.size());
  MPI_Allgather(tickets.data(), threads * each, MPI_UINT32_T, drawn.data(), threads * each,
                MPI_UINT32_T, team.comm);
  std::iota(expected.begin(), expected.end(), window.model[target][word]);
  Require(std::ranges::is_permutation(drawn, expected), "each ticket to be drawn once");
  window.model[target][word] += drawn.size();
}

}  // namespace random_programs
