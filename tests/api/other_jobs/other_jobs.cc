// The functions that start or reach other jobs are only in the shared library, which refuses them.
// usage: other_jobs_test LIBRARY
#include <dlfcn.h>
#include <mpi.h>

#include <cstdio>

#define RETURNS(expected, function, ...)                                                  \
  if (auto* found = reinterpret_cast<decltype(&function)>(dlsym(library, #function));     \
      found == nullptr || found(__VA_ARGS__) != (expected)) {                             \
    std::fprintf(stderr, "%s is missing, or does not return %s\n", #function, #expected); \
    return 1;                                                                             \
  }
#define REFUSED(...) RETURNS(MPI_ERR_UNSUPPORTED_OPERATION, __VA_ARGS__)

namespace {

int CallEach(void* library) {
  char port[MPI_MAX_PORT_NAME] = "port";
  char* commands[] = {port};
  const int one = 1;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  RETURNS(MPI_SUCCESS, MPI_Init, nullptr, nullptr)
  RETURNS(MPI_SUCCESS, MPI_Comm_set_errhandler, MPI_COMM_SELF, MPI_ERRORS_RETURN)
  REFUSED(MPI_Open_port, info, port)
  REFUSED(MPI_Close_port, port)
  REFUSED(MPI_Publish_name, "service", info, port)
  REFUSED(MPI_Lookup_name, "service", info, port)
  REFUSED(MPI_Unpublish_name, "service", info, port)
  REFUSED(MPI_Comm_accept, port, info, 0, MPI_COMM_SELF, &comm)
  REFUSED(MPI_Comm_connect, port, info, 0, MPI_COMM_SELF, &comm)
  REFUSED(MPI_Comm_join, -1, &comm)
  REFUSED(MPI_Comm_spawn, "true", MPI_ARGV_NULL, 1, info, 0, MPI_COMM_SELF, &comm,
          MPI_ERRCODES_IGNORE)
  REFUSED(MPI_Comm_spawn_multiple, 1, commands, MPI_ARGVS_NULL, &one, &info, 0, MPI_COMM_SELF,
          &comm, MPI_ERRCODES_IGNORE)
  RETURNS(MPI_SUCCESS, MPI_Finalize)
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library != nullptr) return CallEach(library);
  std::fprintf(stderr, "cannot load the library: %s\n", argc == 2 ? dlerror() : "none was named");
  return 1;
}
