#include "tools/run/pmi_listener.h"

#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/job.h"
#include "platform/local_socket.h"

namespace ingot::run {
namespace {

// More wait in the socket's backlog, where they take no descriptor.
constexpr size_t kMostCallers = 16;

}  // namespace

PmiListener::PmiListener() {
  const std::string name = absl::StrCat("ingot-agent-", Fingerprint(AsBytes(RandomSecret())));
  auto socket = platform::ListenLocal(name);
  if (!socket.ok()) return;
  name_ = name;
  socket_ = *std::move(socket);
}

PmiListener::~PmiListener() { platform::ForgetLocal(name_); }

void PmiListener::AppendTo(std::vector<pollfd>& set) const {
  if (callers_.size() < kMostCallers) set.push_back({.fd = socket_.get(), .events = POLLIN});
  for (const platform::UniqueFd& caller : callers_)
    set.push_back({.fd = caller.get(), .events = POLLIN});
}

void PmiListener::Serve(absl::FunctionRef<platform::UniqueFd(int)> connect) {
  if (callers_.size() < kMostCallers) {
    platform::UniqueFd caller(accept(socket_.get(), nullptr, nullptr));
    if (caller && platform::PeerOfSameUser(caller.get())) {
      platform::SetNonBlocking(caller.get());
      callers_.push_back(std::move(caller));
    }
  }
  // The caller hangs up first, so that it never takes the end for a refusal.
  std::erase_if(callers_, [&](const platform::UniqueFd& caller) {
    int rank = 0;
    const ssize_t got = recv(caller.get(), &rank, sizeof rank, 0);
    if (got != sizeof rank) return got >= 0 || !platform::ShouldRetry();
    const platform::UniqueFd fresh = connect(rank);
    return !fresh || !platform::SendDescriptor(caller.get(), "", 1, fresh.get()).value_or(false);
  });
}

}  // namespace ingot::run
