// A POSIX socket needs a file. They lie in a folder that only their user can enter, which is what
// keeps other users out.
#include "platform/local_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "platform/host.h"

namespace ingot::platform {
namespace {

namespace fs = std::filesystem;

// Not under TMPDIR, which may differ between ranks, or be shared between nodes.
std::string Folder() { return absl::StrCat("/tmp/ingot-", geteuid()); }

bool HasOwnFolder() {
  struct stat facts {};
  mkdir(Folder().c_str(), 0700);
  return lstat(Folder().c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) &&
         facts.st_uid == geteuid() && (facts.st_mode & 077) == 0;
}

UniqueFd SocketOn(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  UniqueFd fd = NewSocket(AF_UNIX);
  if (!fd || (attach(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 &&
              errno != EINPROGRESS))
    return {};
  return fd;
}

// A process that was killed leaves its file. A fresh one may be about to listen.
void RemoveAbandonedSockets() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(Folder(), ignored)) {
    const bool old =
        fs::file_time_type::clock::now() - entry.last_write_time(ignored) > std::chrono::minutes(1);
    if (old && !SocketOn(entry.path(), connect) && errno == ECONNREFUSED)
      fs::remove(entry.path(), ignored);
  }
}

// Removes this process's files when it exits, but not when a child of its does.
struct OwnFiles {
  ~OwnFiles() {
    for (const std::string& path : paths) {
      if (getpid() == owner) unlink(path.c_str());
    }
  }

  pid_t owner = getpid();
  std::vector<std::string> paths;
};

OwnFiles& TheFiles() {
  static OwnFiles files;
  return files;
}

}  // namespace

absl::StatusOr<UniqueFd> ListenLocal(absl::string_view name) {
  if (!HasOwnFolder())
    return absl::PermissionDeniedError(Folder() + " is not a private folder of this user's");
  RemoveAbandonedSockets();
  UniqueFd fd = SocketOn(TheFiles().paths.emplace_back(absl::StrCat(Folder(), "/", name)), bind);
  if (!fd || listen(fd.get(), SOMAXCONN) != 0)
    return ErrnoStatus("cannot open a Unix socket in " + Folder());
  return fd;
}

void ForgetLocal(absl::string_view name) {
  const std::string path = absl::StrCat(Folder(), "/", name);
  if (std::erase(TheFiles().paths, path) != 0) unlink(path.c_str());
}

absl::StatusOr<UniqueFd> ConnectLocal(absl::string_view name) {
  UniqueFd fd = SocketOn(absl::StrCat(Folder(), "/", name), connect);
  if (!fd && !ShouldRetry()) return ErrnoStatus("cannot connect to its Unix socket");
  return fd;
}

std::optional<pid_t> PeerOfSameUser(int) { return 0; }

// Two processes reach each other's sockets if they see the same /tmp.
std::string HostIdentity() {
  struct stat facts {};
  stat("/tmp", &facts);
  return absl::StrCat(HostName(), " ", facts.st_dev, " ", facts.st_ino);
}

// POSIX cannot ask for that. A rank that waits in MPI still notices that its launcher has gone.
void DieWithParent() {}
void DieWithPipe(int) {}
const int kHoldBack = 0;
size_t CountThreads() { return 0; }
std::chrono::milliseconds Unanswered(int) { return {}; }

}  // namespace ingot::platform
