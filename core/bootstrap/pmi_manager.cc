#include "core/bootstrap/pmi_manager.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/bytes.h"
#include "core/bootstrap/launch_environment.h"
#include "core/bootstrap/pmi_client.h"
#include "platform/memory.h"

namespace ingot {
namespace {

// In base64, with the rest of its command, this fits Slurm's limit of 1,024 bytes a line.
constexpr size_t kBytesPerValue = 540;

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

class PmiManager final : public ProcessManager {
 public:
  PmiManager(Job job, Connection& connection)
      : ProcessManager(std::move(job)),
        pmi_(connection.client),
        // A launcher keeps each key for good, and a rank may join its job more than once.
        prefix_("ingot-" +
                std::string(pmi_.greeting().Number("joins").value_or(connection.joins++), '-')) {
    ReadGreeting();
    nodes_ = LearnLayout();
  }

  int NodeOf(int rank) const override { return nodes_.NodeOf(rank); }
  std::optional<int> ApplicationNumber() override {
    AwaitBarrierIfNeeded().IgnoreError();
    return pmi_.Ask("get_appnum").value_or(PmiLine("")).Number("appnum");
  }
  bool supervises() const override { return pmi_.greeting()["launcher"] == "ingot"; }

  absl::Status Publish(absl::string_view address) override {
    own_address_ = std::string(address);
    if (job_.size == 1 && !std::exchange(joined_, true)) job_.secret = RandomSecret();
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
    barrier_ = which;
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
      if (const auto save = line.Number("save")) notices.save = save;
      if (const auto status = line.Number("status")) notices.status = status;
      const uint64_t job = line.Value<uint64_t>("job").value_or(job_.id());
      for (const absl::string_view word : absl::StrSplit(line["ended"], ',')) {
        if (int rank = 0; absl::SimpleAtoi(word, &rank)) notices.ended.push_back({job, rank});
      }
      if (const auto revoked = line.Value<std::array<uint64_t, 2>>("revoked"))
        notices.revoked.emplace_back(revoked->front(), revoked->back());
      if (const auto decision = line.Value<Ballot>("decided"))
        notices.decisions.push_back(*decision);
      if (const auto number = line.Number("unspawned"))
        spawn_failures_[*number] = line.Decoded("why");
    }
    return notices;
  }

  void ReportBlocked(const Blocked& report) override {
    pmi_.Tell(absl::StrCat("blocked state=", report.state, " balance=", report.balance,
                           " wave=", report.wave, " polling=", report.polling ? 1 : 0,
                           " text=", Encoded(report.description)))
        .IgnoreError();
  }

  void ReportStatus(int number, const RankStatus& status) override {
    pmi_.Tell(absl::StrCat("status number=", number, " state=", status.state, " call=", status.call,
                           " ms=", status.milliseconds, " awaited=", status.awaited,
                           " text=", Encoded(status.details)))
        .IgnoreError();
  }

  absl::StatusOr<SaveRound> Meet(const SaveRound& own, const absl::Status& problem) override {
    const auto answer = pmi_.Ask(absl::StrCat("meet value=", Encoded(AsBytes(own)),
                                              " problem=", Encoded(problem.message())));
    if (!answer.ok()) return answer.status();
    if (const auto sums = answer->Value<SaveRound>("value")) return *sums;
    return absl::AbortedError(answer->Decoded("problem"));
  }

  // `nodes_` stays, as the collectives that are under way were chosen by it, and so is the order of
  // every later reduction.
  void Rejoin() override {
    const bool was_in_barrier = in_barrier();
    const auto settings = Settings::FromEnvironment();
    int fd = -1;
    pmi_ = PmiClient();
    if (!settings.ok() || !absl::SimpleAtoi(absl::NullSafeStringView(std::getenv("PMI_FD")), &fd) ||
        !pmi_.Open(fd).ok())
      Abort(1, "a restored rank cannot reach its launcher");
    platform::NoteLauncher(fd);
    TheConnection().process = getpid();
    const Job here = LoneJob(*settings);
    job_.host = here.host;
    job_.host_id = here.host_id;
    job_.settings = here.settings;
    job_.first_on_node = true;
    ++job_.restores;
    ReadGreeting();
    LearnLayout();
    if (flag_) RaiseFlag();
    if (was_in_barrier) EnterBarrier(barrier_).IgnoreError();
  }

