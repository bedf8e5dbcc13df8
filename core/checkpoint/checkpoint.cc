#include "core/checkpoint/checkpoint.h"

#include <cerrno>

#include "absl/strings/numbers.h"
#include "core/base/text.h"
#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot {

using checkpoint::Damage;
using checkpoint::FailOnDisk;
using collective::Combine;
using collective::Together;
namespace fs = std::filesystem;

Checkpoint::Checkpoint(Communicator& over, const std::string& folder)
    : Object(kObjectKind), owner(&over), comm_(collective::Duplicate(over)) {
  Together(*comm_, [&] {
    std::error_code error;
    folder_ = fs::absolute(folder, error) / absl::StrCat("rank-", over.rank);
    if (!error && fs::create_directories(folder_, error)) {
      checkpoint::FlushFolder(folder_ / "..");
      checkpoint::FlushFolder(folder_ / "../..");
    }
    errno = error.value();
    if (error) FailOnDisk("cannot make", folder_);
  });
}

void Checkpoint::Add(const std::string& name, const Buffer& region) {
  Require(!name.empty() && name.size() <= 255, MPI_ERR_ARG, "name must have 1 to 255 characters");
  regions_.insert_or_assign(name, region);
}

fs::path Checkpoint::PathOf(int64_t number, bool published) const {
  return folder_ / absl::StrCat(number, published ? ".ckpt" : ".partial");
}

std::map<fs::path, int64_t> Checkpoint::OwnFiles() const {
  std::map<fs::path, int64_t> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    int64_t number = 0;
    if (absl::SimpleAtoi(path.stem().string(), &number) && number < INT64_MAX - 1 &&
        (path == PathOf(number, true) || path == PathOf(number, false)))
      files[path] = number;
  }
  errno = error.value();
  if (error) FailOnDisk("cannot list", folder_);
  return files;
}

int64_t Checkpoint::LatestBefore(int64_t bound) {
  int64_t latest = 0;
  Together(*comm_, [&] {
    for (const auto& [path, number] : OwnFiles()) {
      if (number < bound && path == PathOf(number, true)) latest = std::max(latest, number);
    }
  });
  return Combine(*comm_, latest, MPI_MAX);
}

void Checkpoint::Publish(int64_t number) const {
  if (std::rename(PathOf(number, false).c_str(), PathOf(number, true).c_str()) != 0)
    FailOnDisk("cannot publish", PathOf(number, true));
  checkpoint::FlushFolder(folder_);
}

void Checkpoint::Save() {
  const int64_t latest = LatestBefore(INT64_MAX);
  const int64_t number = latest + 1;
  const auto token = collective::Share(*comm_, Load<uint64_t>(RandomSecret().data()));
  std::error_code ignored;
  try {
    Together(*comm_, [&] {
      checkpoint::WritePart(PathOf(number, false),
                            {static_cast<uint32_t>(comm_->size), static_cast<uint32_t>(comm_->rank),
                             static_cast<uint64_t>(number), token},
                            regions_);
      checkpoint::FlushFolder(folder_);
    });
  } catch (const Error& error) {
    // If a rank has died instead, another may have published its part already.
    if (error.code != MPI_ERR_PROC_ABORTED && error.code != MPIX_ERR_PROC_FAILED &&
        error.code != MPIX_ERR_REVOKED)
      fs::remove(PathOf(number, false), ignored);
    throw;
  }
  Together(*comm_, [&] { Publish(number); });
  const int64_t previous = good_ != 0 ? good_ : latest;
  good_ = number;
  Together(*comm_, [&] {
    for (const auto& [path, each] : OwnFiles()) {
      if (each != number && each != previous) fs::remove(path, ignored);
    }
  });
}

// No memory is touched until every part is known to be whole, and to fit.
std::optional<std::string> Checkpoint::TryToRestore(int64_t number) {
  std::error_code ignored;
  const bool published =
      fs::exists(PathOf(number, true), ignored) || !fs::exists(PathOf(number, false), ignored);
  const fs::path path = PathOf(number, published);
  checkpoint::Part part{};
  std::optional<std::string> damage;
  Together(*comm_, [&] {
    try {
      part = checkpoint::ReadPart(path, {});
      Require(std::cmp_equal(part.identity.ranks, comm_->size), MPI_ERR_NOT_SAME, path.c_str(),
              " was saved by ", part.identity.ranks, " ranks, and this job has ", comm_->size,
              "; run with as many, or use another folder");
    } catch (const Damage& found) {
      damage = found.what;
    }
  });
  const checkpoint::Identity first = collective::Share(*comm_, part.identity);
  if (!damage &&
      (part.identity.token != first.token || !std::cmp_equal(part.identity.number, number) ||
       !std::cmp_equal(part.identity.rank, comm_->rank)))
    damage = path.string() + " belongs to another save or rank";
  try {
    collective::Agree(*comm_, {damage ? MPI_ERR_IO : MPI_SUCCESS, damage.value_or("")});
  } catch (const Error& error) {
    if (error.code != MPI_ERR_IO) throw;
    return error.message;
  }
  Together(*comm_, [&] {
    for (const auto& [name, region] : regions_) {
      Require(part.sizes.contains(name), MPI_ERR_NOT_SAME, path.c_str(), " has no region '",
              name.c_str(), "'; add it after restoring, or use another folder");
      Require(std::cmp_equal(part.sizes[name], region.bytes()), MPI_ERR_SIZE, "region '",
              name.c_str(), "' has ", region.bytes(), " bytes, but ", part.sizes[name], " in ",
              path.c_str(), "; run with the saved sizes, or use another folder");
    }
  });
  Together(*comm_, [&] {
    try {
      checkpoint::ReadPart(path, regions_);
    } catch (const Damage& found) {
      Fail(MPI_ERR_IO, found.what, ", though it was whole a moment ago");
    }
    if (!published) Publish(number);
  });
  return std::nullopt;
}

bool Checkpoint::Restore() {
  std::optional<std::string> newest_damage;
  for (int64_t number = INT64_MAX; (number = LatestBefore(number)) != 0;) {
    const auto damage = TryToRestore(number);
    if (!newest_damage) newest_damage = damage;
    if (damage) continue;
    good_ = number;
    if (newest_damage && comm_->rank == 0)
      Say(absl::StrCat("warning: ", *newest_damage, "; using checkpoint ", number, " instead"));
    return true;
  }
  if (newest_damage) {
    Fail(MPI_ERR_IO, "no checkpoint is whole: ", *newest_damage, "; repair it, or remove ",
         folder_.parent_path().string(), " to start afresh");
  }
  return false;
}

}  // namespace ingot
