#include "core/checkpoint/part.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/base/error.h"
#include "core/checkpoint/crc32c.h"
#include "platform/handles.h"
#include "platform/limits.h"

namespace ingot::checkpoint {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr uint64_t kMagic = 0x504b43544f474e49;  // "INGOTCKP"
constexpr uint32_t kVersion = 1;
constexpr int64_t kPiece = 1 << 20;
constexpr const char* kUntouched = "; the earlier checkpoints are untouched";

// Every version starts with these 40 bytes and their checksum.
struct Header {
  uint64_t magic;
  uint32_t version;
  uint32_t regions;
  Identity identity;
};
static_assert(sizeof(Header) == 40);

// A file with a running checksum, that is either written or read.
class Stream {
 public:
  Stream(const std::filesystem::path& path, bool writing)
      : path_(path), writing_(writing), file_(std::fopen(path.c_str(), writing ? "we" : "re")) {
    if (!file_ && errno == ENOENT && !writing) Spoilt("is missing");
    if (!file_) FailOnDisk("cannot open", path_);
  }

  void Pass(void* data, size_t bytes) {
    if (writing_) Write(data, bytes);
    if (!writing_ && std::fread(data, 1, bytes, file_.get()) != bytes)
      Spoilt(std::ferror(file_.get()) != 0 ? "cannot be read" : "is cut short");
    crc_ = Crc32c({static_cast<std::byte*>(data), bytes}, crc_);
  }

  template <class T>
  T Pass(T value = {}) {
    Pass(&value, sizeof value);
    return value;
  }

  // By way of a copy, as the region may be on a device. With none, the bytes are only checked.
  void PassRegion(const Buffer* region, uint64_t bytes) {
    piece_.resize(std::min<uint64_t>(bytes, kPiece));
    for (uint64_t at = 0; at < bytes; at += kPiece) {
      const auto length = static_cast<int64_t>(std::min<uint64_t>(bytes - at, kPiece));
      if (writing_) Pack(*region, static_cast<int64_t>(at), length, piece_.data());
      Pass(piece_.data(), length);
      if (!writing_ && region != nullptr)
        Unpack(piece_.data(), static_cast<int64_t>(at), length, *region);
    }
  }

  void PassChecksum() {
    const uint32_t expected = crc_;
    if (Pass(expected) != expected) Spoilt("fails its checksum");
    crc_ = 0;
  }

  void Flush() {
    if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
        std::fclose(file_.release()) != 0)
      FailOnDisk("cannot write", path_);
  }

  [[noreturn]] void Spoilt(const char* how) const { throw Damage{path_.string() + " " + how}; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void Write(const void* data, size_t bytes) {
    if (const absl::Status fits = platform::CheckFileSize(written_ += bytes); !fits.ok())
      Fail(MPI_ERR_IO, "cannot write ", path_.string(), ": ", fits.message(), kUntouched);
    if (std::fwrite(data, 1, bytes, file_.get()) != bytes) FailOnDisk("cannot write", path_);
  }

  const std::filesystem::path& path_;
  bool writing_;
  std::unique_ptr<std::FILE, Close> file_;
  uint64_t written_ = 0;
  uint32_t crc_ = 0;
  std::vector<std::byte> piece_;
};

}  // namespace

void FailOnDisk(const char* what, const std::filesystem::path& path) {
  const int code = errno == ENOSPC   ? MPI_ERR_NO_SPACE
                   : errno == EDQUOT ? MPI_ERR_QUOTA
                   : errno == EACCES ? MPI_ERR_ACCESS
                                     : MPI_ERR_IO;
  Fail(code, what, " ", path.string(), ": ", std::strerror(errno), kUntouched);
}

void WritePart(const std::filesystem::path& path, const Identity& identity,
               const Regions& regions) {
  Stream out(path, true);
  out.Pass(Header{kMagic, kVersion, static_cast<uint32_t>(regions.size()), identity});
  out.PassChecksum();
  for (const auto& [name, region] : regions) {
    out.Pass<uint8_t>(name.size());
    out.Pass(std::string(name).data(), name.size());
    out.PassRegion(&region, out.Pass<uint64_t>(region.bytes()));
  }
  out.PassChecksum();
  out.Flush();
}

Part ReadPart(const std::filesystem::path& path, const Regions& regions) {
  Stream in(path, false);
  const auto header = in.Pass<Header>();
  in.PassChecksum();
  if (header.magic != kMagic) in.Spoilt("is not a checkpoint");
  Require(header.version == kVersion, MPI_ERR_UNSUPPORTED_DATAREP, path.c_str(), " has format ",
          header.version, "; restore it with the newer Ingot that wrote it");
  Part part{header.identity};
  for (uint32_t i = 0; i < header.regions; ++i) {
    std::string name(in.Pass<uint8_t>(), '\0');
    in.Pass(name.data(), name.size());
    const uint64_t bytes = part.sizes[name] = in.Pass<uint64_t>();
    const auto wanted = regions.find(name);
    if (wanted != regions.end() && !std::cmp_equal(wanted->second.bytes(), bytes))
      in.Spoilt("has changed");
    in.PassRegion(wanted != regions.end() ? &wanted->second : nullptr, bytes);
  }
  in.PassChecksum();
  return part;
}

void FlushFolder(const std::filesystem::path& folder) {
  const platform::UniqueFd fd(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems have nothing to flush for a folder, and say so.
  if (!fd || (fsync(fd.get()) != 0 && errno != EINVAL)) FailOnDisk("cannot flush", folder);
}

}  // namespace ingot::checkpoint
