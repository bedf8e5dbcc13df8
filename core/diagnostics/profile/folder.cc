#include "core/diagnostics/profile/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "core/diagnostics/profile/summary.h"
#include "platform/handles.h"

namespace ingot {
namespace {

// A reader finds the old file or the new, whenever the writer is killed.
absl::Status ReplaceFile(const std::string& path, int64_t writer, absl::string_view bytes) {
  const std::string draft = absl::StrCat(path, ".", writer, ".new");
  platform::UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file && platform::WriteAll(file.get(), bytes).ok() && close(file.Release()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0)
    return absl::OkStatus();
  absl::Status status = platform::ErrnoStatus("cannot write " + path);
  unlink(draft.c_str());
  return status;
}

}  // namespace

absl::Status WriteProfilePart(const std::string& folder, const profile::Part& part) {
  std::error_code error;
  std::filesystem::create_directories(folder + "/.parts", error);
  if (error)
    return absl::FailedPreconditionError(
        absl::StrCat("cannot write in ", folder, ": ", error.message()));
  return ReplaceFile(absl::StrCat(folder, "/.parts/", part.facts.rank), 0, part.Serialize());
}

std::vector<std::string> ConcludeProfile(const std::string& folder, uint64_t job, bool so_far) {
  std::vector<profile::Part> parts;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder + "/.parts", ignored)) {
    auto part = entry.path().has_extension()
                    ? std::nullopt
                    : profile::Part::Parse(platform::ReadFile(entry.path()).value_or(""));
    if (part && part->facts.job == job) parts.push_back(*std::move(part));
  }
  if (parts.empty()) return {};
  const profile::Summary summary(std::move(parts));
  absl::Status status = ReplaceFile(folder + "/profile.json", getpid(), ToJson(summary));
  status.Update(ReplaceFile(folder + "/report.html", getpid(), ToReport(summary)));
  const bool traced = std::ranges::any_of(summary.parts, [](const auto& each) {
    return !each.events.empty() || each.facts.dropped_events != 0;
  });
  if (traced) status.Update(ReplaceFile(folder + "/trace.json", getpid(), ToTrace(summary)));
  if (!traced) unlink((folder + "/trace.json").c_str());  // It would be taken for this job's.
  if (!status.ok()) return {absl::StrCat("warning: the profile is lost: ", status.message())};
  if (!so_far) std::filesystem::remove_all(folder + "/.parts", ignored);
  std::vector<std::string> remarks = summary.findings;
  if (!remarks.empty()) remarks.push_back(absl::StrCat("see ", folder, "/report.html"));
  for (const std::string& gap : summary.gaps) remarks.push_back(gap);
  return remarks;
}

}  // namespace ingot
