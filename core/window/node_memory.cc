#include "core/window/node_memory.h"

#include <unistd.h>

#include "core/collective/on_node/descriptors.h"
#include "core/collective/values.h"

namespace ingot::rma {

using collective::Demand;

NodeMemory::NodeMemory(Communicator& node, int64_t own_bytes, bool back_to_back) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const auto whole_pages = [&](int64_t bytes) { return CheckedSum(bytes, page - 1) / page * page; };
  const int64_t lock_bytes = node.size * static_cast<int64_t>(sizeof(Locks));
  int64_t end = whole_pages(lock_bytes);
  for (const int64_t bytes : collective::Collect(node, own_bytes)) {
    starts_.push_back(end);
    end = CheckedSum(end, back_to_back ? bytes : whole_pages(bytes));
  }
  platform::UniqueFd fd;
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
  collective::ShareDescriptors(node, {&fd, 1}, "a window's memory");
  collective::Together(node, [&] {
    absl::Status status = platform::CommitMemory(fd.get(), starts_[node.rank], own_bytes);
    if (node.rank == 0) status.Update(platform::CommitMemory(fd.get(), 0, lock_bytes));
    Require(status.ok(), MPI_ERR_NO_MEM, status.message());
    if (node.rank != 0) memory_ = Demand(platform::Mapping::Shared(fd.get()), MPI_ERR_NO_MEM);
  });
}

}  // namespace ingot::rma
