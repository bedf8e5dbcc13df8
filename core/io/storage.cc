#include "core/io/storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/library_lock.h"
#include "platform/limits.h"

namespace ingot::io {
namespace {

// Pieces this close together are read or written with one call, gaps and all.
constexpr int64_t kWidestGap = 16 << 10;
constexpr int64_t kWidestSieve = 4 << 20;
// A longer piece is cheaper to write by itself than to read first.
constexpr int64_t kLongestSievedWrite = 64 << 10;

int ClassOf(int error) {
  switch (error) {
    case ENOENT:
      return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
      return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
      return MPI_ERR_ACCESS;
    case EROFS:
      return MPI_ERR_READ_ONLY;
    case ENOSPC:
      return MPI_ERR_NO_SPACE;
    case EDQUOT:
      return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
      return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
      return MPI_ERR_BAD_FILE;
    default:
      return MPI_ERR_IO;
  }
}

void Check(bool succeeded, const char* what, const std::string& name) {
  if (const int error = errno; !succeeded)
    Fail(ClassOf(error), "cannot ", what, " ", name, ": ", std::strerror(error));
}

template <class Call>
auto Persist(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

std::string PathOf(absl::string_view name) {
  for (const char* prefix : {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"}) {
    if (absl::ConsumePrefix(&name, prefix)) break;
  }
  return std::string(name);
}

// Takes from the front of `pieces` those that one call can cover.
std::span<const Piece> TakeRun(std::span<const Piece>& pieces, int64_t longest) {
  size_t count = 1;
  for (; count < pieces.size(); ++count) {
    const Piece& last = pieces[count - 1];
    const Piece& next = pieces[count];
    if (next.offset < last.end() || next.offset - last.end() > kWidestGap ||
        next.end() - pieces[0].offset > kWidestSieve || std::max(last.bytes, next.bytes) > longest)
      break;
  }
  return std::exchange(pieces, pieces.subspan(count)).first(count);
}

Piece SpanOf(std::span<const Piece> pieces) {
  const int64_t first = std::ranges::min(pieces, {}, &Piece::offset).offset;
  return {first, std::ranges::max(pieces, {}, &Piece::end).end() - first};
}

bool SetLock(int fd, int command, int type, Piece range) {
  struct flock wanted {};
  wanted.l_type = static_cast<int16_t>(type);
  wanted.l_whence = SEEK_SET;
  wanted.l_start = range.offset;
  wanted.l_len = range.bytes;
  return Persist([&] { return fcntl(fd, command, &wanted); }) == 0;
}

// The library's lock guards the table.
std::shared_ptr<std::mutex> MutexOf(std::pair<dev_t, ino_t> file) {
  static auto* table = new std::map<std::pair<dev_t, ino_t>, std::weak_ptr<std::mutex>>;
  std::shared_ptr<std::mutex> mutex = (*table)[file].lock();
  if (mutex != nullptr) return mutex;
  mutex.reset(new std::mutex, [file](std::mutex* unused) {
    table->erase(file);
    delete unused;
  });
  (*table)[file] = mutex;
  return mutex;
}

}  // namespace

// Made and destroyed without the library's lock. NFS drops its cache when a lock is taken, and
// flushes it when one is given up.
class Storage::RangeLock {
 public:
  RangeLock(const Storage& storage, Piece range, bool writing)
      : threads_(*storage.mutex_), fd_(storage.fd_.get()), range_(range) {
    // The kernel takes a process's threads for one owner, and so sees cycles where there are none.
    while (!SetLock(fd_, F_SETLKW, writing ? F_WRLCK : F_RDLCK, range)) {
      Check(errno == EDEADLK, "lock", storage.name_);
      usleep(1000);
    }
  }
  RangeLock(const RangeLock&) = delete;
  ~RangeLock() { SetLock(fd_, F_SETLK, F_UNLCK, range_); }

 private:
  std::lock_guard<std::mutex> threads_;
  int fd_;
  Piece range_;
};

bool Storage::TryOpen(int flags, int permissions) {
  int error = 0;
  {
    // No other thread has this Storage yet.
    const LibraryLock::Released released;
    const auto open_as = [&](int access) {
      readable_ = access != O_WRONLY;
      const int all = (flags & ~O_ACCMODE) | access | O_CLOEXEC;
      const int fd = Persist([&] { return open(name_.c_str(), all, permissions); });
      error = errno;
      fd_ = platform::UniqueFd(fd);
    };
    // Sieving reads what it writes back.
    const bool only_writes = (flags & O_ACCMODE) == O_WRONLY;
    open_as(only_writes ? O_RDWR : flags & O_ACCMODE);
    if (!fd_ && only_writes && ClassOf(error) == MPI_ERR_ACCESS) open_as(O_WRONLY);
  }
  errno = error;
  return static_cast<bool>(fd_);
}

void Storage::Identify() {
  Check(static_cast<bool>(fd_), "open", name_);
  struct stat facts {};
  {
    // No other thread has this Storage yet.
    const LibraryLock::Released released;
    Check(fstat(fd_.get(), &facts) == 0, "examine", name_);
    regular_ = S_ISREG(facts.st_mode);
    if (regular_) file_system_ = platform::FileSystemOf(fd_.get());
  }
  Require(!S_ISDIR(facts.st_mode), MPI_ERR_BAD_FILE, name_, " is a folder");
  mutex_ = MutexOf({facts.st_dev, facts.st_ino});
  locks_writes_ = WillLock(false);
  locks_reads_ = locks_writes_ && on_nfs();
}

void Storage::Open(const std::string& name, int flags, int permissions,
                   const platform::Striping& striping) {
  name_ = PathOf(name);
  const bool stripes = (flags & O_CREAT) != 0 && striping != platform::Striping{};
  TryOpen(flags | (stripes ? platform::DelayStripingFlags() : 0), permissions);
  Identify();
  if (!stripes || file_system() != "lustre") return;
  {
    // No other thread has this Storage yet.
    const LibraryLock::Released released;
    if (platform::SetStriping(fd_.get(), striping)) return;
  }
  // It has a layout already, or gets the default one from a plain open.
  Close();
  Join(name, flags, permissions);
}

void Storage::Join(const std::string& name, int flags, int permissions) {
  name_ = PathOf(name);
  // The folder may be each node's own, or NFS may remember that the name was missing.
  if (!TryOpen(flags & O_ACCMODE, permissions) && errno == ENOENT && (flags & O_CREAT) != 0)
    TryOpen(flags & ~O_EXCL, permissions);
  Identify();
}

void Storage::Delete(const std::string& name) {
  const LibraryLock::Released released;  // It holds nothing shared.
  Check(unlink(PathOf(name).c_str()) == 0, "delete", name);
}

int Storage::CloseDescriptor() {
  if (!fd_ || mutex_ == nullptr) return 0;
  const int fd = fd_.Release();
  const LibraryLock::Released released;  // The descriptor is now this call's alone.
  const std::lock_guard no_range_is_locked(*mutex_);
  return close(fd) == 0 || errno == EINTR ? 0 : errno;
}

void Storage::Close() {
  errno = CloseDescriptor();
  Check(errno == 0, "close", name_);
}

const std::string& Storage::LockFault() {
  if (lock_fault_) return *lock_fault_;
  const char* remedy = on_nfs()                    ? "mount it with lock and local_lock=none"
                       : file_system() == "lustre" ? "mount it with flock"
                                                   : "mount it with locks that all nodes see";
  std::string fault;
  if (!file_system_.local_locks.empty()) {
    fault = absl::StrCat("it is mounted with ", file_system_.local_locks,
                         ", which hides each node's locks from the others; ", remedy);
  } else if (regular_) {
    const LibraryLock::Released released;  // The answer is stored only afterwards.
    const std::lock_guard no_range_is_locked(*mutex_);
    const Piece unused{INT64_MAX - 1, 1};
    if (SetLock(fd_.get(), F_SETLK, readable_ ? F_RDLCK : F_WRLCK, unused)) {
      SetLock(fd_.get(), F_SETLK, F_UNLCK, unused);
    } else if (const int error = errno; error != EAGAIN && error != EACCES) {
      fault = absl::StrCat("its locks do not work (", std::strerror(error), "); ", remedy,
                           on_nfs() ? ", and run the lock services (lockd and rpc.statd)" : "");
    }
  }
  if (!lock_fault_) lock_fault_ = fault;
  return *lock_fault_;
}

bool Storage::WillLock(bool asked) {
  return regular_ && (asked || file_system_.local || on_nfs()) && LockFault().empty();
}

void Storage::SetSieving(bool all_lock, bool wanted) {
  locks_writes_ = all_lock || WillLock(false);
  sieves_ = all_lock && wanted && readable_;
}

platform::Striping Storage::Striping() const {
  const LibraryLock::Released released;  // It reads only what opening has set.
  return file_system() == "lustre" ? platform::StripingOf(fd_.get()) : platform::Striping{};
}

int64_t Storage::Size() const {
  const LibraryLock::Released released;  // It reads only what opening has set.
  std::optional<RangeLock> revalidated;
  if (locks_reads_) revalidated.emplace(*this, Piece{0, 1}, !readable_);
  struct stat facts {};
  Check(fstat(fd_.get(), &facts) == 0, "examine", name_);
  return facts.st_size;
}

// Past the limit, the kernel would end the process with SIGXFSZ.
void Storage::CheckLimit(int64_t end) const {
  if (!regular_) return;
  if (const absl::Status allowed = platform::CheckFileSize(end); !allowed.ok())
    Fail(MPI_ERR_IO, "cannot write ", name_, ": ", allowed.message());
}

void Storage::Resize(int64_t bytes, bool only_reserve) const {
  const bool grows = Size() < bytes;
  if (grows || only_reserve) CheckLimit(bytes);
  const bool locks = locks_writes_;
  const LibraryLock::Released released;  // The range lock keeps sieving writers out.
  std::optional<RangeLock> lock;
  if (locks) lock.emplace(*this, Piece{}, true);
  if (only_reserve) {
    errno = bytes == 0 ? 0 : posix_fallocate(fd_.get(), 0, bytes);
    if (errno != EINVAL && errno != EOPNOTSUPP) return Check(errno == 0, "reserve room for", name_);
    if (!grows) return;
  }
  Check(Persist([&] { return ftruncate(fd_.get(), bytes); }) == 0, "resize", name_);
}

// A device such as /dev/null has nothing to flush.
void Storage::Sync() const {
  const LibraryLock::Released released;  // It reads only what opening has set.
  Check(Persist([&] { return fsync(fd_.get()); }) == 0 || errno == EINVAL, "flush", name_);
}

int64_t Storage::ReadPiece(Piece piece, std::byte* to) const {
  int64_t done = 0;
  for (ssize_t got = 1; done < piece.bytes && got != 0; done += got) {
    got = Persist(
        [&] { return pread(fd_.get(), to + done, piece.bytes - done, piece.offset + done); });
    Check(got >= 0, "read", name_);
  }
  return done;
}

void Storage::WritePiece(Piece piece, const std::byte* from) const {
  for (int64_t done = 0; done < piece.bytes;) {
    const ssize_t written = Persist(
        [&] { return pwrite(fd_.get(), from + done, piece.bytes - done, piece.offset + done); });
    if (written == 0) errno = ENOSPC;
    Check(written > 0, "write", name_);
    done += written;
  }
}

int64_t Storage::Read(std::span<const Piece> pieces, std::byte* to, bool locked) const {
  const LibraryLock::Released released;  // The pieces and the memory are the caller's own.
  std::optional<RangeLock> lock;
  if (locks_reads_ && !locked) lock.emplace(*this, SpanOf(pieces), false);
  const std::byte* const start = to;
  std::vector<std::byte> sieve;
  while (!pieces.empty()) {
    const std::span<const Piece> run = TakeRun(pieces, kWidestSieve);
    const Piece span = SpanOf(run);
    if (run.size() > 1) sieve.resize(span.bytes);
    const int64_t got = ReadPiece(span, run.size() > 1 ? sieve.data() : to);
    for (const Piece& piece : run) {
      const int64_t bytes = std::clamp<int64_t>(span.offset + got - piece.offset, 0, piece.bytes);
      if (run.size() > 1) std::copy_n(&sieve[piece.offset - span.offset], bytes, to);
      to += bytes;
    }
    if (got < span.bytes) break;
  }
  return to - start;
}

void Storage::Write(std::span<const Piece> pieces, const std::byte* from, bool locked) const {
  const Piece all = SpanOf(pieces);
  CheckLimit(all.end());
  const bool locks = locks_writes_ && !locked;
  const int64_t longest = sieves_ ? kLongestSievedWrite : -1;
  // The pieces and the memory are the caller's own, and the range lock protects the gaps.
  const LibraryLock::Released released;
  std::optional<RangeLock> lock;
  if (locks) lock.emplace(*this, all, true);
  std::vector<std::byte> sieve;
  while (!pieces.empty()) {
    const std::span<const Piece> run = TakeRun(pieces, longest);
    const Piece span = SpanOf(run);
    if (run.size() == 1) {
      WritePiece(span, std::exchange(from, from + span.bytes));
      continue;
    }
    sieve.resize(span.bytes);
    std::fill(sieve.begin() + ReadPiece(span, sieve.data()), sieve.end(), std::byte{0});
    for (const Piece& piece : run) {
      std::copy_n(from, piece.bytes, &sieve[piece.offset - span.offset]);
      from += piece.bytes;
    }
    WritePiece(span, sieve.data());
  }
}

void Storage::Atomically(Piece range, bool writing, absl::FunctionRef<void()> step) const {
  std::optional<RangeLock> lock;
  {
    const LibraryLock::Released released;  // It reads only what opening has set.
    lock.emplace(*this, range, writing);
  }
  const absl::Cleanup unlock = [&] {
    const LibraryLock::Released released;  // The range lock is this call's own.
    lock.reset();
  };
  step();
}

}  // namespace ingot::io
