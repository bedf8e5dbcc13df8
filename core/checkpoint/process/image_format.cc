#include "core/checkpoint/process/image_format.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "core/checkpoint/crc32c.h"
#include "platform/handles.h"

namespace ingot::image {

std::string FolderOfSave(const std::string& folder, int64_t save) {
  return absl::StrCat(folder, "/save-", save);
}

std::string PathIn(const std::string& folder_of_save, int rank) {
  return absl::StrCat(folder_of_save, "/rank-", rank, ".image");
}

absl::StatusOr<Header> ReadHeader(const std::string& path, int rank) {
  const platform::UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Header header;
  const ssize_t got = file ? read(file.get(), &header, sizeof header) : -1;
  if (got < 0) return platform::ErrnoStatus("cannot read " + path);
  if (got == sizeof header && header.magic == kMagic && header.version != kVersion) {
    return absl::FailedPreconditionError(absl::StrCat(path, " has format ", header.version,
                                                      ", and this Ingot knows only ", kVersion));
  }
  if (got != sizeof header || header.magic != kMagic || header.rank != rank ||
      header.executable.back() != '\0')
    return absl::DataLossError(path + " is damaged");
  return header;
}

absl::Status MeasureExecutable(const std::string& path, Header& header) {
  const platform::UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  header.executable_bytes = header.executable_crc = 0;
  std::string block(1 << 16, '\0');
  ssize_t got = -1;
  while (file && (got = read(file.get(), block.data(), block.size())) > 0) {
    header.executable_bytes += got;
    header.executable_crc =
        checkpoint::Crc32c(std::as_bytes(std::span(block).first(got)), header.executable_crc);
  }
  return got == 0 ? absl::OkStatus() : platform::ErrnoStatus("cannot read " + path);
}

absl::Status CheckExecutable(const std::string& path, const Header& header) {
  Header found;
  if (absl::Status status = MeasureExecutable(path, found); !status.ok()) return status;
  if (found.executable_bytes == header.executable_bytes &&
      found.executable_crc == header.executable_crc)
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      header.executable.data(), " is not the binary that was saved; put that one back"));
}

}  // namespace ingot::image
