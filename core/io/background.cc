#include "core/io/background.h"

#include "platform/host.h"

namespace ingot::io {

Background::Outcome Background::Submit(std::packaged_task<int64_t()> access) {
  Outcome outcome = last_ = access.get_future();
  std::unique_lock lock(mutex_);
  running_ = running_ || StartThread();
  if (running_) {
    queue_.push_back(std::move(access));
  } else {
    lock.unlock();
    access();
  }
  return outcome;
}

bool Background::StartThread() {
  if (!doorbell_) {
    auto pipe = platform::MakePipe();
    if (!pipe.ok()) return false;
    worker_.waiter().Attach(doorbell_.emplace(word_, *std::move(pipe)));
  }
  if (thread_) pthread_join(*thread_, nullptr);
  thread_ = platform::StartThread([this] { Run(); });
  return thread_.has_value();
}

void Background::Run() {
  own_presence.helper = true;
  std::unique_lock lock(mutex_);
  for (; !queue_.empty(); queue_.pop_front()) {
    std::packaged_task<int64_t()>& access = queue_.front();
    lock.unlock();
    access();
    doorbell_->Ring();
    lock.lock();
  }
  running_ = false;
}

void Background::Drain() const {
  if (!busy()) return;
  const Outcome last = last_;
  worker_.WaitUntil([&] { return IsDone(last); });
}

void Background::Close() {
  if (thread_) pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
  if (doorbell_) worker_.waiter().Detach(*doorbell_);
  doorbell_.reset();
}

}  // namespace ingot::io
