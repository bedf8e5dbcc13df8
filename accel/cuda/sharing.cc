// Opens device memory to other processes (CUDA IPC) and to network adapters (GPUDirect RDMA).
// Whatever cannot be set up here goes through host memory instead.
#include <algorithm>
#include <bit>
#include <list>

#include "accel/cuda/context.h"

namespace ingot::accel {
namespace {

struct PlainAllocation {
  unsigned long long id = 0;
  CUdeviceptr base = 0;
  size_t size = 0;
};

// Only for memory from cuMemAlloc. Managed memory moves; pool and VMM memory can be shared only
// if the program asked for that when it made them.
std::optional<PlainAllocation> PlainAllocationOf(const std::byte* data, size_t bytes) {
  PlainAllocation found;
  unsigned plain = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                 CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
  void* answers[] = {&found.id, &plain};
  if (cuPointerGetAttributes(std::size(asked), asked, answers, OnDevice(data)) != CUDA_SUCCESS ||
      plain == 0 ||
      cuMemGetAddressRange(&found.base, &found.size, OnDevice(data)) != CUDA_SUCCESS ||
      OnDevice(data) + bytes > found.base + found.size) {
    return std::nullopt;
  }
  return found;
}

struct Mapped {
  Context* context;
  int owner;
  Ticket ticket;
  Block memory;  // Null if it could not be opened.
};

Block OpenMapping(Context& context, const Ticket& ticket) {
  CUdeviceptr mapped = 0;
  if (cuIpcOpenMemHandle(&mapped, std::bit_cast<CUipcMemHandle>(ticket.handle),
                         CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) != CUDA_SUCCESS) {
    return nullptr;
  }
  return {reinterpret_cast<std::byte*>(mapped), [&context](std::byte* memory) {
            const Entered entered(context);
            cuIpcCloseMemHandle(OnDevice(memory));
          }};
}

platform::UniqueFd OpenDmaBuf(const DeviceMemory& memory) {
  int fd = -1;
  const Entered context(memory.base);
  const std::span pages = memory.Pages();
  const bool opened =
      cuMemGetHandleForAddressRange(&fd, OnDevice(pages.data()), pages.size(),
                                    CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0) == CUDA_SUCCESS;
  return platform::UniqueFd(opened ? fd : -1);
}

bool OrdersAdapterWrites(CUdevice device) {
  return DeviceAttribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING, device) >=
         CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER;
}

bool CanFlush(CUdevice device) {
  return (DeviceAttribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS, device) &
          CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST) != 0;
}

}  // namespace

std::optional<Ticket> Share(const std::byte* data, size_t bytes) {
  const Entered context(data);
  const auto allocation = PlainAllocationOf(data, bytes);
  CUipcMemHandle handle{};
  if (!allocation || cuIpcGetMemHandle(&handle, allocation->base) != CUDA_SUCCESS)
    return std::nullopt;
  return Ticket{allocation->id, allocation->base, allocation->size, OnDevice(data),
                std::bit_cast<decltype(Ticket::handle)>(handle)};
}

Block Redeem(const void* near, int owner, const Ticket& ticket) {
  static auto* mappings = new std::list<Mapped>;  // Most recently used first.
  const Entered context(near);
  const auto hit = std::ranges::find_if(*mappings, [&](const Mapped& each) {
    return each.context == &*context && each.owner == owner && each.ticket.id == ticket.id;
  });
  if (hit != mappings->end()) {
    mappings->splice(mappings->begin(), *mappings, hit);
  } else {
    AllocationQuota quota;
    mappings->remove_if([&](const Mapped& each) {
      // Another id at these addresses means that the owner has freed what was mapped.
      const bool freed = each.owner == owner && each.ticket.id != ticket.id &&
                         each.ticket.base < ticket.base + ticket.size &&
                         ticket.base < each.ticket.base + each.ticket.size;
      return freed || !quota.Keeps(each.ticket.size);
    });
    mappings->push_front({&*context, owner, ticket, OpenMapping(*context, ticket)});
  }
  const Block& whole = mappings->front().memory;
  return whole == nullptr ? nullptr : Block(whole, whole.get() + (ticket.address - ticket.base));
}

std::optional<DeviceMemory> ForAdapter(const std::byte* data, size_t bytes, bool adapter_writes) {
  const Entered context(data);
  const CUdevice device = context->device;
  if (DeviceAttribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, device) == 0 ||
      (DeviceAttribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device) == 0 &&
       !HasPeerMemoryModule()) ||
      (adapter_writes && !OrdersAdapterWrites(device) && !CanFlush(device))) {
    return std::nullopt;
  }
  const auto allocation = PlainAllocationOf(data, bytes);
  if (!allocation) return std::nullopt;
  return DeviceMemory{allocation->id,        reinterpret_cast<std::byte*>(allocation->base),
                      allocation->size,      OpenDmaBuf,
                      HasPeerMemoryModule(), &context->place};
}

void FlushAdapterWrites(const void* near) {
  const Entered context(near);
  if (OrdersAdapterWrites(context->device)) return;
  INGOT_CUDA(cuFlushGPUDirectRDMAWrites, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX,
             CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER);
}

}  // namespace ingot::accel
