// Device memory is a file in memory, behind addresses that the processor may not touch.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tests/cuda/double/driver.h"

namespace ingot::cuda_double {
namespace {

constexpr size_t kGranule = 64 << 10;
constexpr size_t kPage = 4096;
// The driver cuts small allocations out of larger blocks, at this alignment.
constexpr size_t kLargestPacked = 128 << 10;
constexpr size_t kPackedAlignment = 512;
constexpr size_t kBlock = 2 << 20;

struct IpcHandle {
  int process;
  int fd;
  CUdeviceptr base;
  size_t size;
  size_t offset;
};

struct Block {
  CUcontext context;
  int fd;
  int users = 0;
};

std::map<CUdeviceptr, Block>& Blocks() {
  static auto* all = new std::map<CUdeviceptr, Block>;
  return *all;
}

std::map<CUdeviceptr, Allocation>& Allocations() {
  static auto* all = new std::map<CUdeviceptr, Allocation>;
  return *all;
}

std::map<CUdeviceptr, size_t>& Reservations() {
  static auto* all = new std::map<CUdeviceptr, size_t>;
  return *all;
}

void* Forbid(CUdeviceptr at, size_t size) {
  return mmap(reinterpret_cast<void*>(at), size, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != 0 ? MAP_FIXED : 0), -1, 0);
}

// The lowest addresses that fit, so that freed ones come back at once.
CUdeviceptr Reserve(size_t size) {
  static const auto arena = reinterpret_cast<CUdeviceptr>(Forbid(0, kDeviceBytes));
  size = (size / kGranule + 1) * kGranule;
  CUdeviceptr at = arena;
  for (const auto& [base, length] : Reservations()) {
    if (at + size <= base) break;
    at = base + length;
  }
  Demand(at + size <= arena + kDeviceBytes, CUDA_ERROR_OUT_OF_MEMORY);
  Reservations()[at] = size;
  return at;
}

Allocation& Enter(CUdeviceptr at, size_t size, Origin origin, CUcontext context, void* bytes) {
  static unsigned long long ids = 0;
  return Allocations()[at] = {at, size, origin, context, ++ids, static_cast<std::byte*>(bytes)};
}

int NewFile(size_t size) {
  const int fd = memfd_create("device", MFD_CLOEXEC);
  Demand(size != 0 && ftruncate(fd, static_cast<off_t>(size)) == 0);
  return fd;
}

// `at` lies as far into its page as `offset` does.
Allocation& Back(CUdeviceptr at, size_t size, Origin origin, CUcontext context, int fd = -1,
                 size_t offset = 0) {
  if (fd < 0) fd = NewFile(size);
  const size_t before = offset % kPage;
  const auto map = [&](CUdeviceptr where) {
    void* pages =
        mmap(reinterpret_cast<void*>(where), before + size, PROT_READ | PROT_WRITE,
             MAP_SHARED | (where != 0 ? MAP_FIXED : 0), fd, static_cast<off_t>(offset - before));
    if (pages == MAP_FAILED) std::abort();
    return static_cast<std::byte*>(pages) + before;
  };
  if (origin == Origin::kManaged || GpuDirect()) map(at - before);
  Allocation& made = Enter(at, size, origin, context, map(0));
  made.fd = fd;
  made.offset = offset;
  return made;
}

CUdeviceptr Pack(size_t size, CUcontext context) {
  for (auto& [base, block] : Blocks()) {
    CUdeviceptr at = base;
    for (auto next = Allocations().lower_bound(base);
         next != Allocations().end() && next->first < std::min(at + size, base + kBlock); ++next)
      at = next->first +
           (next->second.size + kPackedAlignment - 1) / kPackedAlignment * kPackedAlignment;
    if (block.context != context || at + size > base + kBlock) continue;
    ++block.users;
    return Back(at, size, Origin::kPlain, context, block.fd, at - base).base;
  }
  Blocks()[Reserve(kBlock)] = {context, NewFile(kBlock)};
  return Pack(size, context);
}

CUresult Allocate(const char* function, CUdeviceptr* at, size_t size, Origin origin) {
  return Call(function, [&] {
    CUcontext context = Current();
    Demand(size != 0);
    *at = origin == Origin::kPlain && size <= kLargestPacked
              ? Pack(size, context)
              : Back(Reserve(size), size, origin, context).base;
  });
}

void Release(CUdeviceptr at, std::initializer_list<Origin> origins) {
  const auto found = Allocations().find(at);
  Demand(found != Allocations().end() && std::ranges::count(origins, found->second.origin) != 0);
  Drain(&found->second.context->legacy);
  const Allocation freed = found->second;
  Allocations().erase(found);
  if (freed.origin == Origin::kPinned) return;
  const size_t before = freed.offset % kPage;
  munmap(freed.bytes - before, before + freed.size);
  const bool packed = freed.origin == Origin::kPlain && freed.size <= kLargestPacked;
  const CUdeviceptr start = at - (packed ? freed.offset : before);
  if (packed && --Blocks().at(start).users != 0) return;
  if (packed) Blocks().erase(start);
  close(freed.fd);
  Forbid(start, packed ? kBlock : before + freed.size);
  if (freed.origin != Origin::kVirtual) Reservations().erase(start);
}

void Answer(CUpointer_attribute attribute, void* answer, const Allocation* in) {
  const auto is = [&](Origin origin) { return in != nullptr && in->origin == origin; };
  const auto give = [&](auto value) { std::memcpy(answer, &value, sizeof value); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(in == nullptr         ? 0
                  : is(Origin::kPinned) ? int{CU_MEMORYTYPE_HOST}
                                        : int{CU_MEMORYTYPE_DEVICE});
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(in == nullptr || is(Origin::kPool) || is(Origin::kVirtual) ? nullptr
                                                                             : in->context);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(in == nullptr ? -2 : DeviceOf(in->context));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return give(in == nullptr ? 0 : in->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(is(Origin::kManaged));
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return give(in != nullptr && in->synchronous);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      return give(is(Origin::kPlain));
    default:
      Demand(false);
  }
}

}  // namespace

Allocation* Find(CUdeviceptr address) {
  auto after = Allocations().upper_bound(address);
  if (after == Allocations().begin()) return nullptr;
  Allocation& below = (--after)->second;
  return address < below.base + below.size ? &below : nullptr;
}

std::byte* Resolve(CUdeviceptr address, size_t bytes) {
  const Allocation* in = Find(address);
  if (in == nullptr) return reinterpret_cast<std::byte*>(address);
  Demand(address + bytes <= in->base + in->size);
  return in->bytes + (address - in->base);
}

void FreeAllIn(CUcontext context) {
  for (const auto& [at, each] : std::map(Allocations())) {
    if (each.context == context && each.origin != Origin::kVirtual) Release(at, {each.origin});
  }
}

}  // namespace ingot::cuda_double

