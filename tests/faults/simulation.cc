// usage: mpiexec -n 3 simulation SHARED_FILE SEED
// Every rank streams checked messages to each other one, through the real engine and faulty
// transports. Rank 0 prints a digest of all that happened, and when.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "core/engine/engine.h"
#include "tests/faults/faulty.h"

namespace ingot::test {
namespace {

constexpr int kMessages = 150;
constexpr uint64_t kLongestRun = 5'000'000;

// The `number`th message between two ranks.
std::vector<std::byte> Content(uint64_t seed, int from, int to, int number) {
  std::minstd_rand random(((seed * kRanks + from) * kRanks + to) * kMessages + number + 1);
  random.discard(2);
  const size_t largest = size_t{2} << random() % 15;
  std::vector<std::byte> bytes(random() % largest);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

struct Exchange {
  int peer;
  int number;
  bool sending;
  std::vector<std::byte> bytes;
  Request request{};
};

void Stream(Engine& engine, uint64_t seed) {
  const int rank = engine.job().rank;
  std::list<Exchange> open;
  int begun[kRanks][2] = {};
  for (int left = 2 * (kRanks - 1) * kMessages; left > 0;) {
    const int peer = static_cast<int>(rank + 1 + world->Below(kRanks - 1)) % kRanks;
    const bool sending = world->Below(2) == 0;
    if (int& number = begun[peer][sending ? 1 : 0]; number < kMessages && world->Below(6) == 0) {
      Exchange& next = open.emplace_back(
          Exchange{peer, number, sending,
                   sending ? Content(seed, rank, peer, number) : std::vector<std::byte>(32768)});
      next.request = {.buffer = Buffer::OfBytes(next.bytes.data(), std::ssize(next.bytes)),
                      .envelope = {0, sending ? rank : peer, sending ? number : MPI_ANY_TAG},
                      .synchronous = world->Below(10) == 0};
      sending ? engine.Send(peer, &next.request) : engine.Receive(&next.request);
      ++number;
    }
    engine.Poll();
    left -= static_cast<int>(open.remove_if([&](Exchange& each) {
      if (!each.request.done()) return false;
      if (each.sending) return std::ranges::fill(each.bytes, std::byte{0}), true;
      each.bytes.resize(each.request.received());
      if (each.request.envelope.tag != each.number ||
          each.bytes != Content(seed, each.peer, rank, each.number))
        engine.Abort(1, absl::StrCat("message ", each.number, " from ", each.peer, " is wrong"));
      return true;
    }));
    if (world->now > kLongestRun) engine.Abort(1, "the streams are stuck");
  }
}

int Simulate(const char* path, uint64_t seed) {
  const platform::UniqueFd file(open(path, O_RDWR | O_CREAT, 0600));
  if (ftruncate(file.get(), sizeof(World)) != 0) return 2;
  const platform::Mapping memory = *platform::Mapping::Shared(file.get());
  platform::AllowCopiesBySiblings();
  const std::shared_ptr<Engine> engine = Engine::Acquire();
  const int rank = engine->job().rank;
  world = reinterpret_cast<World*>(memory.data());
  world->AwaitTurn(rank);
  world->processes[rank] = getpid();
  if (rank == 0) world->state = seed;
  for (int peer = 0; rank == 0 && peer < kRanks; ++peer) {
    for (int other = 0; other <= peer; ++other) {
      world->channels[1][peer][other].breaks_at = world->channels[1][other][peer].breaks_at =
          world->Below(20000);
    }
  }
  Stream(*engine, seed);
  for (++world->finished; world->finished < kRanks;) engine->Poll();
  if (rank == 0) {
    std::printf("history %016lx surrenders %d resent %d\n", world->history, world->surrenders,
                world->resent);
  }
  world->gone[rank] = true;
  const auto next = std::ranges::find(world->gone, false) - world->gone;
  std::exchange(world, nullptr)->turn = static_cast<int>(next);
  return 0;
}

}  // namespace
}  // namespace ingot::test

int main(int argc, char** argv) {
  return argc == 3 ? ingot::test::Simulate(argv[1], std::strtoull(argv[2], nullptr, 10)) : 2;
}
