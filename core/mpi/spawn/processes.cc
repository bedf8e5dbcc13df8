// Starting other jobs, and connecting to them.
#include <filesystem>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/text.h"
#include "core/collective/values.h"
#include "core/mpi/common/arguments.h"
#include "core/mpi/spawn/lifetime.h"
#include "core/mpi/spawn/names.h"
#include "core/mpi/spawn/port.h"

namespace ingot::mpi {
namespace {

constexpr int kConnectSeconds = 120;

// The hints of a spawn that mpiexec has options for.
constexpr std::pair<const char*, const char*> kSpawnHints[] = {
    {"host", "-host"}, {"hostfile", "-hostfile"},
    {"wdir", "-wdir"}, {"path", "-path"},
    {"soft", "-soft"}, {"mpi_initial_errhandler", "-initial-errhandler"}};

std::map<std::string, std::shared_ptr<Port>>& OpenPorts() {
  static auto* ports = new std::map<std::string, std::shared_ptr<Port>>;
  return *ports;
}

// A leader stops waiting once its own group has failed, or for a reason of the caller's.
Patience PatienceOf(Communicator& comm, std::function<std::optional<Error>()> other = nullptr) {
  return {comm.worker, [&comm, other = std::move(other)]() -> std::optional<Error> {
            const Failure loss = comm.worker.LossForCollectives(comm.context);
            if (loss != Failure::kNone) return Recall(loss);
            return other ? other() : std::nullopt;
          }};
}

std::function<std::optional<Error>()> TimeoutIn(MPI_Info info, int seconds = 0) {
  const std::string* hint = FindHint(HintsOf(info), "timeout");
  Require(hint == nullptr || absl::SimpleAtoi(*hint, &seconds), MPI_ERR_INFO_VALUE,
          "the hint timeout must be a whole number of seconds, or 0 for no limit");
  if (seconds <= 0) return nullptr;
  return
      [seconds, deadline = Clock::now() + std::chrono::seconds(seconds)]() -> std::optional<Error> {
        if (Clock::now() < deadline) return std::nullopt;
        return Error{MPI_ERR_PORT, absl::StrCat("the other side has not come in ", seconds, " s")};
      };
}

void ConnectBy(MPI_Comm comm, int root, MPI_Comm* newcomm,
               absl::FunctionRef<collective::Swap(Communicator&)> meet) {
  Communicator& local = IntraOf(comm);
  Need(newcomm, "newcomm") = MPI_COMM_NULL;
  CheckRank(local, root, "root", MPI_ERR_ROOT);
  *newcomm = NewChildComm(collective::Connect(local, root, [&] { return meet(local); }), local);
}

SpawnRequest::Program ProgramOf(const char* command, char* const* argv, int maxprocs,
                                MPI_Info info) {
  Require(maxprocs > 0, MPI_ERR_ARG, "maxprocs is ", maxprocs, ", and must be positive");
  SpawnRequest::Program program{{&Need(command, "command")}, {"-n", absl::StrCat(maxprocs)}};
  for (; argv != MPI_ARGV_NULL && *argv != nullptr; ++argv) program.command.emplace_back(*argv);
  for (const auto& [key, option] : kSpawnHints) {
    if (const std::string* value = FindHint(HintsOf(info), key))
      program.options.insert(program.options.end(), {option, *value});
  }
  if (const std::string* lines = FindHint(HintsOf(info), "env")) {
    for (const absl::string_view line : absl::StrSplit(*lines, '\n', absl::SkipEmpty()))
      program.options.push_back(absl::StrCat("-env=", line));
  }
  return program;
}

collective::Swap StartAndAccept(SpawnRequest request, Communicator& parents) {
  ProcessManager& manager = Runtime::Current()->process_manager();
  Port port(parents.worker.job());
  std::error_code ignored;
  request.directory = std::filesystem::current_path(ignored);
  request.port = port.name();
  const absl::StatusOr<int> number = manager.Spawn(request);
  Require(number.ok(), MPI_ERR_SPAWN, number.status().message());
  return port.Accept(PatienceOf(parents, [&manager, number = *number]() -> std::optional<Error> {
    const std::optional<std::string> why = manager.TakeSpawnFailure(number);
    return why ? std::optional(Error{MPI_ERR_SPAWN, *why}) : std::nullopt;
  }));
}

}  // namespace

void ConnectToParents(Communicator& world) {
  ProcessManager& manager = Runtime::Current()->process_manager();
  if (!manager.spawned()) return;
  try {
    const Ref<Communicator> parents = collective::Connect(
        world, 0, [&] { return Port::Call(manager.ParentPort().value_or(""), PatienceOf(world)); });
    parents->annotations.name = "MPI_COMM_PARENT";
    parent_communicator = FindComm(NewChildComm(parents, world));
  } catch (const Error& error) {
    const std::string message = "MPI_Init: cannot connect to its parents: " + error.message;
    if (!world.worker.job().tolerates_faults) world.worker.Abort(1, message);
    if (world.rank == 0) Say(message);
    _exit(1);
  }
}

void ClosePortsAndNames() {
  OpenPorts().clear();
  UnpublishAllNames();
}

void Open_port(MPI_Info info, char* port_name) {
  HintsOf(info);
  const auto port = std::make_shared<Port>(TheWorker().job());
  CopyString(port->name(), port_name, MPI_MAX_PORT_NAME, "port_name");
  OpenPorts()[port->name()] = port;
}

void Close_port(const char* port_name) {
  Require(OpenPorts().erase(&Need(port_name, "port_name")) != 0, MPI_ERR_PORT,
          "port_name is not a port that this process has open");
}

void Comm_accept(const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm) {
  ConnectBy(comm, root, newcomm, [&](Communicator& local) {
    const auto found = OpenPorts().find(&Need(port_name, "port_name"));
    Require(found != OpenPorts().end(), MPI_ERR_PORT,
            "port_name is not a port that the root has open");
    // Another thread may close it meanwhile.
    return std::shared_ptr(found->second)->Accept(PatienceOf(local, TimeoutIn(info)));
  });
}

void Comm_connect(const char* port_name, MPI_Info info, int root, MPI_Comm comm,
                  MPI_Comm* newcomm) {
  ConnectBy(comm, root, newcomm, [&](Communicator& local) {
    return Port::Call(&Need(port_name, "port_name"),
                      PatienceOf(local, TimeoutIn(info, kConnectSeconds)));
  });
}

void Comm_join(int fd, MPI_Comm* intercomm) {
  int type = 0;
  socklen_t size = sizeof type;
  Require(getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM,
          MPI_ERR_ARG, "fd is not a stream socket");
  // Other threads may be using the collectives of MPI_COMM_SELF.
  const Communicator& self = CommOf(MPI_COMM_SELF);
  const Ref<Communicator> alone =
      Make<Communicator>(self.worker, self.worker.NewContext(), self.group);
  Result(intercomm, "intercomm")
      .Set(NewChildComm(
          collective::Connect(*alone, 0, [&] { return SwapOverSocket(fd, PatienceOf(*alone)); }),
          self));
}

void Comm_spawn_multiple(int count, char* const* commands, char** const* argvs, const int* maxprocs,
                         const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* intercomm,
                         int* errcodes) {
  Communicator& parents = IntraOf(comm);
  Need(intercomm, "intercomm") = MPI_COMM_NULL;
  CheckRank(parents, root, "root", MPI_ERR_ROOT);
  SpawnRequest request;
  int64_t asked = 0;
  collective::OnRoot(parents, root, [&] {
    Require(count > 0, MPI_ERR_ARG, "count is ", count, ", and must be positive");
    for (int i = 0; i < count; ++i) {
      request.programs.push_back(ProgramOf(NeedArray(commands, count, "array_of_commands")[i],
                                           argvs != MPI_ARGVS_NULL ? argvs[i] : MPI_ARGV_NULL,
                                           NeedArray(maxprocs, count, "array_of_maxprocs")[i],
                                           NeedArray(infos, count, "array_of_info")[i]));
      asked += maxprocs[i];
    }
  });
  asked = collective::Share(parents, asked, root);
  if (errcodes != MPI_ERRCODES_IGNORE) std::fill_n(errcodes, asked, MPI_ERR_SPAWN);
  ConnectBy(comm, root, intercomm,
            [&](Communicator& local) { return StartAndAccept(request, local); });
  if (errcodes != MPI_ERRCODES_IGNORE)
    std::fill_n(errcodes, CommOf(*intercomm).remote->size(), MPI_SUCCESS);
}

void Comm_spawn(const char* command, char** argv, int maxprocs, MPI_Info info, int root,
                MPI_Comm comm, MPI_Comm* intercomm, int* errcodes) {
  char* commands = const_cast<char*>(command);
  Comm_spawn_multiple(1, &commands, &argv, &maxprocs, &info, root, comm, intercomm, errcodes);
}

}  // namespace ingot::mpi
