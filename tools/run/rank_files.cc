#include "tools/run/rank_files.h"

#include <fcntl.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "platform/handles.h"

namespace ingot::run {

absl::StatusOr<std::string> RankFiles::Take(int rank, const std::string& host, bool error,
                                            const std::string& bytes) {
  const char* stream = error ? "stderr" : "stdout";
  const auto fill = [&](const std::string& pattern) {
    return absl::StrReplaceAll(pattern, {{"%r", absl::StrCat(rank)}, {"%h", host}, {"%s", stream}});
  };
  std::string text = options_.label.empty() ? bytes : "";
  for (size_t at = 0; !options_.label.empty() && at < bytes.size(); ++at) {
    if (mid_line_.emplace(rank, error).second) text += fill(options_.label);
    text += bytes[at];
    if (bytes[at] == '\n') mid_line_.erase({rank, error});
  }
  absl::Status status;
  if (!options_.folder.empty()) {
    const int digits = static_cast<int>(absl::StrCat(ranks_ - 1).size());
    status =
        Append(absl::StrFormat("%s/1/rank.%0*d/%s", options_.folder, digits, rank, stream), text);
  }
  const std::string& pattern = error ? options_.error_pattern : options_.output_pattern;
  if (!pattern.empty()) status.Update(Append(fill(pattern), text));
  if (!status.ok()) return status;
  return pattern.empty() && options_.copies ? text : "";
}

// Each write opens the file anew, as a job may have more ranks than mpiexec has descriptors.
absl::Status RankFiles::Append(const std::string& path, const std::string& bytes) {
  const bool first = begun_.insert(path).second;
  std::error_code ignored;
  if (first)
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const platform::UniqueFd file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (first ? O_TRUNC : O_APPEND), 0666));
  return file && platform::WriteAll(file.get(), bytes).ok()
             ? absl::OkStatus()
             : platform::ErrnoStatus("cannot write " + path);
}

}  // namespace ingot::run
