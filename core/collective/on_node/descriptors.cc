#include "core/collective/on_node/descriptors.h"

#include <cerrno>

#include "core/collective/values.h"
#include "platform/local_socket.h"
#include "platform/network.h"

namespace ingot::collective {
namespace {

using platform::UniqueFd;

// Other threads, and other ranks' work in the background, go on meanwhile. The state is the
// caller's own.
template <class Done>
void PollUntil(Worker& worker, Done done) {
  while (!done()) {
    worker.Poll();
    LibraryLock::Yield();
  }
}

void Fetch(Worker& worker, const std::string& name, std::span<UniqueFd> descriptors,
           const char* what) {
  UniqueFd socket;
  PollUntil(worker, [&] {
    socket = Demand(platform::ConnectLocal(name), MPI_ERR_RMA_SHARED);
    return bool{socket};
  });
  for (UniqueFd& each : descriptors) {
    char byte = 0;
    ssize_t got = 0;
    PollUntil(worker, [&] {
      got = platform::ReceiveDescriptor(socket.get(), &byte, 1, &each);
      return got >= 0 || !platform::ShouldRetry();
    });
    Require(bool{each}, MPI_ERR_RMA_SHARED, "cannot receive ", what, ": ",
            got > 0 ? "no descriptor is free; raise ulimit -n" : "the rank that holds it hung up");
  }
}

// It serves until all have finished, in whichever way.
void Serve(Worker& worker, UniqueFd listener, std::span<UniqueFd> descriptors, const char* what,
           const Schedule& finished) {
  UniqueFd caller;
  size_t given = 0;
  PollUntil(worker, [&] {
    if (!caller) {
      caller = platform::Accept(listener.get());
      if (!caller && errno == EMFILE)
        Fail(MPI_ERR_RMA_SHARED,
             std::string(platform::ErrnoStatus(absl::StrCat("cannot share ", what)).message()));
      given = caller && platform::PeerOfSameUser(caller.get()) ? 0 : descriptors.size();
    }
    while (given < descriptors.size() &&
           platform::SendDescriptor(caller.get(), "", 1, descriptors[given].get()).value_or(true))
      ++given;
    if (given == descriptors.size()) caller = {};
    return finished.done();
  });
}

}  // namespace

void ShareDescriptors(Communicator& node, std::span<UniqueFd> descriptors, const char* what) {
  const std::string name =
      absl::StrCat("ingot-share-", absl::Hex(Share(node, Load<uint64_t>(RandomSecret().data()))));
  UniqueFd listener;
  Together(node, [&] {
    if (node.rank == 0) listener = Demand(platform::ListenLocal(name), MPI_ERR_RMA_SHARED);
  });
  Failure failure = Failure::kNone;
  if (node.rank != 0) Attempt(failure, [&] { Fetch(node.worker, name, descriptors, what); });
  Schedule finished;
  finished.Begin(CollectiveCall(node));
  PlanBarrier(finished);
  finished.Number();
  finished.Start();
  if (node.rank == 0) {
    Attempt(failure, [&] { Serve(node.worker, std::move(listener), descriptors, what, finished); });
    platform::ForgetLocal(name);
  }
  node.worker.WaitUntil([&] { return finished.done(); });
  Agree(node, Recall(failure));
}

}  // namespace ingot::collective