  void CatchUp() override { pmi_.Ask("get_maxes").IgnoreError(); }
  void Accuse(ProcessName name) override { TellValue("accuse", name); }
  void Revoke(uint64_t context, uint64_t members) override {
    TellValue("revoke", std::array{context, members});
  }
  void Cast(const Ballot& ballot) override { TellValue("cast", ballot); }

  int UniverseSize() override {
    const auto answer = supervises() ? pmi_.Ask("get_universe_size") : PmiLine("");
    return answer.value_or(PmiLine("")).Number("size").value_or(job_.size);
  }

  absl::StatusOr<int> Spawn(const SpawnRequest& request) override {
    if (!supervises()) return ProcessManager::Spawn(request);
    absl::Status status = pmi_.Attach(request.Serialize());
    status.Update(pmi_.Tell(absl::StrCat("spawn number=", ++spawns_)));
    if (!status.ok()) return status;
    return spawns_;
  }
  std::optional<std::string> TakeSpawnFailure(int number) override {
    auto found = spawn_failures_.extract(number);
    return found ? std::optional(std::move(found.mapped())) : std::nullopt;
  }
  bool spawned() const override { return pmi_.greeting()["spawned"] == "1"; }
  absl::StatusOr<std::string> ParentPort() override {
    const auto answer = pmi_.Ask("get_parent");
    if (!answer.ok()) return answer.status();
    return answer->Decoded("port");
  }

  bool PublishName(absl::string_view service, absl::string_view port) override {
    return !supervises() || AskOfName("publish_name", service, " port=" + Encoded(port)).ok();
  }
  bool UnpublishName(absl::string_view service) override {
    return supervises() && AskOfName("unpublish_name", service).ok();
  }
  std::optional<std::string> LookUpName(absl::string_view service) override {
    const auto answer = supervises() ? AskOfName("lookup_name", service) : absl::NotFoundError("");
    return answer.ok() ? std::optional(answer->Decoded("port")) : std::nullopt;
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
  void TellValue(const char* command, const auto& value) {
    pmi_.Tell(absl::StrCat(command, " value=", Encoded(AsBytes(value)))).IgnoreError();
  }
  absl::StatusOr<PmiLine> AskOfName(const char* command, absl::string_view service,
                                    absl::string_view more = "") {
    return pmi_.Ask(absl::StrCat(command, " service=", Encoded(service), more));
  }

  void ReadGreeting() {
    if (supervises()) {
      pmi_.Tell("listen").IgnoreError();
      job_.saves = std::string(absl::NullSafeStringView(std::getenv(kSavesVariable)));
    }
    const std::string secret = absl::HexStringToBytes(pmi_.greeting()["secret"]);
    joined_ = gets_wait_ = secret.size() == sizeof job_.secret;
    if (joined_) job_.secret = Load<Secret>(secret.data());
    job_.launcher = pmi_.greeting().Value<uint64_t>("id").value_or(0);
    job_.tolerates_faults = pmi_.greeting()["ft"] == "1";
  }

  NodeMap LearnLayout() {
    NodeMap nodes =
        NodeMap::Parse(pmi_.Get("PMI_process_mapping").value_or("")).value_or(NodeMap());
    job_.ranks_on_node = 0;
    for (int rank = 0; rank < job_.size; ++rank) {
      if (nodes.NodeOf(rank) != nodes.NodeOf(job_.rank)) continue;
      ++job_.ranks_on_node;
      job_.first_on_node &= rank >= job_.rank;
    }
    // Only the launcher knows how many processors there were before it bound this rank.
    const auto told = pmi_.greeting().Number("crowded");
    job_.oversubscribed = told ? *told != 0 : job_.ranks_on_node > sysconf(_SC_NPROCESSORS_ONLN);
    return nodes;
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
  Barrier barrier_ = Barrier::kStart;  // The last that it has entered.
  int spawns_ = 0;
  std::map<int, std::string> spawn_failures_;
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
