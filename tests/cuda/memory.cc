#include "tests/cuda/memory.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace ingot::test {
namespace {

constexpr size_t kGuard = 256;
constexpr uint8_t kPaint = 0xa5;

CUdeviceptr Address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

template <class Function>
Function* Control(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

bool ChooseDeviceFirst() {
  if (std::getenv("TEST_DEVICE_FIRST") == nullptr) return false;
  const InContext chosen;
  return true;
}

}  // namespace

const bool device_chosen_first = ChooseDeviceFirst();

CUdevice OwnDevice() {
  static const CUdevice device = [] {
    int count = 0;
    CUdevice chosen = 0;
    const char* rank = std::getenv("PMI_RANK");
    if (!accel::LoadDriver().empty() || cuInit(0) != CUDA_SUCCESS ||
        cuDeviceGetCount(&count) != CUDA_SUCCESS) {
      std::fputs("these tests need a GPU; see 'ingot probe'\n", stderr);
      std::exit(1);
    }
    cuDeviceGet(&chosen, rank != nullptr ? std::atoi(rank) % count : 0);
    return chosen;
  }();
  return device;
}

InContext::InContext(CUdevice device) {
  CUcontext context = nullptr;
  EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, device), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxPushCurrent(context), CUDA_SUCCESS);
}

InContext::~InContext() {
  CUcontext context = nullptr;
  cuCtxPopCurrent(&context);
}

Memory::Memory(Where where, size_t size, size_t misalignment, CUdevice device)
    : where_(where),
      device_(device),
      size_(size),
      offset_(kGuard + misalignment),
      whole_(offset_ + size + kGuard) {
  const InContext context(device_);
  Allocate();
  const std::vector<uint8_t> paint(offset_ + size_ + kGuard, kPaint);
  if (where_ <= Where::kPinned) {
    std::ranges::copy(paint, data() - offset_);
  } else {
    EXPECT_EQ(cuMemcpy(base_, Address(paint.data()), paint.size()), CUDA_SUCCESS);
  }
}

void Memory::Allocate() {
  if (where_ <= Where::kPinned) {
    whole_ = (whole_ / 65536 + 1) * 65536;
    void* memory = std::aligned_alloc(65536, whole_);
    base_ = Address(memory);
    if (where_ == Where::kPinned) {
      ASSERT_CUDA(cuMemHostRegister(memory, whole_, 0));
    }
  } else if (where_ == Where::kDevice) {
    ASSERT_CUDA(cuMemAlloc(&base_, whole_));
  } else if (where_ == Where::kManaged) {
    ASSERT_CUDA(cuMemAllocManaged(&base_, whole_, CU_MEM_ATTACH_GLOBAL));
  } else if (where_ == Where::kPool) {
    ASSERT_CUDA(cuMemAllocAsync(&base_, whole_, nullptr));
    ASSERT_CUDA(cuStreamSynchronize(nullptr));
  } else {
    const CUmemAllocationProp wanted{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, device_}};
    const CUmemAccessDesc access{wanted.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t granule = 0;
    CUmemGenericAllocationHandle handle = 0;
    ASSERT_CUDA(cuMemGetAllocationGranularity(&granule, &wanted, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    whole_ = (whole_ / granule + 1) * granule;
    ASSERT_CUDA(cuMemAddressReserve(&base_, whole_, 0, 0, 0));
    ASSERT_CUDA(cuMemCreate(&handle, whole_, &wanted, 0));
    ASSERT_CUDA(cuMemMap(base_, whole_, 0, handle, 0));
    ASSERT_CUDA(cuMemRelease(handle));
    ASSERT_CUDA(cuMemSetAccess(base_, whole_, &access, 1));
  }
}

Memory::~Memory() {
  const InContext context(device_);
  cuStreamSynchronize(nullptr);
  if (where_ == Where::kPinned) cuMemHostUnregister(data() - offset_);
  if (where_ <= Where::kPinned) {
    std::free(data() - offset_);
  } else if (where_ == Where::kVirtual) {
    cuMemUnmap(base_, whole_);
    cuMemAddressFree(base_, whole_);
  } else {
    cuMemFree(base_);
  }
}

void Memory::Write(const void* from) const {
  if (size_ == 0) return;
  if (where_ <= Where::kPinned) return void(std::memcpy(data(), from, size_));
  const InContext context(device_);
  ASSERT_CUDA(cuMemcpy(Address(data()), Address(from), size_));
}

void Memory::Fill(uint64_t seed) const { Write(Pattern(size_, seed).data()); }

void Memory::ReadInto(void* to) const {
  std::vector<uint8_t> all(offset_ + size_ + kGuard);
  const InContext context(device_);
  ASSERT_CUDA(cuMemcpy(Address(all.data()), base_, all.size()));
  ASSERT_EQ(std::count(all.begin(), all.begin() + offset_, kPaint) +
                std::count(all.end() - kGuard, all.end(), kPaint),
            offset_ + kGuard)
      << "bytes outside the buffer were written";
  std::copy_n(&all[offset_], size_, static_cast<uint8_t*>(to));
}

std::vector<uint8_t> Pattern(size_t size, uint64_t seed) {
  std::vector<uint8_t> bytes(size);
  Fill(bytes, seed);
  return bytes;
}

bool OnDouble() { return Control<void>("double_calls") != nullptr; }
long Calls(const char* function) { return Control<long(const char*)>("double_calls")(function); }
void FailCall(const char* function, long nth) {
  Control<void(const char*, long)>("double_fail")(function, nth);
}

}  // namespace ingot::test
