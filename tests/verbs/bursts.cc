// Every other rank sends a burst to rank 0 while that computes, so that it comes back to full
// rings and to more completions than one poll takes. It then checks every byte. With an
// argument, rank 0 does not compute, and the bursts go on for three seconds.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <vector>

namespace {

constexpr int kBurst = 48;  // More than a sender may have in flight.

// A burst is small messages, then some that fill records, and last one that is read from its
// sender.
std::vector<int> Message(int sender, int round, int index) {
  std::vector<int> words(index == kBurst - 1 ? 50'000 : index < 32 ? 1 + index % 8 : 31 * index);
  int next = (sender * 100 + round) * kBurst + index;
  for (int& word : words) word = next += 7;
  return words;
}

void Send(int rank, int round) {
  MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int index = 0; index < kBurst; ++index) {
    const std::vector<int> words = Message(rank, round, index);
    MPI_Send(words.data(), static_cast<int>(words.size()), MPI_INT, 0, index, MPI_COMM_WORLD);
  }
}

// Returns how many messages were right.
int Receive(int size, int round, bool computes) {
  for (int sender = 1; sender < size; ++sender)
    MPI_Send(nullptr, 0, MPI_INT, sender, 0, MPI_COMM_WORLD);
  if (computes) usleep(300'000);
  int right = 0;
  for (int index = 0; index < kBurst; ++index) {
    for (int sender = 1; sender < size; ++sender) {
      const std::vector<int> wanted = Message(sender, round, index);
      std::vector<int> words(wanted.size());
      MPI_Recv(words.data(), static_cast<int>(words.size()), MPI_INT, sender, MPI_ANY_TAG,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      right += words == wanted ? 1 : 0;
    }
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int wrong = 0;
  const bool steady = argc > 1;
  const double start = MPI_Wtime();
  for (int round = 0, more = 1; more != 0; ++round) {
    if (rank == 0) {
      wrong += kBurst * (size - 1) - Receive(size, round, !steady);
    } else {
      Send(rank, round);
    }
    more = (steady ? MPI_Wtime() - start < 3 : round < 2) ? 1 : 0;
    if (steady) MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (rank == 0) std::printf("%d wrong\n", wrong);
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
