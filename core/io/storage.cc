#include "core/io/storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace ingot::io {
namespace {

// Pieces this close together are read with one call, gaps and all.
constexpr int64_t kWidestGap = 16 << 10;
constexpr int64_t kWidestSieve = 4 << 20;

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

}  // namespace

void Storage::Open(const std::string& name, int flags, int permissions) {
  name_ = PathOf(name);
  fd_ = platform::UniqueFd(
      Persist([&] { return open(name_.c_str(), flags | O_CLOEXEC, permissions); }));
  struct stat facts {};
  Check(fd_ && fstat(fd_.get(), &facts) == 0, "open", name_);
  Require(!S_ISDIR(facts.st_mode), MPI_ERR_BAD_FILE, name_, " is a folder");
}

void Storage::Delete(const std::string& name) {
  Check(unlink(PathOf(name).c_str()) == 0, "delete", name);
}

void Storage::Close() { Check(close(fd_.Release()) == 0 || errno == EINTR, "close", name_); }

int64_t Storage::Size() const {
  struct stat facts {};
  Check(fstat(fd_.get(), &facts) == 0, "examine", name_);
  return facts.st_size;
}

void Storage::Resize(int64_t bytes) const {
  Check(Persist([&] { return ftruncate(fd_.get(), bytes); }) == 0, "resize", name_);
}

void Storage::Reserve(int64_t bytes) const {
  errno = bytes == 0 ? 0 : posix_fallocate(fd_.get(), 0, bytes);
  if (errno != EINVAL && errno != EOPNOTSUPP) return Check(errno == 0, "reserve room for", name_);
  if (Size() < bytes) Resize(bytes);
}

// A device such as /dev/null has nothing to flush.
void Storage::Sync() const {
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

int64_t Storage::Read(std::span<const Piece> pieces, std::byte* to) const {
  const std::byte* const start = to;
  std::vector<std::byte> sieve;
  while (!pieces.empty()) {
    Piece span = pieces[0];
    size_t count = 1;
    for (; count < pieces.size(); ++count) {
      const int64_t gap = pieces[count].offset - span.offset - span.bytes;
      if (gap < 0 || gap > kWidestGap || span.bytes + gap + pieces[count].bytes > kWidestSieve)
        break;
      span.bytes += gap + pieces[count].bytes;
    }
    if (count > 1) sieve.resize(span.bytes);
    const int64_t got = ReadPiece(span, count > 1 ? sieve.data() : to);
    for (const Piece& piece : pieces.first(count)) {
      const int64_t bytes = std::clamp<int64_t>(span.offset + got - piece.offset, 0, piece.bytes);
      if (count > 1) std::copy_n(&sieve[piece.offset - span.offset], bytes, to);
      to += bytes;
    }
    if (got < span.bytes) break;
    pieces = pieces.subspan(count);
  }
  return to - start;
}

// Gaps are never read and written back, so no lock is needed.
void Storage::Write(std::span<const Piece> pieces, const std::byte* from) const {
  for (const Piece& piece : pieces) {
    for (int64_t done = 0; done < piece.bytes;) {
      const ssize_t written =
          Persist([&] { return pwrite(fd_.get(), from, piece.bytes - done, piece.offset + done); });
      if (written == 0) errno = ENOSPC;
      Check(written > 0, "write", name_);
      done += written;
      from += written;
    }
  }
}

Storage::RangeLock::RangeLock(const Storage& storage, Piece range, bool writing)
    : fd_(storage.fd_.get()), range_(range) {
  Check(Set(writing ? F_WRLCK : F_RDLCK) == 0, "lock, as atomic mode must,", storage.name_);
}

Storage::RangeLock::~RangeLock() { Set(F_UNLCK); }

int Storage::RangeLock::Set(int type) const {
  struct flock wanted {};
  wanted.l_type = static_cast<short>(type);
  wanted.l_whence = SEEK_SET;
  wanted.l_start = range_.offset;
  wanted.l_len = range_.bytes;
  return Persist([&] { return fcntl(fd_, F_SETLKW, &wanted); });
}

}  // namespace ingot::io
