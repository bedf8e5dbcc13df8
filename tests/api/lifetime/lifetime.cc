// Tests the functions that begin and end MPI, which a process can call only once.
// usage: lifetime init | init_thread | abort | finalize_twice
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void Check(bool condition, int line = __builtin_LINE()) {
  if (condition) return;
  std::fprintf(stderr, "%s:%d: the check failed\n", __FILE__, line);
  std::exit(1);
}

void CheckState(int initialized, int finalized) {
  int flag = -1;
  Check(MPI_Initialized(&flag) == MPI_SUCCESS && flag == initialized);
  Check(MPI_Finalized(&flag) == MPI_SUCCESS && flag == finalized);
}

}  // namespace

int main(int argc, char** argv) {
  Check(argc == 2);
  const auto mode_is = [mode = argv[1]](const char* name) { return std::strcmp(mode, name) == 0; };
  int level = -1;
  int index = -1;
  int count = 0;
  int setting = 0;
  MPI_T_cvar_handle handle;
  Check(MPI_T_init_thread(MPI_THREAD_SINGLE, &level) == MPI_SUCCESS);
  Check(MPI_T_cvar_get_index("INGOT_SHM_DIRECT_COPY", &index) == MPI_SUCCESS);
  Check(MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS);
  Check(MPI_T_cvar_write(handle, &setting) == MPI_SUCCESS);

  CheckState(0, 0);
  if (mode_is("init_thread")) {
    Check(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level) == MPI_SUCCESS);
    Check(level == MPI_THREAD_FUNNELED);
  } else {
    Check(MPI_Init(nullptr, nullptr) == MPI_SUCCESS);
  }
  CheckState(1, 0);
  setting = -1;
  Check(MPI_T_cvar_read(handle, &setting) == MPI_SUCCESS && setting == 0);
  Check(MPI_T_finalize() == MPI_SUCCESS);

  if (mode_is("abort")) MPI_Abort(MPI_COMM_WORLD, 42);
  Check(MPI_Finalize() == MPI_SUCCESS);
  CheckState(1, 1);
  if (mode_is("finalize_twice")) MPI_Finalize();
}
