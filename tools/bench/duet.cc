#include "tools/bench/duet.h"

#include <algorithm>
#include <vector>

#include "mpi.h"

namespace ingot::bench {

// Sends `value` from one of the two to the other.
void Duet::Tell(void* value, int bytes, bool from_leader) const {
  if (leads_ == from_leader) {
    MPI_Send(value, bytes, MPI_BYTE, peer_, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(value, bytes, MPI_BYTE, peer_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

double Duet::Latency(int bytes) const {
  const auto round_trip = [&] {
    Tell(memory_, bytes, true);
    Tell(memory_, bytes, false);
  };
  return SecondsPer(round_trip) / 2;
}

double Duet::Rate(int bytes, int window) const {
  std::vector<MPI_Request> requests(window);
  return window / SecondsPer([&] {
           for (int i = 0; i < window; ++i) {
             std::byte* message = &memory_[static_cast<size_t>(i) * bytes];
             leads_ ? MPI_Isend(message, bytes, MPI_BYTE, peer_, 1, MPI_COMM_WORLD, &requests[i])
                    : MPI_Irecv(message, bytes, MPI_BYTE, peer_, 1, MPI_COMM_WORLD, &requests[i]);
           }
           MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
           Tell(nullptr, 0, false);
         });
}

// Doubles the batch until it takes long enough to time, and returns the best of three such.
double Duet::SecondsPer(const std::function<void()>& step) const {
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

}  // namespace ingot::bench
