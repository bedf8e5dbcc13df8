// Carries out a file's non-blocking accesses in order, on a thread that lasts while there are any.
#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <optional>

#include "core/pt2pt/doorbell.h"
#include "core/pt2pt/worker.h"

namespace ingot::io {

class Background {
 public:
  // The number of bytes that were moved, or the Error.
  using Outcome = std::shared_future<int64_t>;

  static bool IsDone(const Outcome& outcome) {
    return outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  explicit Background(Worker& worker) : worker_(worker) {}
  Background(const Background&) = delete;
  ~Background() { Close(); }

  bool busy() const { return last_.valid() && !IsDone(last_); }

  // `access` runs without the library lock, so it may touch no reference count. With no thread to
  // be had, it runs now.
  Outcome Submit(std::packaged_task<int64_t()> access);

  // Waits for all that were submitted. It gives up the library lock.
  void Drain() const;
  void Close();

 private:
  bool StartThread();
  void Run();

  Worker& worker_;
  Doorbell::Word word_ = 0;
  std::optional<Doorbell> doorbell_;
  std::optional<pthread_t> thread_;
  Outcome last_;

  std::mutex mutex_;  // Guards the next two.
  std::deque<std::packaged_task<int64_t()>> queue_;
  bool running_ = false;
};

}  // namespace ingot::io
