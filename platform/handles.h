// Owners of descriptors and mappings, and the portable calls on them.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ingot::platform {

// "WHAT: " and the text of errno.
absl::Status ErrnoStatus(absl::string_view what);

// Whether errno says that a non-blocking call should simply be repeated later.
bool ShouldRetry();

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

class Mapping {
 public:
  // Zeroed memory, whole pages, that only this process sees.
  static absl::StatusOr<Mapping> Private(size_t bytes);
  // All of a shared-memory object.
  static absl::StatusOr<Mapping> Shared(int fd);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  static absl::StatusOr<Mapping> Map(size_t bytes, int flags, int fd);

  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Both are closed on exec. A pipe's `first` is its reading end.
using FdPair = std::pair<UniqueFd, UniqueFd>;
absl::StatusOr<FdPair> MakePipe();
absl::StatusOr<FdPair> MakeSocketPair();

// A stream socket that does not block, and is closed on exec.
UniqueFd NewSocket(int family);

// Takes the pages of part of a shared-memory object now, so that touching them cannot fail.
absl::Status CommitMemory(int fd, size_t offset, size_t bytes);

void SetNonBlocking(int fd);
void SetCloseOnExec(int fd);

// Writes all of `data`, waiting if need be.
absl::Status WriteAll(int fd, absl::string_view data);

absl::StatusOr<std::string> ReadAll(int fd);
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Lifts the soft limit on descriptors to the hard one, if it is under `wanted`.
void RaiseDescriptorLimit(size_t wanted);

}  // namespace ingot::platform
