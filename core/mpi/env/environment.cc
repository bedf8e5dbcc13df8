// Initialisation, finalisation, and inquiries about the library and the machine.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>

#include "core/base/text.h"
#include "core/diagnostics/probe_report.h"
#include "core/mpi/common/arguments.h"
#include "core/mpi/common/attributes.h"
#include "core/mpi/common/errors.h"
#include "core/mpi/common/hints.h"
#include "core/mpi/env/runtime.h"
#include "core/mpi/spawn/lifetime.h"
#include "platform/host.h"

namespace ingot::mpi {
namespace {

// The state of the world model.
struct World {
  pthread_t main_thread = pthread_self();
  int thread_level = MPI_THREAD_SINGLE;
};

World* world = nullptr;
// Any thread may ask about these at any time.
std::atomic<bool> initialized = false;
std::atomic<bool> finalized = false;

World& TheWorld() {
  CommOf(MPI_COMM_WORLD);
  return *world;
}

Communicator* NewPredefined(Worker& worker, ContextId context, int first, int size,
                            const char* name) {
  Ref<Communicator> comm =
      Make<Communicator>(worker, context, Make<const Group>(first, size, worker.job().rank));
  comm->annotations.name = name;
  comm->annotations.errhandler = InitialHandler(worker.job().settings);
  return comm.Leak();
}

}  // namespace

void Init_thread(int* argc, char*** argv, int required, int* provided) {
  (void)argc, (void)argv;
  Require(!initialized, MPI_ERR_OTHER, "MPI was initialised already");
  Need(provided, "provided");
  Require(required == MPI_THREAD_SINGLE || required == MPI_THREAD_FUNNELED ||
              required == MPI_THREAD_SERIALIZED || required == MPI_THREAD_MULTIPLE,
          MPI_ERR_ARG, "required is ", required, ", which is not an MPI_THREAD_ level");
  world = new World;
  Worker& worker = Runtime::BeginWorld().worker();
  predefined_communicators[0] =
      NewPredefined(worker, context::kWorld, 0, worker.job().size, "MPI_COMM_WORLD");
  predefined_communicators[1] =
      NewPredefined(worker, worker.NewContext(), worker.job().rank, 1, "MPI_COMM_SELF");
  ConnectToParents(*predefined_communicators[0]);
  *provided = world->thread_level = GrantThreadLevel(required);
  initialized = true;
}

void Init(int* argc, char*** argv) {
  int provided = 0;
  Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

void Finalize() {
  // Libraries clean up in the callbacks of MPI_COMM_SELF, where all of MPI must still work.
  for (MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD})
    DeleteAttributes(comm, CommOf(comm).annotations);
  ClosePortsAndNames();
  Runtime::EndWorld();
  AfterEnding();
  delete std::exchange(world, nullptr);
  for (Communicator*& comm : predefined_communicators) std::exchange(comm, nullptr)->Release();
  if (parent_communicator != nullptr) std::exchange(parent_communicator, nullptr)->Release();
  finalized = true;
}

void Initialized(int* flag) { Need(flag, "flag") = initialized; }

void Finalized(int* flag) { Need(flag, "flag") = finalized; }

void Query_thread(int* provided) { Need(provided, "provided") = TheWorld().thread_level; }

void Is_thread_main(int* flag) {
  Need(flag, "flag") = pthread_equal(TheWorld().main_thread, pthread_self()) != 0;
}

void Abort(MPI_Comm comm, int errorcode) {
  const std::string message = absl::StrCat("called MPI_Abort with code ", errorcode);
  // An exit status has eight bits, and a failure must not look like success.
  const int exit_code = errorcode != 0 && errorcode % 256 == 0 ? 1 : errorcode & 255;
  Runtime* runtime = Runtime::Current();
  // The rest of a job that tolerates faults can do without this rank.
  if (runtime != nullptr && (comm != MPI_COMM_SELF || !runtime->worker().job().tolerates_faults))
    runtime->worker().Abort(exit_code, message);
  Say(message);
  std::exit(exit_code);
}

void Get_version(int* version, int* subversion) {
  Need(version, "version") = MPI_VERSION;
  Need(subversion, "subversion") = MPI_SUBVERSION;
}

void Abi_get_version(int* abi_major, int* abi_minor) {
  Need(abi_major, "abi_major") = MPI_ABI_VERSION;
  Need(abi_minor, "abi_minor") = MPI_ABI_SUBVERSION;
}

void Get_library_version(char* version, int* resultlen) {
  Need(resultlen, "resultlen") =
      CopyString(DescribeBuild(), version, MPI_MAX_LIBRARY_VERSION_STRING, "version");
}

void Get_processor_name(char* name, int* resultlen) {
  Need(resultlen, "resultlen") =
      CopyString(platform::HostName(), name, MPI_MAX_PROCESSOR_NAME, "name");
}

void Alloc_mem(MPI_Aint size, MPI_Info info, void* baseptr) {
  Require(size >= 0, MPI_ERR_SIZE, "size is ", size, ", and must not be negative");
  const int64_t alignment = std::max<int64_t>(AlignmentIn(info), 64);
  Require(posix_memalign(&Need(static_cast<void**>(baseptr), "baseptr"), alignment, size) == 0,
          MPI_ERR_NO_MEM, "cannot allocate ", size, " bytes aligned to ", alignment);
}

void Free_mem(void* base) { std::free(base); }

double Wtime() { return std::chrono::duration<double>(Clock::now().time_since_epoch()).count(); }

double Wtick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return static_cast<double>(resolution.tv_sec) + 1e-9 * static_cast<double>(resolution.tv_nsec);
}

INGOT_PUBLIC int MPIX_Query_cuda_support() { return Accelerator::Usable() ? 1 : 0; }

// The standard leaves its meaning to profiling libraries.
int Pcontrol(int level) {
  const LibraryLock::Held held;
  if (Observer::current == nullptr) return MPI_SUCCESS;
  if (level == 0 || level == 1) Observer::current->Pause(level == 0);
  if (level == 2) Observer::current->Write(false);
  return MPI_SUCCESS;
}

}  // namespace ingot::mpi
