// Each kind of callback throws, and the program prints what it catches. It runs on two ranks.
#include <mpi.h>

#include <cstdio>

namespace {

struct Thrown {
  const char* kind;
};

template <class Call>
void Catch(Call call) {
  try {
    call();
  } catch (const Thrown& thrown) {
    std::puts(thrown.kind);
  }
}

void Handle(MPI_Comm*, int*, ...) { throw Thrown{"handler"}; }

void CallLocalCallbacks() {
  int key = 0;
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Comm_create_keyval(
      [](MPI_Comm, int, void*, void*, void*, int*) -> int { throw Thrown{"copy"}; },
      [](MPI_Comm, int, void*, void*) -> int { throw Thrown{"delete"}; }, &key, nullptr);
  MPI_Comm_set_attr(comm, key, nullptr);
  MPI_Comm copy;
  Catch([&] { MPI_Comm_dup(comm, &copy); });
  Catch([&] { MPI_Comm_delete_attr(comm, key); });

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(Handle, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  Catch([&] { MPI_Send(nullptr, 0, MPI_INT, 1, 0, comm); });

  MPI_Request request;
  MPI_Grequest_start([](void*, MPI_Status*) -> int { throw Thrown{"query"}; }, nullptr, nullptr,
                     nullptr, &request);
  MPI_Grequest_complete(request);
  Catch([&] { MPI_Wait(&request, MPI_STATUS_IGNORE); });
}

// The operand comes after the root has begun, so the operation runs deep in the engine.
void Reduce(int rank, MPI_Op op) {
  int sum = 0;
  MPI_Request requests[2];
  if (rank == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Ireduce(&rank, &sum, 1, MPI_INT, op, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(nullptr, 0, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

}  // namespace

int main() {
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) CallLocalCallbacks();

  MPI_Op op;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) { throw Thrown{"reduction"}; }, 1, &op);
  Catch([&] { Reduce(rank, op); });

  // There are more of these than the library remembers errors.
  constexpr int kRounds = 5000;
  int caught = 0;
  for (int i = 0, sum = 0; i < kRounds; ++i) {
    try {
      MPI_Reduce(&rank, &sum, 1, MPI_INT, op, 0, MPI_COMM_WORLD);
    } catch (const Thrown&) {
      ++caught;
    }
  }
  if (caught == kRounds) std::puts("every one");
  return MPI_Finalize();
}
