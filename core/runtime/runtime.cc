// Joining the job, and leaving it.
#include "core/runtime/runtime.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/diagnostics/backtrace.h"
#include "core/diagnostics/probe_report.h"
#include "core/diagnostics/profile/folder.h"
#include "core/pt2pt/router.h"
#include "core/runtime/components.h"
#include "core/runtime/only_one.h"

namespace ingot {
namespace {

using Barrier = ProcessManager::Barrier;

// Another copy has the connection to the launcher, so this one can only say so and exit.
std::unique_ptr<ProcessManager> ConnectAsOnlyCopy() {
  if (const auto other = DescribeOtherCopy()) {
    Say(*other);
    std::exit(1);
  }
  MarkThisCopyStarted();
  return ProcessManager::Connect();
}

}  // namespace

Runtime::Runtime()
    : manager_(ConnectAsOnlyCopy()),
      peers_(
          manager_->job(),
          [this](int rank) {
            auto address = manager_->AddressOf(rank);
            if (manager_->joined()) router_->StartAccepting();
            return address;
          },
          [this](int rank) { return manager_->NodeOf(rank); }),
      router_(new Router(manager_->job(), peers_, *this)),
      worker_(manager_->job(), *router_, peers_, *this),
      failures_(worker_, *manager_),
      deadlock_watch_(worker_) {
  const Job& job = manager_->job();
  if (job.settings.backtrace) InstallCrashHandlers(peers_.Describe(job.rank));
  if (job.settings.probe) {
    std::fputs(ProbeTable(job.host, ProbeNode(job.settings)).c_str(), stdout);
    manager_->Finalize();
    std::exit(0);
  }
  // Registering for a fence, here or in a transport, is quick only while there is one thread.
  const bool profiles = !ProfileFolder(job.settings).empty();
  // A lone rank has nothing to advance, but its launcher may ask for its status.
  const bool has_company = job.size > 1 || manager_->supervises();
  const bool has_thread =
      ((job.settings.progress && has_company) || profiles || !job.saves.empty()) &&
      ProgressThread::Prepare();
  OpenTransports();
  if (has_thread) StartProgress();
  DefinePredefinedTypes();
  if (profiles && Observe() == nullptr)
    worker_.Abort(
        1, "a profile is asked for, but this program's Ingot was built with --profiler=false");
  current_ = this;
  AttachObserver();
  if (const absl::Status why =
          obstacle_to_saving != nullptr ? obstacle_to_saving() : absl::OkStatus();
      !why.ok())
    Warn("saving", absl::StrCat("this program cannot be saved: ", why.message()));
}

void Runtime::OpenTransports() {
  const auto address = OpenComponents(*router_);
  Check(address.status());
  Check(manager_->Publish(address->Serialize()));
  if (manager_->joined()) router_->StartAccepting();
}

void Runtime::StartProgress() {
  if (manager_->supervises()) progress_thread_.notices = manager_->descriptor();
  progress_thread_.Start(worker_.job().settings.progress);
}

Runtime::~Runtime() { current_ = nullptr; }

void Runtime::Check(const absl::Status& status) {
  if (!status.ok()) worker_.Abort(1, status.message());
}

Runtime& Runtime::BeginWorld() {
  const bool fresh = current_ == nullptr;
  Runtime& runtime = fresh ? *new Runtime : *current_;
  runtime.world_open_ = true;
  runtime.Check(runtime.manager_->EnterBarrier(Barrier::kStart));
  // Other ranks may need this one's part in a session before they come to MPI_Init.
  if (!fresh) return runtime;
  runtime.Check(runtime.manager_->AwaitBarrier());
  runtime.router_->StartAccepting();
  // A part of the profile names its job, whose name may have come only with that barrier.
  if (Observer::current != nullptr && !runtime.manager_->supervises())
    Observer::current->Write(false);
  if (runtime.worker_.job().rank == 0) PrintWarningsOfJob(runtime.worker_.job(), runtime.peers_);
  return runtime;
}

Runtime& Runtime::OpenSession() {
  if (current_ == nullptr) {
    Runtime& runtime = *new Runtime;
    const Job& job = runtime.worker_.job();
    // Rank 0 would have to wait for the other nodes to gather their warnings.
    const Address own = runtime.peers_.AddressOf(job.rank).value_or(Address());
    for (const std::string& warning : own.warnings) {
      if (job.first_on_node) runtime.Warn(warning, absl::StrCat(job.host, ": ", warning));
    }
  }
  ++current_->sessions_;
  return *current_;
}

// If any rank has a session open, all stay in the job, as any may yet open one and talk to it.
void Runtime::EndWorld() {
  Runtime& runtime = *current_;
  runtime.AwaitOthers(Barrier::kFinalize);
  runtime.world_open_ = false;
  if (runtime.worker_.is_doomed() || !runtime.manager_->FlagIsRaised()) return runtime.Leave();
  runtime.leaving_ = false;
  if (exiting_) OnExit();
}

void Runtime::CloseSession() {
  --current_->sessions_;
  if (exiting_) OnExit();
}

// An exit handler that runs later may still close what is open, and then that leaves the job. A
// process that exits in the middle of its work must not wait for the others.
void Runtime::OnExit() {
  exiting_ = true;
  if (current_ == nullptr || current_->world_open_ || current_->sessions_ != 0) return;
  current_->AwaitOthers(Barrier::kExit);
  current_->Leave();
}

// Other ranks may still need this one's data, credits or connections, so it goes on serving them.
void Runtime::AwaitOthers(Barrier which) {
  const auto await_barrier = [this] {
    worker_.SleepUntil([this] { return !manager_->in_barrier() || failures_.job_is_ending(); });
  };
  if (Observer::current != nullptr) Observer::current->Write(true);
  await_barrier();
  bool has_session = sessions_ != 0;
  if (!manager_->supervises()) has_session = AgreeByMessages(has_session);
  if (worker_.is_doomed() || failures_.job_is_ending()) return;
  if (has_session) manager_->RaiseFlag();
  leaving_ = true;
  Check(manager_->EnterBarrier(which));
  await_barrier();
}

// Within another launcher's barrier no address can be fetched, so no rank may need a new
// connection by then. This barrier comes first, and tells all whether `any` was true for one.
bool Runtime::AgreeByMessages(bool any) {
  const Job& job = worker_.job();
  constexpr ContextId kContext = context::In(context::Space::kShutdown, 0);
  for (int distance = 1; distance < job.size && !worker_.is_doomed(); distance *= 2) {
    const int from = (job.rank - distance + job.size) % job.size;
    bool heard = false;
    Request send{Buffer::OfBytes(&any, sizeof any), {kContext, job.rank, 0}};
    Request receive{Buffer::OfBytes(&heard, sizeof heard), {kContext, from, 0}};
    worker_.Receive(&receive);
    worker_.Send((job.rank + distance) % job.size, &send);
    worker_.WaitUntil([&] { return send.done() && receive.done(); });
    any |= heard;
  }
  return any;
}

void Runtime::Leave() {
  leaving_ = true;
  failures_.AbortUnlessLauncherWill();
  while (worker_.Progress()) continue;  // For receives whose requests were freed.
  CheckCollectives(true);
  if (worker_.job().settings.report) {
    for (const auto& [path, traffic] : worker_.TrafficByPath()) {
      Say(absl::StrCat("rank ", worker_.job().rank, ": ", path, " ", traffic.transfers,
                       " messages ", traffic.bytes, " bytes"));
    }
  }
  if (Observer::current != nullptr) Observer::current->Detach(!failures_.job_is_ending());
  if (!failures_.job_is_ending()) worker_.PartFromForeigners();
  manager_->Finalize();
  delete this;
}

}  // namespace ingot
