#include "tools/bench/measure.h"

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "mpi.h"

namespace ingot::bench {
namespace {

constexpr int kLarge = 1 << 20;
constexpr int kLargeWindow = 4;
constexpr int kSmallWindow = 64;
constexpr int kAllPairsUpTo = 16;

// All pairs of a small job. In a large one each rank meets a neighbour and a far rank.
std::vector<std::array<int, 2>> ChoosePairs(int size) {
  std::vector<std::array<int, 2>> pairs;
  for (int a = 0; a < size; ++a) {
    for (int b = a + 1; b < size; ++b) {
      if (size <= kAllPairsUpTo || b == a + 1 || b == a + size / 2) pairs.push_back({a, b});
    }
  }
  return pairs;
}

class Duet {
 public:
  Duet(int peer, bool leads, double seconds) : peer_(peer), leads_(leads), seconds_(seconds) {}

  std::array<double, 3> Measure() {
    return {
        SecondsPer([this] { RoundTrip(); }) / 2 * 1e6,
        double{kLarge} * kLargeWindow / SecondsPer([this] { Stream(kLarge, kLargeWindow); }) / 1e9,
        kSmallWindow / SecondsPer([this] { Stream(8, kSmallWindow); }) / 1e6};
  }

 private:
  // Sends `value` from one of the two to the other.
  void Tell(void* value, int bytes, bool from_leader) const {
    if (leads_ == from_leader) {
      MPI_Send(value, bytes, MPI_BYTE, peer_, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(value, bytes, MPI_BYTE, peer_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }

  void RoundTrip() {
    Tell(memory_.data(), 8, true);
    Tell(memory_.data(), 8, false);
  }

  void Stream(int bytes, int window) {
    std::array<MPI_Request, kSmallWindow> requests{};
    for (int i = 0; i < window; ++i) {
      char* message = &memory_[static_cast<size_t>(i) * bytes];
      leads_ ? MPI_Isend(message, bytes, MPI_BYTE, peer_, 1, MPI_COMM_WORLD, &requests[i])
             : MPI_Irecv(message, bytes, MPI_BYTE, peer_, 1, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
    Tell(nullptr, 0, false);
  }

  // Doubles the batch until it takes long enough to time, and returns the best of three such.
  double SecondsPer(const std::function<void()>& step) const {
    step();
    double best = 1e9;
    for (int steps = 1, timed = 0; timed < 3;) {
      const double start = MPI_Wtime();
      for (int i = 0; i < steps; ++i) step();
      double took = MPI_Wtime() - start;
      Tell(&took, sizeof took, true);
      best = std::min(best, took >= seconds_ ? took / steps : best);
      took >= seconds_ ? ++timed : steps *= 2;
    }
    return best;
  }

  int peer_;
  bool leads_;
  double seconds_;
  std::vector<char> memory_ = std::vector<char>(size_t{kLarge} * kLargeWindow);
};

}  // namespace

std::optional<std::vector<PairResult>> MeasurePairs(const std::string& label) {
  int rank = 0;
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<Name> hosts(rank == 0 ? size : 0);
  MPI_Gather(own.data(), sizeof own, MPI_CHAR, hosts.data(), sizeof own, MPI_CHAR, 0,
             MPI_COMM_WORLD);

  const std::vector<std::array<int, 2>> pairs = ChoosePairs(size);
  std::vector<PairResult> results;
  double last_said = 0;
  for (const auto& [a, b] : pairs) {
    if (rank == 0 && MPI_Wtime() - last_said > 2) {
      Say(absl::StrCat("measuring ", label, ", pair ", results.size() + 1, " of ", pairs.size()));
      last_said = MPI_Wtime();
    }
    std::array<double, 3> figures{};
    if (rank == a || rank == b)
      figures = Duet(a + b - rank, rank == a, pairs.size() == 1 ? 0.03 : 0.01).Measure();
    MPI_Bcast(figures.data(), figures.size(), MPI_DOUBLE, a, MPI_COMM_WORLD);
    if (rank == 0)
      results.push_back(
          {{a, b}, {hosts[a].data(), hosts[b].data()}, figures[0], figures[1], figures[2]});
  }
  MPI_Finalize();
  return rank == 0 ? std::optional(results) : std::nullopt;
}

}  // namespace ingot::bench
