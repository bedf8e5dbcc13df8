// Saves a process's open files and its own pipes, and opens them again.
#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/checkpoint/process/descriptors.h"
#include "core/checkpoint/process/writer.h"

namespace ingot::image {
namespace {

using OpenFile = std::pair<int, struct stat>;

bool IsSameFile(const OpenFile& a, const OpenFile& b) {
  return a.second.st_dev == b.second.st_dev && a.second.st_ino == b.second.st_ino;
}

int AccessOf(int fd) { return fcntl(fd, F_GETFL) & O_ACCMODE; }

// Whether they share their offset. They share their flags too, and trying one of those is harmless.
bool AreDuplicates(int a, int b) {
  const int flags = fcntl(a, F_GETFL);
  const int before = fcntl(b, F_GETFL);
  fcntl(a, F_SETFL, flags ^ O_NONBLOCK);
  const bool followed = fcntl(b, F_GETFL) != before;
  fcntl(a, F_SETFL, flags);
  return followed;
}

void WritePipe(Writer& writer, DescriptorState state, const OpenFile& pipe,
               std::span<const OpenFile> all) {
  int ends[2] = {-1, -1};
  for (const OpenFile& other : all) {
    if (!IsSameFile(other, pipe)) continue;
    state.first = std::min(state.first, other.first);
    ends[AccessOf(other.first) == O_RDONLY ? 0 : 1] = other.first;
  }
  if (ends[0] < 0 || ends[1] < 0)
    return writer.Fail("its descriptor %d is a pipe to another process", state.fd);
  int held = 0;
  if (state.fd == state.first) ioctl(ends[0], FIONREAD, &held);
  if (held != 0 && (read(ends[0], writer.text.data(), held) != held ||
                    write(ends[1], writer.text.data(), held) != held))
    writer.Fail("cannot copy what the pipe at its descriptor %d holds", state.fd);
  state.kind = DescriptorState::kPipe;
  writer.Add(state, {writer.text.data(), static_cast<size_t>(held)});
}

void WriteDescriptor(Writer& writer, const OpenFile& open_file, std::span<const OpenFile> all) {
  const auto& [fd, file] = open_file;
  char link[32];
  char target[PATH_MAX] = {};
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  std::string_view path(target, std::max<ssize_t>(readlink(link, target, sizeof target - 1), 0));
  DescriptorState state{.fd = fd,
                        .flags = fcntl(fd, F_GETFL) | (fcntl(fd, F_GETFD) != 0 ? O_CLOEXEC : 0),
                        .first = fd,
                        .offset = lseek(fd, 0, SEEK_CUR),
                        .size = S_ISREG(file.st_mode) ? file.st_size : -1};
  const bool on_disk = (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) && path.starts_with('/');
  // The next launcher gives others in place of these.
  if (fd == writer.launcher || ((!on_disk || file.st_nlink == 0) && origin.Inherited(file) &&
                                path != "/dev/null" && !path.starts_with("anon_inode:")))
    return;
  if (S_ISFIFO(file.st_mode) && !path.starts_with('/'))
    return WritePipe(writer, state, open_file, all);
  // librdmacm never closes its devices, and is not used after a restart.
  if (path.starts_with("/dev/infiniband/") || path == "anon_inode:[infinibandevent]" ||
      path.starts_with("/dev/rdma_cm")) {
    path = "/dev/null";
    state.size = -1;
  } else if (S_ISSOCK(file.st_mode)) {
    return writer.Fail("its descriptor %d is a socket of the program's own", fd);
  } else if (on_disk ? file.st_nlink == 0 || path.starts_with("/proc/")
                     : path != "/dev/null" && path != "/dev/zero" && !path.ends_with("random")) {
    return writer.Fail("its descriptor %d is %s, which could not be opened again", fd, target);
  }
  for (const OpenFile& other : all) {
    if (on_disk && other.first < state.first && IsSameFile(other, open_file) &&
        AreDuplicates(other.first, fd)) {
      state.kind = DescriptorState::kDuplicate;
      state.first = other.first;
    }
  }
  // The image must not outlast what the program has written before it.
  if (state.size >= 0 && AccessOf(fd) != O_RDONLY && fdatasync(fd) != 0 && errno != EINVAL)
    writer.Fail("cannot write %s: %m", target);
  writer.Add(state, path);
}

bool IsAppended(const DescriptorState& state) {
  return state.kind == DescriptorState::kFile && state.size >= 0 && (state.flags & O_APPEND) != 0 &&
         (state.flags & O_ACCMODE) != O_RDONLY;
}

}  // namespace

void Writer::WriteDescriptors() {
  size_t count = 0;
  ForEachNumberIn("/proc/self/fd", [&](int fd) {
    if (count == descriptors.size()) return Fail("it has more than %zu descriptors", count);
    descriptors[count].first = fd;
    if (fd != file && fstat(fd, &descriptors[count].second) == 0) ++count;
  });
  const std::span all(descriptors.data(), count);
  for (const OpenFile& each : all) WriteDescriptor(*this, each, all);
}

void Descriptors::Add(const DescriptorState& state, std::string tail) {
  entries_.push_back({state, std::move(tail)});
  free_from_ = std::max(free_from_, state.fd + 1);
}

platform::UniqueFd Descriptors::OutOfTheWay(int fd) const {
  return platform::UniqueFd(fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, free_from_));
}