using namespace ingot::cuda_double;

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* at, size_t size) {
  return Allocate(__func__, at, size, Origin::kPlain);
}

CUresult cuMemAllocManaged(CUdeviceptr* at, size_t size, unsigned) {
  return Allocate(__func__, at, size, Origin::kManaged);
}

CUresult cuMemAllocAsync(CUdeviceptr* at, size_t size, CUstream) {
  return Allocate(__func__, at, size, Origin::kPool);
}

CUresult cuMemFree(CUdeviceptr at) {
  return Call(__func__, [&] { Release(at, {Origin::kPlain, Origin::kManaged, Origin::kPool}); });
}

CUresult cuMemGetInfo(size_t* unused, size_t* total) {
  return Call(__func__, [&] {
    Current();
    *unused = *total = kDeviceBytes;
    for (const auto& [base, length] : Reservations()) *unused -= length;
  });
}

CUresult cuMemHostRegister(void* memory, size_t size, unsigned) {
  return Call(__func__, [&] {
    const auto at = reinterpret_cast<CUdeviceptr>(memory);
    Demand(Find(at) == nullptr, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    Enter(at, size, Origin::kPinned, Current(), memory);
  });
}

CUresult cuMemHostUnregister(void* memory) {
  return Call(__func__, [&] { Release(reinterpret_cast<CUdeviceptr>(memory), {Origin::kPinned}); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* at, void* memory, unsigned) {
  return Call(__func__, [&] {
    Current();
    const Allocation* in = Find(*at = reinterpret_cast<CUdeviceptr>(memory));
    Demand(in != nullptr && in->origin == Origin::kPinned);
  });
}

CUresult cuMemGetAllocationGranularity(size_t* granule, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return Call(__func__, [&] { *granule = kGranule; });
}

CUresult cuMemAddressReserve(CUdeviceptr* at, size_t size, size_t, CUdeviceptr,
                             unsigned long long) {
  return Call(__func__, [&] { *at = Reserve(size); });
}

CUresult cuMemAddressFree(CUdeviceptr at, size_t) {
  return Call(__func__, [&] { Demand(Reservations().erase(at) == 1); });
}

// A handle is just its device; the memory is made when it is mapped.
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t,
                     const CUmemAllocationProp* wanted, unsigned long long) {
  return Call(__func__, [&] { *handle = wanted->location.id; });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle) {
  return Call(__func__, [] {});
}

CUresult cuMemMap(CUdeviceptr at, size_t size, size_t, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  return Call(__func__,
              [&] { Back(at, size, Origin::kVirtual, Primary(static_cast<int>(handle))); });
}

CUresult cuMemSetAccess(CUdeviceptr at, size_t, const CUmemAccessDesc*, size_t) {
  return Call(__func__, [&] { Demand(Find(at) != nullptr); });
}

CUresult cuMemUnmap(CUdeviceptr at, size_t) {
  return Call(__func__, [&] { Release(at, {Origin::kVirtual}); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* asked, void** answers,
                                CUdeviceptr at) {
  return Call(__func__, [&] {
    for (unsigned i = 0; i < count; ++i) Answer(asked[i], answers[i], Find(at));
  });
}

CUresult cuPointerSetAttribute(const void*, CUpointer_attribute attribute, CUdeviceptr at) {
  return Call(__func__, [&] {
    Allocation* in = Find(at);
    Demand(in != nullptr && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    Demand(in->origin != Origin::kVirtual, CUDA_ERROR_NOT_SUPPORTED);
    in->synchronous = true;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr at) {
  return Call(__func__, [&] {
    Current();
    Demand(Find(at) != nullptr, CUDA_ERROR_NOT_FOUND);
    *base = Find(at)->base;
    *size = Find(at)->size;
  });
}

// No adapter takes this for a dma-buf, so the caller must cope with a refusal.
CUresult cuMemGetHandleForAddressRange(void* fd, CUdeviceptr at, size_t size, CUmemRangeHandleType,
                                       unsigned long long) {
  return Call(__func__, [&] {
    const auto last = Allocations().lower_bound(at + size);
    Demand(at % kPage == 0 && size % kPage == 0 && last != Allocations().begin());
    const Allocation& in = std::prev(last)->second;
    Demand(in.base + in.size > at && in.context == Current());
    *static_cast<int*>(fd) = dup(in.fd);
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr at) {
  return Call(__func__, [&] {
    const Allocation* in = Find(at);
    Demand(in != nullptr && in->origin == Origin::kPlain && in->context == Current());
    const IpcHandle made{getpid(), in->fd, in->base, in->size, in->offset};
    std::memcpy(handle, &made, sizeof made);
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* at, CUipcMemHandle handle, unsigned) {
  return Call(__func__, [&] {
    IpcHandle given{};
    std::memcpy(&given, &handle, sizeof given);
    CUcontext context = Current();
    Demand(given.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    const std::pair exporter(given.process, given.base);
    for (const auto& [base, each] : Allocations())
      Demand(each.exporter != exporter || each.context != context, CUDA_ERROR_ALREADY_MAPPED);
    const std::string path =
        "/proc/" + std::to_string(given.process) + "/fd/" + std::to_string(given.fd);
    const int fd = open(path.c_str(), O_RDWR | O_CLOEXEC);
    Demand(fd >= 0, CUDA_ERROR_INVALID_HANDLE);
    *at = Reserve(given.size + kPage) + given.offset % kPage;
    Back(*at, given.size, Origin::kImported, context, fd, given.offset).exporter = exporter;
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr at) {
  return Call(__func__, [&] {
    Demand(Find(at) != nullptr && Find(at)->context == Current());
    Release(at, {Origin::kImported});
  });
}

}  // extern "C"
