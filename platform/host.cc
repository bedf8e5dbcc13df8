#include "platform/host.h"

#include <unistd.h>

#include <csignal>
#include <memory>

namespace ingot::platform {

std::string HostName() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

std::optional<pthread_t> StartThread(std::function<void()> work) {
  using Work = std::function<void()>;
  const auto run = [](void* given) -> void* {
    (*std::unique_ptr<Work>(static_cast<Work*>(given)))();
    return nullptr;
  };
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  auto* given = new Work(std::move(work));
  const bool started = pthread_create(&thread, nullptr, run, given) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) return thread;
  delete given;
  return std::nullopt;
}

}  // namespace ingot::platform
