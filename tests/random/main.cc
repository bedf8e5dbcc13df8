// Runs random, legal MPI programs, and checks every byte that they move. Silence means success.
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>

#include "tests/random/program.h"

namespace random_programs {
namespace {

constexpr char kUsage[] = R"(usage: random_programs [OPTION...]
  --seed N      the first program's seed; each next program takes the next one (1)
  --programs N  how many programs to run (10)
  --steps N     the steps in each (100)
  --threads     use MPI_THREAD_MULTIPLE
  --light       move less data, for an emulated machine
  --stall N     make one delay in N last for seconds, to tempt the deadlock detector
  --trace       print each step as it begins, to find a hang
Files go in $TEST_TMPDIR, $TMPDIR or /tmp, which all ranks must share.
)";

bool Parse(char** arguments, Job& job, int& seed, int& programs) {
  for (; *arguments != nullptr; ++arguments) {
    const std::string_view name = *arguments;
    bool* flag = name == "--threads" ? &job.threads
                 : name == "--light" ? &job.light
                 : name == "--trace" ? &job.trace
                                     : nullptr;
    int* number = name == "--seed"       ? &seed
                  : name == "--programs" ? &programs
                  : name == "--steps"    ? &job.steps
                  : name == "--stall"    ? &job.stall
                                         : nullptr;
    if (flag != nullptr) {
      *flag = true;
      continue;
    }
    if (number == nullptr || arguments[1] == nullptr) return false;
    const std::string_view text = *++arguments;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *number);
    if (error != std::errc() || *end != '\0' || *number < 0) return false;
  }
  return true;
}

std::string FilePrefix() {
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const char* folder = std::getenv("TEST_TMPDIR");
  if (folder == nullptr) folder = std::getenv("TMPDIR");
  return std::string(folder != nullptr ? folder : "/tmp") + "/random-" + std::to_string(process) +
         "-";
}

int Main(char** arguments) {
  Job job;
  int seed = 1, programs = 10;
  if (!Parse(arguments, job, seed, programs)) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  const int wanted = job.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  int provided, size;
  MPI_Init_thread(nullptr, nullptr, wanted, &provided);
  Require(provided >= wanted, "MPI_THREAD_MULTIPLE");
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "thread_level", job.threads ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_SINGLE");
  MPI_Session session;
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &job.session_world);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  job.file_prefix = FilePrefix();
  CreateOperations(job.stall);
  Team world{.comm = MPI_COMM_WORLD, .members = std::vector<int>(size), .rank = job.rank};
  std::iota(world.members.begin(), world.members.end(), 0);

  for (int i = 0; i < programs; ++i) {
    position.seed = static_cast<uint64_t>(seed) + i;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    Program(job, world).Run(position.seed, job.steps);
    void* buffer;
    MPI_Buffer_detach(&buffer, &size);
  }

  FreeOperations();
  MPI_Group_free(&job.session_world);
  MPI_Session_finalize(&session);
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace random_programs

int main(int, char** argv) { return random_programs::Main(argv + 1); }
