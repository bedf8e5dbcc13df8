#include "core/bootstrap/singleton.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "platform/handles.h"
#include "platform/host.h"

namespace ingot {
namespace {

// The installer writes its prefix after the mark, as a static program has no other way to find it.
// It is volatile, or the compiler would take the rest for empty.
const volatile char kInstalledAt[1024] = "INGOT_INSTALLED_AT=";

// After an installation has been moved, it is the one on the PATH.
std::string FindIngot() {
  const std::string marked = const_cast<const char*>(+kInstalledAt);
  const std::string prefix = marked.substr(marked.find('=') + 1);
  const std::string path = prefix + "/bin/ingot";
  return !prefix.empty() && access(path.c_str(), X_OK) == 0 ? path : "ingot";
}

class Singleton final : public ProcessManager {
 public:
  explicit Singleton(Job job) : ProcessManager(std::move(job)) { job_.secret = RandomSecret(); }

  int UniverseSize() override { return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)); }

  // The request goes on the launcher's input. It answers there only if the job cannot start, and it
  // ends the job if this end closes.
  absl::StatusOr<int> Spawn(const SpawnRequest& request) override {
    std::erase_if(launchers_,
                  [](auto& each) { return waitpid(each.first, nullptr, WNOHANG) != 0; });
    auto sockets = platform::MakeSocketPair();
    if (!sockets.ok()) return sockets.status();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, sockets->second.get(), STDIN_FILENO);
    std::string words[] = {FindIngot(), "--spawn"};
    char* arguments[] = {words[0].data(), words[1].data(), nullptr};
    pid_t process = 0;
    const int error = posix_spawnp(&process, arguments[0], &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
      return absl::NotFoundError(absl::StrCat("cannot run ", words[0], ": ", std::strerror(error),
                                              "; put Ingot's bin on the PATH, or use mpiexec"));
    }
    sockets->second = {};
    platform::WriteAll(sockets->first.get(), JoinFields({request.Serialize()})).IgnoreError();
    launchers_[process] = std::move(sockets->first);
    return process;
  }

  std::optional<std::string> TakeSpawnFailure(int process) override {
    char why[4096];
    const auto found = launchers_.find(process);
    const ssize_t got =
        found != launchers_.end() ? recv(found->second.get(), why, sizeof why, MSG_DONTWAIT) : 0;
    if (got < 0 && platform::ShouldRetry()) return std::nullopt;
    return got > 0 ? std::string(why, got) : "its launcher has ended";
  }

  // Their output would otherwise be cut short.
  void Finalize() override {
    for (const auto& [process, socket] : launchers_) {
      while (waitpid(process, nullptr, 0) < 0 && errno == EINTR) continue;
    }
  }

 private:
  std::map<pid_t, platform::UniqueFd> launchers_;
};

}  // namespace

std::unique_ptr<ProcessManager> NewSingleton(Job job) {
  return std::make_unique<Singleton>(std::move(job));
}

}  // namespace ingot
