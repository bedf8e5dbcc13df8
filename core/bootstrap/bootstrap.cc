#include "core/bootstrap/bootstrap.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/bootstrap/launch_environment.h"

namespace ingot {
namespace {

// In base64, with the rest of its command, this fits Slurm's limit of 1,024 bytes a line.
constexpr size_t kBytesPerValue = 540;

// Launchers read output through a pipe, where stdio would hold it back, and lose it in a crash.
void FlushOutputByLine() {
  struct stat facts {};
  if (fstat(STDOUT_FILENO, &facts) == 0 && S_ISFIFO(facts.st_mode)) {
    std::fflush(stdout);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }
}

}  // namespace

absl::Status Bootstrap::Join() {
  const auto settings = Settings::FromEnvironment();
  job_ = LoneJob(settings.value_or(Settings()));
  const auto found = FindLauncher();
  if (!found.ok() || !*found) return settings.ok() ? found.status() : settings.status();

  job_.rank = (*found)->rank;
  job_.size = (*found)->size;
  if (absl::Status status = pmi_.emplace().Open((*found)->fd); !status.ok()) {
    pmi_.reset();
    return status;
  }
  if (own_launcher()) launcher()->Tell("listen").IgnoreError();
  FlushOutputByLine();
  LearnLayout();
  return settings.status();
}

void Bootstrap::LearnLayout() {
  nodes_ = NodeMap::Parse(launcher()->Get("PMI_process_mapping").value_or("")).value_or(NodeMap());
  job_.ranks_on_node = 0;
  for (int rank = 0; rank < job_.size; ++rank) {
    if (nodes_.NodeOf(rank) != nodes_.NodeOf(job_.rank)) continue;
    ++job_.ranks_on_node;
    job_.first_on_node &= rank >= job_.rank;
  }
  // Only the launcher knows how many processors there were before it bound this rank.
  const auto told = launcher()->greeting().Number("crowded");
  job_.crowded = told ? *told != 0 : job_.ranks_on_node > sysconf(_SC_NPROCESSORS_ONLN);
}

// A value that ends in '+' continues under its key with a '+' added.
absl::Status Bootstrap::PutBytes(const std::string& key, absl::string_view bytes) {
  const bool more = bytes.size() > kBytesPerValue;
  const absl::Status status = launcher()->Put(
      key, absl::WebSafeBase64Escape(bytes.substr(0, kBytesPerValue)) + (more ? "+" : ""));
  return status.ok() && more ? PutBytes(key + "+", bytes.substr(kBytesPerValue)) : status;
}

absl::StatusOr<std::string> Bootstrap::GetBytes(const std::string& key) {
  auto value = launcher()->Get(key);
  if (!value.ok()) return value;
  absl::string_view text = *value;
  const bool more = absl::ConsumeSuffix(&text, "+");
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(text, &bytes)) {
    return absl::DataLossError(absl::StrCat("the launcher garbled the value of ", key));
  }
  if (!more) return bytes;
  auto rest = GetBytes(key + "+");
  return rest.ok() ? bytes + *rest : rest;
}

absl::Status Bootstrap::Exchange(absl::string_view card) {
  // A session may join the job again after MPI_Finalize, and a launcher keeps each key for good.
  static int exchanges = 0;
  prefix_ = "ingot-" + std::string(exchanges++, '-');
  own_card_ = std::string(card);
  if (job_.size == 1) return absl::OkStatus();
  absl::Status status = PutBytes(absl::StrCat(prefix_, job_.rank), card);
  if (job_.rank == 0) status.Update(PutBytes(prefix_ + "secret", AsBytes(RandomSecret())));
  if (status.ok()) status = launcher()->EnterBarrier();
  if (status.ok()) status = launcher()->BarrierIsOver(true).status();
  if (!status.ok()) return status;
  const auto secret = GetBytes(prefix_ + "secret");
  if (!secret.ok() || secret->size() != sizeof job_.secret) {
    return absl::NotFoundError(
        "rank 0 is not an Ingot program; build every part with Ingot's mpicc");
  }
  job_.secret = Load<Secret>(secret->data());
  return absl::OkStatus();
}

absl::StatusOr<std::string> Bootstrap::CardOf(int rank) {
  return rank == job_.rank ? own_card_ : GetBytes(absl::StrCat(prefix_, rank));
}

void Bootstrap::Warn(absl::string_view subject, absl::string_view message) {
  if (!own_launcher() ||
      !launcher()
           ->Tell(absl::StrCat("warn subject=", Fingerprint(subject),
                               " message=", absl::WebSafeBase64Escape(message.substr(0, 2048))))
           .ok())
    Say(absl::StrCat("warning: ", message));
}

void Bootstrap::Condemn(int exit_code, absl::string_view message) {
  std::fflush(nullptr);
  std::string command = absl::StrCat("abort exitcode=", exit_code);
  if (own_launcher()) {
    absl::StrAppend(&command, " message=", absl::WebSafeBase64Escape(message.substr(0, 2048)));
  } else {
    Say(message);
  }
  if (pmi_ && !pmi_->Tell(command).ok() && own_launcher()) Say(message);
}

void Bootstrap::Abort(int exit_code, absl::string_view message) {
  Condemn(exit_code, message);
  _exit(exit_code);
}

}  // namespace ingot
