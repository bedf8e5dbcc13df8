#include "core/bootstrap/pmi_manager.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/bytes.h"
#include "core/bootstrap/launch_environment.h"
#include "core/bootstrap/pmi_client.h"

namespace ingot {
namespace {

// In base64, with the rest of its command, this fits Slurm's limit of 1,024 bytes a line.
constexpr size_t kBytesPerValue = 540;
constexpr size_t kLongestMessage = 2048;

// Slurm and Hydra hang up at PMI's finalize, yet a session may be opened after MPI_Finalize. So
// there the connection is kept, and finalized as the process exits.
struct Connection {
  PmiClient client;
  pid_t process = getpid();
  int joins = 0;
  bool open = false;
  bool owes_finalize = false;
  bool exiting = false;
};

Connection& TheConnection() {
  static auto* connection = new Connection;
  return *connection;
}

[[gnu::destructor(101)]] void FinalizeAtExit() {
  Connection& connection = TheConnection();
  connection.exiting = true;
  if (std::exchange(connection.owes_finalize, false) && connection.process == getpid())
    connection.client.Ask("finalize").IgnoreError();
}

// Launchers read output through a pipe, where stdio would hold it back, and lose it in a crash.
void FlushOutputByLine() {
  struct stat facts {};
  if (fstat(STDOUT_FILENO, &facts) == 0 && S_ISFIFO(facts.st_mode)) {
    std::fflush(stdout);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }
}

std::string Encoded(absl::string_view text) {
  return absl::WebSafeBase64Escape(text.substr(0, kLongestMessage));
}

class PmiManager final : public ProcessManager {
 public:
  PmiManager(Job job, Connection& connection)
      : ProcessManager(std::move(job)),
        pmi_(connection.client),
        // A launcher keeps each key for good, and a rank may join its job more than once.
        prefix_("ingot-" +
                std::string(pmi_.greeting().Number("joins").value_or(connection.joins++), '-')) {
    if (supervises()) pmi_.Tell("listen").IgnoreError();
    const std::string secret = absl::HexStringToBytes(pmi_.greeting()["secret"]);
    joined_ = gets_wait_ = secret.size() == sizeof job_.secret;
    if (joined_) job_.secret = Load<Secret>(secret.data());
    LearnLayout();
  }

  int NodeOf(int rank) const override { return nodes_.NodeOf(rank); }
  std::optional<int> ApplicationNumber() override {
    AwaitBarrierIfNeeded().IgnoreError();
    return pmi_.Ask("get_appnum").value_or(PmiLine("")).Number("appnum");
  }
  bool supervises() const override { return pmi_.greeting()["launcher"] == "ingot"; }

  absl::Status Publish(absl::string_view address) override {
    own_address_ = std::string(address);
    joined_ |= job_.size == 1;
    if (job_.size == 1) return absl::OkStatus();
    absl::Status status = Put(absl::StrCat(prefix_, job_.rank), address);
    if (joined_) return status;
    if (job_.rank == 0) status.Update(Put(prefix_ + "secret", AsBytes(RandomSecret())));
    // Only a barrier makes the keys visible. Its end is awaited when one of them is needed.
    return status.ok() ? pmi_.EnterBarrier() : status;
  }

  absl::StatusOr<std::string> AddressOf(int rank) override {
    if (rank == job_.rank) return own_address_;
    if (absl::Status status = AwaitBarrierIfNeeded(); !status.ok()) return status;
    auto address =
        Get(absl::StrCat(prefix_, rank), gets_wait_ ? absl::StrCat(" wait=1 rank=", rank) : "");
    if (!absl::IsNotFound(address.status())) return address;
    return absl::NotFoundError("it has exited without starting MPI, or is not an Ingot program");
  }
  bool joined() const override { return joined_; }

  absl::Status EnterBarrier(Barrier which) override {
    if (job_.size == 1 || (which == Barrier::kStart && !gets_wait_)) return absl::OkStatus();
    return pmi_.EnterBarrier(which == Barrier::kExit && gets_wait_ ? " leaving=1" : "");
  }
  bool in_barrier() const override { return pmi_.in_barrier(); }
  // Some launchers refuse a key that is there already, which does no harm.
  void RaiseFlag() override {
    Put(prefix_ + "flag", "1").IgnoreError();
    flag_ = true;
  }
  bool FlagIsRaised() override { return flag_ || (job_.size > 1 && Get(prefix_ + "flag").ok()); }

  absl::Status Poll(bool wait) override {
    if (absl::Status status = pmi_.Receive(wait); !status.ok() || joined_ || in_barrier())
      return status;
    const auto secret = Get(prefix_ + "secret");
    if (!secret.ok() || secret->size() != sizeof job_.secret)
      return absl::NotFoundError(
          "rank 0 is not an Ingot program; build every part with Ingot's mpicc");
    job_.secret = Load<Secret>(secret->data());
    joined_ = true;
    return absl::OkStatus();
  }
  int descriptor() const override { return pmi_.fd(); }

