#include "core/window/node_memory.h"

#include <unistd.h>

#include <cerrno>

#include "core/base/text.h"
#include "core/collective/values.h"
#include "platform/local_socket.h"
#include "platform/network.h"

namespace ingot::rma {
namespace {

using platform::UniqueFd;

template <class T>
T Demand(absl::StatusOr<T> result, int code) {
  Require(result.ok(), code, result.status().message());
  return *std::move(result);
}

// Other threads, and other ranks' work in the background, go on meanwhile. The state is the
// caller's own, as no other thread has the window yet.
template <class Done>
void PollUntil(Worker& worker, Done done) {
  while (!done()) {
    worker.Poll();
    LibraryLock::Yield();
  }
}

// Rank 0 gives its descriptor to each of the others.
void HandOut(Communicator& node, UniqueFd& memory) {
  const std::string name = absl::StrCat(
      "ingot-window-", absl::Hex(collective::Share(node, Load<uint64_t>(RandomSecret().data()))));
  UniqueFd listener;
  collective::Together(node, [&] {
    if (node.rank == 0) listener = Demand(platform::ListenLocal(name), MPI_ERR_RMA_SHARED);
  });
  char byte = 0;
  Error own{MPI_SUCCESS};
  try {
    UniqueFd socket;
    ssize_t got = 0;
    PollUntil(node.worker, [&] {
      if (node.rank == 0) return true;
      if (!socket) socket = Demand(platform::ConnectLocal(name), MPI_ERR_RMA_SHARED);
      return socket && ((got = platform::ReceiveDescriptor(socket.get(), &byte, 1, &memory)) >= 0 ||
                        !platform::ShouldRetry());
    });
    Require(bool{memory}, MPI_ERR_RMA_SHARED, "cannot receive a window's memory: ",
            got > 0 ? "no descriptor is free; raise ulimit -n" : "the rank that holds it hung up");
  } catch (const Error& error) {
    own = error;
  }
  // It serves until all have finished, in whichever way.
  Schedule finished;
  finished.Begin(CollectiveCall(node));
  collective::PlanBarrier(finished);
  finished.Number();
  finished.Start();
  UniqueFd caller;
  PollUntil(node.worker, [&] {
    if (listener && !caller) {
      caller = platform::Accept(listener.get());
      if (!caller && errno == EMFILE) {
        own = {MPI_ERR_RMA_SHARED,
               std::string(platform::ErrnoStatus("cannot share a window's memory").message())};
        listener = {};
      }
    }
    if (caller && (!platform::PeerOfSameUser(caller.get()) ||
                   platform::SendDescriptor(caller.get(), &byte, 1, memory.get()).value_or(true)))
      caller = {};
    return finished.done();
  });
  if (node.rank == 0) platform::ForgetLocal(name);
  collective::Agree(node, own);
}

}  // namespace

NodeMemory::NodeMemory(Communicator& node, int64_t own_bytes, bool back_to_back) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const auto whole_pages = [&](int64_t bytes) { return CheckedSum(bytes, page - 1) / page * page; };
  const int64_t lock_bytes = node.size * static_cast<int64_t>(sizeof(Locks));
  int64_t end = whole_pages(lock_bytes);
  for (const int64_t bytes : collective::Collect(node, own_bytes)) {
    starts_.push_back(end);
    end = CheckedSum(end, back_to_back ? bytes : whole_pages(bytes));
  }
  UniqueFd fd;
  collective::Together(node, [&] {
    if (node.rank != 0) return;
    // Past this, taking the pages would wake the kernel's killer rather than fail.
    const uint64_t available = end > 1 << 20 ? platform::AvailableMemory() : UINT64_MAX;
    Require(std::cmp_less_equal(end, available), MPI_ERR_NO_MEM, "the window needs ", end >> 20,
            " MiB on this node, which has ", available >> 20, " MiB available");
    if (node.size > 1) fd = Demand(platform::CreateSharedMemory(end), MPI_ERR_NO_MEM);
    memory_ = Demand(fd ? platform::Mapping::Shared(fd.get()) : platform::Mapping::Private(end),
                     MPI_ERR_NO_MEM);
  });
  if (node.size == 1) return;
  HandOut(node, fd);
  collective::Together(node, [&] {
    absl::Status status = platform::CommitMemory(fd.get(), starts_[node.rank], own_bytes);
    if (node.rank == 0) status.Update(platform::CommitMemory(fd.get(), 0, lock_bytes));
    Require(status.ok(), MPI_ERR_NO_MEM, status.message());
    if (node.rank != 0) memory_ = Demand(platform::Mapping::Shared(fd.get()), MPI_ERR_NO_MEM);
  });
}

}  // namespace ingot::rma
