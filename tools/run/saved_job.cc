#include "tools/run/saved_job.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/checkpoint/process/image_format.h"
#include "platform/handles.h"
#include "tools/run/placement.h"
#include "tools/run/saves.h"

namespace ingot::run {
namespace {

constexpr int kJobFormat = 1;

bool SyncFolder(const std::string& path) {
  const platform::UniqueFd folder(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return folder && (fsync(folder.get()) == 0 || errno == EINVAL);
}

}  // namespace

absl::StatusOr<SavedJob> SavedJob::Read(const std::string& folder) {
  const std::string path = folder + "/job";
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT)
    return absl::NotFoundError(folder +
                               " holds no save; give the folder of a job's --checkpoint-dir");
  const auto text = platform::ReadFile(path);
  if (!text.ok()) return text.status();
  std::vector<std::string> words =
      absl::StrSplit(*text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  words.resize(8);
  const auto number = [&](size_t at, const char* name) {
    int value = 0;
    return words[at] == name && absl::SimpleAtoi(words[at + 1], &value) ? value : -1;
  };
  const int format = number(0, "ingot-saved-job");
  if (format > kJobFormat) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " has format ", format, "; restart it with a newer Ingot"));
  }
  const SavedJob job{number(2, "save"), number(4, "ranks"), number(6, "every")};
  if (format != kJobFormat || job.save <= 0 || job.ranks <= 0 || job.ranks > kMostRanks ||
      job.every_s < 0)
    return absl::DataLossError(path + " is damaged, or is not Ingot's");
  return job;
}

absl::Status SavedJob::Commit(const std::string& folder) const {
  const std::string own = image::FolderOfSave(folder, save);
  const std::string draft = own + "/job";
  const std::string text = absl::StrCat("ingot-saved-job ", kJobFormat, "\nsave ", save, "\nranks ",
                                        ranks, "\nevery ", every_s, "\n");
  const platform::UniqueFd file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !platform::WriteAll(file.get(), text).ok() || fsync(file.get()) != 0 ||
      !SyncFolder(own) || rename(draft.c_str(), (folder + "/job").c_str()) != 0)
    return platform::ErrnoStatus("cannot write " + folder + "/job");
  // Unless the new name is known to last, the older save must.
  if (!SyncFolder(folder)) return absl::OkStatus();
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    int other = 0;
    if (name.starts_with("save-") && absl::SimpleAtoi(name.substr(5), &other) && other != save)
      std::filesystem::remove_all(entry.path(), ignored);
  }
  return absl::OkStatus();
}

absl::StatusOr<Options> OptionsToResume(const std::string& folder,
                                        std::span<const std::string> extra) {
  const auto job = SavedJob::Read(folder);
  if (!job.ok()) return job.status();
  std::vector<std::pair<std::string, int>> programs;
  for (int rank = 0; rank < job->ranks; ++rank) {
    const std::string path = image::PathIn(image::FolderOfSave(folder, job->save), rank);
    const auto header = image::ReadHeader(path, rank);
    if (!header.ok()) return header.status();
    if (header->ranks != job->ranks)
      return absl::DataLossError(absl::StrCat(path, " or ", folder, "/job is damaged"));
    if (programs.empty() || programs.back().first != header->executable.data()) {
      programs.emplace_back(header->executable.data(), 0);
      // Another program in its place would simply run.
      if (absl::Status status = image::CheckExecutable(programs.back().first, *header);
          !status.ok())
        return status;
    }
    ++programs.back().second;
  }
  std::vector<std::string> words = {"--checkpoint-dir", folder, "--checkpoint-every",
                                    absl::StrCat(job->every_s)};
  words.insert(words.end(), extra.begin(), extra.end());
  for (const auto& [path, ranks] : programs)
    words.insert(words.end(), {"-n", absl::StrCat(ranks), path, ":"});
  words.pop_back();
  auto options = ParseOptions(words);
  if (!options.ok()) return options;
  if (options->programs.size() != programs.size() || options->programs[0].command.size() != 1 ||
      options->checkpoint_folder != folder)
    return absl::InvalidArgumentError(
        "a restart takes its programs and its folder from the save; give only other options");
  options->resumes = true;
  return options;
}

}  // namespace ingot::run