absl::Status Descriptors::Reopen(Entry& entry) const {
  const platform::UniqueFd file(open(entry.tail.c_str(), entry.state.flags));
  struct stat facts {};
  if (!file || fstat(file.get(), &facts) != 0)
    return platform::ErrnoStatus("cannot open " + entry.tail + ", which was open at the save");
  if (facts.st_size < entry.state.size) {
    return absl::DataLossError(absl::StrCat(entry.tail, " had ", entry.state.size,
                                            " bytes at the save, and has only ", facts.st_size));
  }
  lseek(file.get(), entry.state.offset, SEEK_SET);
  entry.opened = OutOfTheWay(file.get());
  return absl::OkStatus();
}

absl::Status Descriptors::Open() {
  platform::RaiseDescriptorLimit(free_from_ + 2 * entries_.size() + 256);
  std::map<int, platform::FdPair> pipes;
  std::map<int, int> opened_as;
  for (Entry& entry : entries_) {
    const DescriptorState& state = entry.state;
    if (state.kind == DescriptorState::kFile) {
      if (absl::Status status = Reopen(entry); !status.ok()) return status;
    } else if (state.kind == DescriptorState::kDuplicate) {
      entry.opened = OutOfTheWay(opened_as[state.first]);
    } else {
      platform::FdPair& pipe = pipes[state.first];
      if (!pipe.first) pipe = platform::MakePipe().value_or(platform::FdPair());
      if (!entry.tail.empty())
        fcntl(pipe.second.get(), F_SETPIPE_SZ, std::max<size_t>(entry.tail.size(), 1 << 16));
      platform::WriteAll(pipe.second.get(), entry.tail).IgnoreError();
      entry.opened =
          OutOfTheWay(((state.flags & O_ACCMODE) == O_RDONLY ? pipe.first : pipe.second).get());
      fcntl(entry.opened.get(), F_SETFL, state.flags);
    }
    if (!entry.opened)
      return platform::ErrnoStatus(absl::StrCat("cannot restore descriptor ", state.fd));
    opened_as[state.fd] = entry.opened.get();
  }
  return absl::OkStatus();
}

absl::Status Descriptors::CutBackAppended() {
  for (const Entry& entry : entries_) {
    if (IsAppended(entry.state) && ftruncate(entry.opened.get(), entry.state.size) != 0)
      return platform::ErrnoStatus("cannot cut back " + entry.tail);
  }
  return absl::OkStatus();
}

void Descriptors::PutInPlace() {
  for (Entry& entry : entries_) {
    const int fd = entry.state.fd;
    if (const int moved = fd > STDERR_FILENO ? fcntl(fd, F_DUPFD, free_from_) : -1;
        moved >= 0 && absl::StrCat(fd) == absl::NullSafeStringView(std::getenv("PMI_FD")))
      setenv("PMI_FD", absl::StrCat(moved).c_str(), 1);
    dup3(std::exchange(entry.opened, {}).get(), fd, entry.state.flags & O_CLOEXEC);
  }
}

}  // namespace ingot::image

#endif
