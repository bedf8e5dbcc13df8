#include "core/mpi/spawn/names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>

#include "absl/strings/strip.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

constexpr size_t kLongestService = 1024;

// Those of this process, with their ports.
std::map<std::string, std::string>& PublishedNames() {
  static auto* names = new std::map<std::string, std::string>;
  return *names;
}

std::string ServiceOf(const char* service_name) {
  TheWorker();
  std::string service = &Need(service_name, "service_name");
  Require(service.size() <= kLongestService, MPI_ERR_ARG, "service_name has more than ",
          kLongestService, " characters");
  return service;
}

std::filesystem::path FileOfName(const std::string& service) {
  absl::string_view folder = TheWorker().job().settings.names_dir;
  const absl::string_view home =
      absl::ConsumePrefix(&folder, "~/") ? absl::NullSafeStringView(std::getenv("HOME")) : "";
  return std::filesystem::path(std::string(home)) / std::string(folder) /
         absl::StrCat(absl::Hex(Fingerprint(service)));
}

// Only its owner may read it, as a port's name is all that it takes to connect. Without the file,
// the name still serves the jobs of one launcher.
absl::Status WriteName(const std::string& service, const std::string& port) {
  const std::filesystem::path path = FileOfName(service);
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const platform::UniqueFd file(mkstemp(draft.data()));
  const std::string text =
      JoinFields({service, port, std::string(AsBytes(TheWorker().job().host_id)),
                  std::string(AsBytes(getpid()))});
  if (file && platform::WriteAll(file.get(), text).ok() && rename(draft.c_str(), path.c_str()) == 0)
    return absl::OkStatus();
  absl::Status status = platform::ErrnoStatus("cannot write " + path.string());
  if (file) unlink(draft.c_str());
  return status;
}

// A name whose process is known to have ended does not count.
std::optional<std::string> ReadName(const std::string& service) {
  const auto fields = SplitFields(platform::ReadFile(FileOfName(service)).value_or(""));
  if (!fields || fields->size() != 4 || (*fields)[0] != service ||
      (*fields)[3].size() != sizeof(pid_t))
    return std::nullopt;
  const bool ended = (*fields)[2] == AsBytes(TheWorker().job().host_id) &&
                     kill(Load<pid_t>((*fields)[3].data()), 0) != 0 && errno == ESRCH;
  return ended ? std::nullopt : std::optional((*fields)[1]);
}

bool Unpublish(const std::string& service, const std::string& port) {
  const bool in_file = ReadName(service) == port && unlink(FileOfName(service).c_str()) == 0;
  const bool at_launcher = Runtime::Current()->process_manager().UnpublishName(service);
  return PublishedNames().erase(service) != 0 || in_file || at_launcher;
}

}  // namespace

void UnpublishAllNames() {
  for (const auto& [service, port] : std::map(PublishedNames())) Unpublish(service, port);
}

void Publish_name(const char* service_name, MPI_Info info, const char* port_name) {
  const std::string service = ServiceOf(service_name);
  const std::string port = &Need(port_name, "port_name");
  HintsOf(info);
  Require(port.size() < MPI_MAX_PORT_NAME, MPI_ERR_PORT, "port_name is longer than any port's");
  ProcessManager& manager = Runtime::Current()->process_manager();
  Require(!PublishedNames().contains(service) && manager.PublishName(service, port),
          MPI_ERR_SERVICE, "'", service, "' is published already");
  PublishedNames()[service] = port;
  if (const absl::Status status = WriteName(service, port); !status.ok()) {
    manager.Warn("names", absl::StrCat("separate jobs will not find the name '", service,
                                       "': ", status.message(), ". Fix: set INGOT_NAMES_DIR"));
  }
}

void Unpublish_name(const char* service_name, MPI_Info info, const char* port_name) {
  const std::string service = ServiceOf(service_name);
  HintsOf(info);
  Require(Unpublish(service, &Need(port_name, "port_name")), MPI_ERR_SERVICE, "'", service,
          "' is not published");
}

void Lookup_name(const char* service_name, MPI_Info info, char* port_name) {
  const std::string service = ServiceOf(service_name);
  HintsOf(info);
  const auto own = PublishedNames().find(service);
  std::optional<std::string> port = own != PublishedNames().end()
                                        ? own->second
                                        : Runtime::Current()->process_manager().LookUpName(service);
  if (!port) port = ReadName(service);
  Require(port.has_value(), MPI_ERR_NAME, "'", service, "' is not published");
  CopyString(*port, port_name, MPI_MAX_PORT_NAME, "port_name");
}

}  // namespace ingot::mpi
