#include "core/bootstrap/pmix_manager.h"

#include <pmix.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "platform/handles.h"

namespace ingot {
namespace {

// A server may refuse a client that comes back, yet a session may be opened after MPI_Finalize. So
// the connection is kept, and finalized as the process exits.
struct PmixClient {
  pmix_proc_t self{};
  pid_t process = 0;
  int joins = 0;
  bool owes_finalize = false;
  platform::FdPair fences;  // PMIx's own thread writes the outcome of each fence here.
};

PmixClient& ThePmixClient() {
  static auto* client = new PmixClient;
  return *client;
}

[[gnu::destructor(101)]] void FinalizePmixAtExit() {
  if (ThePmixClient().owes_finalize && ThePmixClient().process == getpid())
    PMIx_Finalize(nullptr, 0);
}

absl::Status CheckPmix(pmix_status_t status, absl::string_view what) {
  return status == PMIX_SUCCESS ? absl::OkStatus()
                                : absl::UnavailableError(absl::StrCat("PMIx cannot ", what, ": ",
                                                                      PMIx_Error_string(status)));
}

class PmixManager final : public ProcessManager {
 public:
  PmixManager(Job job, PmixClient& client)
      : ProcessManager(std::move(job)),
        client_(client),
        prefix_(absl::StrCat("ingot-", client.joins++)) {
    job_.rank = static_cast<int>(client.self.rank);
    job_.size = Number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE).value_or(0);
    job_.ranks_on_node = std::max(Number(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE).value_or(1), 1);
    job_.first_on_node = Number(job_.rank, PMIX_LOCAL_RANK).value_or(0) == 0;
    job_.oversubscribed = job_.ranks_on_node > sysconf(_SC_NPROCESSORS_ONLN);
  }

  // By the host's name, as Slurm gives PMIX_NODEID only for the ranks of the asker's own node.
  int NodeOf(int rank) const override {
    const auto [entry, is_new] = nodes_.try_emplace(rank, rank);
    const auto host = is_new ? Value(rank, PMIX_HOSTNAME) : nullptr;
    if (host != nullptr && host->type == PMIX_STRING)
      entry->second = static_cast<int>(Fingerprint(host->data.string) >> 33);
    return entry->second;
  }
  std::optional<int> ApplicationNumber() override { return Number(job_.rank, PMIX_APPNUM); }

  // Only a fence is sure to make the keys visible. Its end is awaited when one of them is needed.
  absl::Status Publish(absl::string_view address) override {
    own_address_ = std::string(address);
    absl::Status status = Put(prefix_, address);
    if (job_.rank == 0) status.Update(Put(prefix_ + "-secret", AsBytes(RandomSecret())));
    status.Update(CheckPmix(PMIx_Commit(), "publish this rank's address"));
    return status.ok() ? Fence() : status;
  }

  absl::StatusOr<std::string> AddressOf(int rank) override {
    if (rank == job_.rank) return own_address_;
    if (absl::Status status = joined_ ? absl::OkStatus() : AwaitBarrier(); !status.ok())
      return status;
    return Get(rank, prefix_);
  }

  bool joined() const override { return joined_; }
  absl::Status EnterBarrier(Barrier which) override {
    return which == Barrier::kStart ? absl::OkStatus() : Fence();
  }
  bool in_barrier() const override { return in_fence_; }
  int descriptor() const override { return client_.fences.first.get(); }

  absl::Status Poll(bool wait) override {
    pollfd ready{.fd = descriptor(), .events = POLLIN};
    pmix_status_t outcome = PMIX_SUCCESS;
    if (!in_fence_ || poll(&ready, 1, wait ? -1 : 0) <= 0 ||
        read(descriptor(), &outcome, sizeof outcome) != sizeof outcome)
      return absl::OkStatus();
    in_fence_ = false;
    if (outcome != PMIX_SUCCESS || joined_) return CheckPmix(outcome, "wait for the other ranks");
    const auto secret = Get(0, prefix_ + "-secret");
    if (!secret.ok() || secret->size() != sizeof job_.secret)
      return absl::NotFoundError(
          "rank 0 is not an Ingot program; build every part with Ingot's mpicc");
    job_.secret = Load<Secret>(secret->data());
    joined_ = true;
    return absl::OkStatus();
  }

