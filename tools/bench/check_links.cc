// The MPI program that checks one rail. Every rank meets every other, all in pairs at once.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "mpi.h"
#include "tools/bench/check.h"
#include "tools/bench/duet.h"
#include "tools/bench/results.h"

namespace ingot::bench {
namespace {

constexpr int kLargestChecked = 4 << 20;
constexpr int kTimedBytes = 1 << 20;

// As in a round-robin tournament. With an odd number of ranks, one of them gets itself each round.
int PartnerIn(int round, int rank, int size) {
  const int circle = size - 1 + size % 2;
  if (rank == circle) return static_cast<int>(int64_t{round} * (circle + 1) / 2 % circle);
  const int partner = (round - rank + circle) % circle;
  return partner == rank && circle < size ? circle : partner;
}

// Returns the least size at which either of the two got a wrong byte, or 0. Each message is a piece
// of `noise` that depends on its size and its sender, so a stale buffer does not pass.
int FirstWrongSize(int rank, int peer, const std::vector<std::byte>& noise, std::byte* room) {
  int wrong = 0;
  for (int power = 1, turn = 0; power <= kLargestChecked; power *= 2) {
    for (const int bytes : {power, std::min(power + power / 2 + 1, kLargestChecked / 16)}) {
      const auto piece = [&](int sender) { return &noise[(sender * 64 + turn) % kTimedBytes]; };
      MPI_Sendrecv(piece(rank), bytes, MPI_BYTE, peer, 2, room, bytes, MPI_BYTE, peer, 2,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (wrong == 0 && !std::equal(room, room + bytes, piece(peer))) wrong = bytes;
      ++turn;
    }
  }
  int theirs = 0;
  MPI_Sendrecv(&wrong, 1, MPI_INT, peer, 2, &theirs, 1, MPI_INT, peer, 2, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return wrong != 0 ? wrong : theirs;
}

}  // namespace

int CheckLinks() {
  int rank = 0;
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<std::byte> noise(kLargestChecked + kTimedBytes);
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): every rank must make the same.
  std::ranges::generate(noise, [random = std::mt19937()]() mutable { return std::byte(random()); });
  std::vector<std::byte> room(kLargestChecked);
  for (int round = 0; round < size - 1 + size % 2; ++round) {
    const int peer = PartnerIn(round, rank, size);
    if (peer == rank) continue;
    const int wrong_size = FirstWrongSize(rank, peer, noise, room.data());
    const Duet duet(peer, rank < peer, 0.001, room.data());
    const PairResult pair{{rank, peer},           {"-", "-"},
                          duet.Latency(8) * 1e6,  duet.Rate(kTimedBytes, 4) * kTimedBytes / 1e9,
                          duet.Rate(8, 64) / 1e6, wrong_size};
    if (rank < peer) std::fputs(FormatPairs({pair}).c_str(), stdout);
  }
  return MPI_Finalize();
}

}  // namespace ingot::bench
