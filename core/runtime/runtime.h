// This process's membership of its job. It owns the process manager, the peer table, the failure
// detector and the worker, and it is shared by the world model and all sessions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/bootstrap/process_manager.h"
#include "core/diagnostics/deadlock.h"
#include "core/diagnostics/observer.h"
#include "core/pt2pt/worker.h"
#include "core/runtime/failure_detector.h"
#include "core/runtime/fault_tolerance.h"
#include "core/runtime/progress_thread.h"

namespace ingot {

class Runtime final : private Supervisor {
 public:
  // Null while this process is not in its job.
  static Runtime* Current() { return current_; }

  // Each joins the job if this process is not in it, or ends the job with a message. The world
  // model begins and ends on all ranks together; a session waits for no other rank.
  static Runtime& BeginWorld();
  static void EndWorld();
  static Runtime& OpenSession();
  static void CloseSession();
  // A process that has used sessions may open another, so it stays in its job until it exits.
  static void OnExit();

  Worker& worker() { return worker_; }
  ProcessManager& process_manager() { return *manager_; }
  FaultTolerance& fault_tolerance() { return fault_tolerance_; }
  DeadlockWatch& deadlock_watch() { return deadlock_watch_; }

  // Starts to count calls, if nothing has yet. Null in a build without the profile.
  static Observer* Observe();

  // For saving the process, once it is quiet. `meet` waits for the other ranks.
  void CloseTransports();
  void ReopenTransports(absl::FunctionRef<void()> meet);
  // Set in a program that can be saved.
  static inline void (*save_rank)(Runtime& runtime, int save) = nullptr;
  static inline absl::Status (*obstacle_to_saving)() = nullptr;

 private:
  Runtime();
  ~Runtime();

  // runtime.cc
  void Check(const absl::Status& status);
  void OpenTransports();
  void StartProgress();
  bool AgreeByMessages(bool any);
  void AwaitOthers(ProcessManager::Barrier which);
  void Leave();

  // requests.cc
  void AttachObserver();
  void ServeRequests();

  // supervision.cc
  void Abort(int exit_code, absl::string_view message) override;
  void Warn(const std::string& subject, const std::string& message) override;
  void OnUnreachable(int peer, const std::string& message) override;
  void AwaitJob() override;
  void OnPeersChanged() override;
  void OnRevoked(ContextId context, uint64_t members) override {
    fault_tolerance_.OnRevoked(context, members);
  }
  int descriptor() const override { return manager_->descriptor(); }
  void Housekeep(bool readable) override;
  void OnLongWait(Sleeper& sleeper) override;
  void OnIdlePoll() override;
  void OnWaited(int peer, Clock::duration time) override {
    Observer::current->OnWaited(peer, time);
  }
  void OnMessage(int peer, int64_t bytes) override { Observer::current->OnMessage(peer, bytes); }
  void OnHistoryTurn() override;
  DeadlockWatch::Phase phase() const;
  void CheckCollectives(bool idle);

  static inline Runtime* current_ = nullptr;
  static inline bool exiting_ = false;

  std::unique_ptr<ProcessManager> manager_;
  PeerTable peers_;
  std::unique_ptr<Router> router_;
  Worker worker_;
  FailureDetector failures_;
  FaultTolerance fault_tolerance_{worker_, *manager_, failures_};
  DeadlockWatch deadlock_watch_;

  bool world_open_ = false;
  int sessions_ = 0;
  bool leaving_ = false;  // Peers may be closing their connections, which is then no failure.
  bool saving_ = false;
  int last_save_ = 0;
  std::vector<std::string> warned_of_;
  ProgressThread progress_thread_{worker_};  // It stops before anything else goes.
};

}  // namespace ingot
