#include "platform/handles.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "platform/limits.h"

namespace ingot::platform {
namespace {

FdPair Own(const int (&fds)[2]) {
  SetCloseOnExec(fds[0]);
  SetCloseOnExec(fds[1]);
  return {UniqueFd(fds[0]), UniqueFd(fds[1])};
}

}  // namespace

absl::Status ErrnoStatus(absl::string_view what) {
  const int error = errno;
  std::string message = absl::StrCat(what, ": ", std::strerror(error));
  if (error == EMFILE) message += "; raise ulimit -n";
  if (error == EFBIG) message += DescribeLimits({Limit::kFileSize});
  if (error == ENOMEM) message += DescribeLimits({Limit::kAddressSpace, Limit::kData});
  absl::Status status = absl::UnavailableError(message);
  errno = error;
  return status;
}

bool ShouldRetry() { return errno == EAGAIN || errno == EINTR; }

UniqueFd::~UniqueFd() {
  const int error = errno;  // Callers report errno after their descriptors have gone.
  if (fd_ >= 0) close(fd_);
  errno = error;
}

absl::StatusOr<Mapping> Mapping::Map(size_t bytes, int flags, int fd) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (data == MAP_FAILED) return ErrnoStatus(absl::StrCat("cannot map ", bytes, " bytes"));
  Mapping mapping;
  mapping.data_ = static_cast<std::byte*>(data);
  mapping.size_ = bytes;
  return mapping;
}

absl::StatusOr<Mapping> Mapping::Private(size_t bytes) {
  return Map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

absl::StatusOr<Mapping> Mapping::Shared(int fd) {
  struct stat facts {};
  if (fstat(fd, &facts) != 0) return ErrnoStatus("cannot examine shared memory");
  return Map(facts.st_size, MAP_SHARED, fd);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

absl::StatusOr<FdPair> MakePipe() {
  int fds[2];
  if (pipe(fds) != 0) return ErrnoStatus("cannot create a pipe");
  return Own(fds);
}

absl::StatusOr<FdPair> MakeSocketPair() {
  int fds[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) != 0) return ErrnoStatus("cannot create a socket");
  return Own(fds);
}

UniqueFd NewSocket(int family) {
  UniqueFd fd(socket(family, SOCK_STREAM, 0));
  if (fd) {
    SetCloseOnExec(fd.get());
    SetNonBlocking(fd.get());
  }
  return fd;
}

absl::Status CommitMemory(int fd, size_t offset, size_t bytes) {
  do {
    errno =
        bytes == 0 ? 0 : posix_fallocate(fd, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  } while (errno == EINTR);
  // Other errors mean that the file system cannot promise.
  if (errno != ENOSPC && errno != ENOMEM && errno != EFBIG) return absl::OkStatus();
  return ErrnoStatus(absl::StrCat("cannot get ", bytes, " bytes of shared memory"));
}

void SetNonBlocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

void SetCloseOnExec(int fd) { fcntl(fd, F_SETFD, FD_CLOEXEC); }

absl::Status WriteAll(int fd, absl::string_view data) {
  while (!data.empty()) {
    ssize_t written = send(fd, data.data(), data.size(), MSG_NOSIGNAL);
    if (written < 0 && errno == ENOTSOCK) written = write(fd, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(written);
    } else if (ShouldRetry()) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else {
      return ErrnoStatus("cannot write");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadAll(int fd) {
  for (std::string text;;) {
    char block[16384];
    const ssize_t got = read(fd, block, sizeof block);
    if (got == 0) return text;
    if (got < 0 && errno != EINTR) return ErrnoStatus("cannot read");
    if (got > 0) text.append(block, got);
  }
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) {
    if (auto text = ReadAll(file.get()); text.ok()) return text;
  }
  return ErrnoStatus(absl::StrCat("cannot read ", path));
}

void RaiseDescriptorLimit(size_t wanted) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace ingot::platform
