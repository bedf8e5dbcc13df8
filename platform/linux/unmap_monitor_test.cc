#include "platform/linux/unmap_monitor.h"

#include <sys/mman.h>

#include <algorithm>

#include <gtest/gtest.h>

namespace ingot::platform {
namespace {

constexpr size_t kBytes = 1 << 20;

class UnmapMonitorTest : public testing::Test {
 protected:
  void SetUp() override {
    if (monitor_ == nullptr) GTEST_SKIP() << "this kernel gives this user no userfaultfd";
    ASSERT_TRUE(monitor_->Watch(Middle(pages_)));
    monitor_->TakeChanges();
  }

  static char* Map(int sharing) {
    return static_cast<char*>(
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
  }
  static AddressRange Middle(const char* pages) {
    const auto begin = reinterpret_cast<uintptr_t>(pages);
    return {begin + kBytes / 4, begin + kBytes / 2};
  }
  bool Changed() {
    return std::ranges::any_of(monitor_->TakeChanges(),
                               [&](AddressRange each) { return each.Overlaps(Middle(pages_)); });
  }

  UnmapMonitor* monitor_ = UnmapMonitor::Instance();
  char* pages_ = Map(MAP_PRIVATE);
};

TEST_F(UnmapMonitorTest, IgnoresWrites) {
  std::fill_n(pages_, kBytes, 1);
  EXPECT_FALSE(Changed());
}

TEST_F(UnmapMonitorTest, SeesMunmapOnce) {
  munmap(pages_, kBytes);
  EXPECT_TRUE(Changed());
  EXPECT_FALSE(Changed());
}

TEST_F(UnmapMonitorTest, SeesDiscardedPages) {
  madvise(pages_, kBytes, MADV_DONTNEED);
  EXPECT_TRUE(Changed());
}

TEST_F(UnmapMonitorTest, SeesMremapAndDoesNotBreakIt) {
  char* target = Map(MAP_SHARED);
  ASSERT_EQ(mremap(pages_, kBytes, kBytes, MREMAP_MAYMOVE | MREMAP_FIXED, target), target);
  EXPECT_TRUE(Changed());
}

TEST_F(UnmapMonitorTest, LosesNothingWhenItOverflows) {
  for (int i = 0; i < 1000; ++i) {
    madvise(pages_, i == 256 ? kBytes : kBytes / 4, MADV_DONTNEED);
  }
  EXPECT_TRUE(Changed());
}

TEST_F(UnmapMonitorTest, RefusesSharedMemory) {
  EXPECT_FALSE(monitor_->Watch(Middle(Map(MAP_SHARED))));
}

}  // namespace
}  // namespace ingot::platform