  void RequestAbort(int exit_code, absl::string_view message) override {
    ProcessManager::RequestAbort(exit_code, message);
    PMIx_Abort(exit_code, "", nullptr, 0);
  }
  void Finalize() override { client_.owes_finalize = true; }

 private:
  struct Release {
    void operator()(pmix_value_t* value) const {
      if (value->type == PMIX_BYTE_OBJECT) std::free(value->data.bo.bytes);
      if (value->type == PMIX_STRING) std::free(value->data.string);
      std::free(value);
    }
  };

  std::unique_ptr<pmix_value_t, Release> Value(pmix_rank_t rank, const char* key) const {
    pmix_proc_t owner = client_.self;
    owner.rank = rank;
    pmix_value_t* value = nullptr;
    return std::unique_ptr<pmix_value_t, Release>(
        PMIx_Get(&owner, key, nullptr, 0, &value) == PMIX_SUCCESS ? value : nullptr);
  }

  std::optional<int> Number(pmix_rank_t rank, const char* key) const {
    const auto value = Value(rank, key);
    if (value == nullptr) return std::nullopt;
    return value->type == PMIX_UINT16 ? value->data.uint16 : static_cast<int>(value->data.uint32);
  }

  absl::StatusOr<std::string> Get(int rank, const std::string& key) const {
    const auto value = Value(rank, key.c_str());
    if (value == nullptr || value->type != PMIX_BYTE_OBJECT)
      return absl::NotFoundError("it has exited without starting MPI, or is not an Ingot program");
    return std::string(value->data.bo.bytes, value->data.bo.size);
  }

  static absl::Status Put(const std::string& key, absl::string_view bytes) {
    pmix_value_t value{.type = PMIX_BYTE_OBJECT};
    value.data.bo = {const_cast<char*>(bytes.data()), bytes.size()};
    return CheckPmix(PMIx_Put(PMIX_GLOBAL, key.c_str(), &value), "store this rank's address");
  }

  // One that collects no data has been seen to wait, under Slurm, only for the ranks of one node.
  absl::Status Fence() {
    static pmix_info_t collect{.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {.flag = true}}};
    const auto done = [](pmix_status_t outcome, void*) {
      platform::WriteAll(ThePmixClient().fences.second.get(), AsBytes(outcome)).IgnoreError();
    };
    const pmix_status_t status = PMIx_Fence_nb(nullptr, 0, &collect, 1, done, nullptr);
    in_fence_ = status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
    if (status == PMIX_OPERATION_SUCCEEDED) done(PMIX_SUCCESS, nullptr);
    return in_fence_ ? absl::OkStatus() : CheckPmix(status, "start a fence");
  }

  PmixClient& client_;
  std::string prefix_;  // Of its keys.
  mutable absl::flat_hash_map<int, int> nodes_;
  bool in_fence_ = false;
  bool joined_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ProcessManager>> ConnectToPmix(const Job& alone) {
  // A launcher that offers PMI-1 too may be running inside one that offered PMIx.
  if (std::getenv("PMIX_RANK") == nullptr || std::getenv("PMI_FD") != nullptr) return nullptr;
  PmixClient& client = ThePmixClient();
  if (client.process == 0) {
    auto pipe = platform::MakePipe();
    if (!pipe.ok()) return pipe.status();
    client.fences = *std::move(pipe);
    // Its components are linked in, and those of the system's PMIx could not be loaded.
    setenv("PMIX_MCA_mca_base_component_disable_dlopen", "1", 0);
    const absl::Status status =
        CheckPmix(PMIx_Init(&client.self, nullptr, 0), "reach its launcher");
    if (!status.ok()) {
      return absl::UnavailableError(
          absl::StrCat(status.message(),
                       "; use Ingot's mpiexec or 'srun --mpi=pmi2', or to run as one rank "
                       "unset PMIX_RANK"));
    }
    client.process = getpid();
  }
  client.owes_finalize = false;
  auto manager = std::make_unique<PmixManager>(alone, client);
  if (manager->job().rank >= manager->job().size)
    return absl::UnavailableError("PMIx does not tell the size of the job");
  return manager;
}

Component ProbePmix() {
  const absl::string_view version = PMIx_Get_version();
  return {
      .name = "pmix",
      .usable = true,
      .devices = {{"client", {{"version", std::string(version.substr(0, version.find(" (")))}}}}};
}

}  // namespace ingot