  Notices TakeNotices() override {
    Notices notices;
    for (const PmiLine& line : pmi_.TakeNotices()) {
      if (const auto wave = line.Number("wave")) notices.wave = wave;
      for (const absl::string_view word : absl::StrSplit(line["ended"], ',')) {
        if (int rank = 0; absl::SimpleAtoi(word, &rank) && rank >= 0 && rank < job_.size)
          notices.ended.push_back(rank);
      }
    }
    return notices;
  }

  void ReportBlocked(const Blocked& report) override {
    pmi_.Tell(absl::StrCat("blocked state=", report.state, " balance=", report.balance,
                           " wave=", report.wave, " text=", Encoded(report.description)))
        .IgnoreError();
  }

  void Warn(absl::string_view subject, absl::string_view message) override {
    if (!supervises() || !pmi_.Tell(absl::StrCat("warn subject=", Fingerprint(subject),
                                                 " message=", Encoded(message)))
                              .ok())
      ProcessManager::Warn(subject, message);
  }

  void RequestAbort(int exit_code, absl::string_view message) override {
    const std::string command = absl::StrCat("abort exitcode=", exit_code);
    std::fflush(nullptr);
    if (supervises() && pmi_.Tell(command + " message=" + Encoded(message)).ok()) return;
    ProcessManager::RequestAbort(exit_code, message);
    pmi_.Tell(command).IgnoreError();
  }

  void Finalize() override {
    Connection& connection = TheConnection();
    connection.open = connection.owes_finalize = !supervises() && !connection.exiting;
    if (!connection.open) pmi_.Ask("finalize").IgnoreError();
  }

 private:
  void LearnLayout() {
    nodes_ = NodeMap::Parse(pmi_.Get("PMI_process_mapping").value_or("")).value_or(NodeMap());
    job_.ranks_on_node = 0;
    for (int rank = 0; rank < job_.size; ++rank) {
      if (nodes_.NodeOf(rank) != nodes_.NodeOf(job_.rank)) continue;
      ++job_.ranks_on_node;
      job_.first_on_node &= rank >= job_.rank;
    }
    // Only the launcher knows how many processors there were before it bound this rank.
    const auto told = pmi_.greeting().Number("crowded");
    job_.oversubscribed = told ? *told != 0 : job_.ranks_on_node > sysconf(_SC_NPROCESSORS_ONLN);
  }

  // PMI-1 allows no other command within a barrier. Only Ingot's launcher serves them there.
  absl::Status AwaitBarrierIfNeeded() { return gets_wait_ ? absl::OkStatus() : AwaitBarrier(); }

  // A value that ends in '+' continues under its key with a '+' added.
  absl::Status Put(const std::string& key, absl::string_view bytes) {
    const bool more = bytes.size() > kBytesPerValue;
    const absl::Status status = pmi_.Put(
        key, absl::WebSafeBase64Escape(bytes.substr(0, kBytesPerValue)) + (more ? "+" : ""));
    return status.ok() && more ? Put(key + "+", bytes.substr(kBytesPerValue)) : status;
  }

  absl::StatusOr<std::string> Get(const std::string& key, const std::string& options = "") {
    auto value = pmi_.Get(key + options);
    if (!value.ok()) return value;
    absl::string_view text = *value;
    const bool more = absl::ConsumeSuffix(&text, "+");
    std::string bytes;
    if (!absl::WebSafeBase64Unescape(text, &bytes))
      return absl::DataLossError(absl::StrCat("the launcher garbled the value of ", key));
    if (!more) return bytes;
    auto rest = Get(key + "+", options);
    return rest.ok() ? bytes + *rest : rest;
  }

  PmiClient& pmi_;
  std::string prefix_;  // Of its keys.
  NodeMap nodes_;
  bool gets_wait_;  // The launcher answers a get once the key is put, so it needs no barrier.
  bool joined_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ProcessManager>> ConnectToPmi(const Job& alone) {
  const auto found = FindLauncher();
  if (!found.ok()) return found.status();
  if (!*found) return nullptr;
  Connection& connection = TheConnection();
  if (!connection.open) {
    if (absl::Status status = connection.client.Open((*found)->fd); !status.ok()) return status;
  }
  connection.open = true;
  connection.owes_finalize = false;
  FlushOutputByLine();
  Job job = alone;
  job.rank = (*found)->rank;
  job.size = (*found)->size;
  return std::make_unique<PmiManager>(std::move(job), connection);
}

}  // namespace ingot
