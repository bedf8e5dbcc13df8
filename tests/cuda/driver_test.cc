// How Ingot treats the program's driver: its contexts, and its failures.
#include <deque>

#include "tests/cuda/memory.h"

namespace ingot::test {
namespace {

TEST(Driver, InfoListsTheKindsOfMemory) {
  MPI_Info info = MPI_INFO_NULL;
  char kinds[64] = "";
  int found = 0;
  MPI_Comm_get_info(MPI_COMM_WORLD, &info);
  MPI_Info_get(info, "mpi_memory_alloc_kinds", sizeof kinds - 1, kinds, &found);
  MPI_Info_free(&info);
  EXPECT_STREQ(kinds, "mpi,system,cuda");
}

void SumOnDevice(int count) {
  const Memory numbers(Where::kDevice, std::vector(count, 2));
  MPI_Allreduce(MPI_IN_PLACE, numbers.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  ASSERT_TRUE(numbers.Read<int>() == std::vector(count, 2 * SizeOf()));
}

TEST(Driver, TheCurrentContextIsKept) {
  CUcontext before = nullptr;
  CUcontext after = nullptr;
  SumOnDevice(50000);
  cuCtxGetCurrent(&after);
  EXPECT_EQ(after, nullptr);
  const InContext context(0);
  cuCtxGetCurrent(&before);
  SumOnDevice(50000);
  cuCtxGetCurrent(&after);
  EXPECT_EQ(after, before);
}

TEST(Driver, TheDeviceMayBeReset) {
  for (int round = 0; round < 2; ++round) {
    SumOnDevice(50000);
    MPI_Barrier(MPI_COMM_WORLD);
    ASSERT_CUDA(cuDevicePrimaryCtxReset(OwnDevice()));
  }
  SumOnDevice(50000);
}

class Failures : public testing::Test {
 protected:
  void SetUp() override {
    if (!OnDouble() || SizeOf() < 2) GTEST_SKIP() << "needs the test double, and two ranks";
    if (std::getenv("CUDA_DOUBLE_GPUDIRECT") != nullptr)
      GTEST_SKIP() << "the adapter makes no copies";
  }

  ErrorsReturn errors_;
};

TEST_F(Failures, OfASenderAreErrorsAtBothEnds) {
  for (const int size : {100, 100000, 3 << 20}) {
    const Memory buffer(RankIn() == 0 ? Where::kDevice : Where::kHost, size);
    if (RankIn() == 0) {
      FailCall("cuMemcpyAsync", size > 1 << 20 ? 3 : 1);
      EXPECT_EQ(MPI_Send(buffer.data(), size, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_ERR_OTHER);
    } else if (RankIn() == 1) {
      EXPECT_EQ(MPI_Recv(buffer.data(), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_OTHER);
    }
  }
  SumOnDevice(50000);
}

TEST_F(Failures, OnFirstSeeingABufferReachTheErrorHandler) {
  MPI_Barrier(MPI_COMM_WORLD);
  ASSERT_CUDA(cuDevicePrimaryCtxReset(OwnDevice()));
  const Memory buffer(Where::kDevice, 8);
  FailCall("cuStreamSynchronize");
  EXPECT_EQ(MPI_Send(buffer.data(), 8, MPI_BYTE, RankIn(), 0, MPI_COMM_WORLD), MPI_ERR_OTHER);
}

TEST_F(Failures, OfAReceiverAreItsOwn) {
  for (const int size : {100, 3 << 20}) {
    const Memory buffer(RankIn() == 0 ? Where::kHost : Where::kDevice, size);
    if (RankIn() == 0) {
      EXPECT_EQ(MPI_Send(buffer.data(), size, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    } else if (RankIn() == 1) {
      FailCall("cuMemcpyAsync");
      EXPECT_EQ(MPI_Recv(buffer.data(), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_OTHER);
    }
  }
  SumOnDevice(50000);
}

// It is so large that even two ranks split it, and so each needs the other's result.
TEST_F(Failures, InAReductionReachEveryRank) {
  const Memory numbers(Where::kDevice, std::vector(150000, 1));
  if (RankIn() == 1)
    FailCall(std::getenv("CUDA_DOUBLE_REFUSE") != nullptr ? "cuMemcpyAsync" : "cuLaunchKernel");
  EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), 150000, MPI_INT, MPI_SUM, MPI_COMM_WORLD),
            MPI_ERR_OTHER);
}

TEST(Adapter, WritesAreFlushed) {
  if (std::getenv("CUDA_DOUBLE_GPUDIRECT") == nullptr)
    GTEST_SKIP() << "needs the test double's GPUDirect";
  const Memory buffer(Where::kDevice, 1 << 20);
  const long before = Calls("cuFlushGPUDirectRDMAWrites");
  MPI_Sendrecv_replace(buffer.data(), buffer.size(), MPI_BYTE, Next(), 0, Previous(), 0,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_EQ(Calls("cuFlushGPUDirectRDMAWrites") - before, 1);
}

// Each repeats an exchange, and counts the driver's calls that only the first should need.
class Repeated : public testing::Test {
 protected:
  void SetUp() override {
    if (!OnDouble() || SizeOf() < 2) GTEST_SKIP() << "needs the test double, and two ranks";
  }

  static long CallsOfSecond(const char* function, const std::function<void()>& exchange) {
    exchange();
    const long before = Calls(function);
    exchange();
    return Calls(function) - before;
  }
  static void Shift(const Memory& out, const Memory& in) {
    out.Fill(RankIn());
    MPI_Sendrecv(out.data(), out.size(), MPI_BYTE, Next(), 0, in.data(), in.size(), MPI_BYTE,
                 Previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(in.Read() == Pattern(in.size(), Previous()));
  }
};

TEST_F(Repeated, NeighboursStayMappedAndRegistered) {
  std::deque<Memory> buffers;
  for (int i = 0; i < 200; ++i) buffers.emplace_back(Where::kDevice, 33000);
  for (const char* function : {"cuIpcOpenMemHandle", "cuMemGetHandleForAddressRange"}) {
    const auto shift_all = [&] {
      for (size_t i = 0; i < buffers.size(); i += 2) Shift(buffers[i], buffers[i + 1]);
    };
    EXPECT_EQ(CallsOfSecond(function, shift_all), 0) << function;
  }
}

TEST_F(Repeated, VirtualMemoryWaitsForTheDefaultStreamOnce) {
  if (CUDA_VERSION < 12010) GTEST_SKIP() << "needs CUDA 12.1";
  const Memory out(Where::kVirtual, 100);
  const Memory in(Where::kVirtual, 100);
  EXPECT_EQ(CallsOfSecond("cuPointerSetAttribute", [&] { Shift(out, in); }), 0);
}

TEST_F(Repeated, PoolAndVirtualMemoryStayOnTheDevices) {
  if (std::getenv("INGOT_CUDA_IPC") != nullptr || std::getenv("CUDA_DOUBLE_REFUSE") != nullptr)
    GTEST_SKIP() << "needs IPC";
  const Memory out(Where::kPool, 3 << 20);
  const Memory in(Where::kVirtual, 3 << 20);
  EXPECT_EQ(CallsOfSecond("cuMemcpyAsync", [&] { Shift(out, in); }), 2);
}

TEST_F(Repeated, LargeScratchIsKept) {
  if (SizeOf() != 2 || std::getenv("INGOT_TRANSPORTS") != nullptr ||
      std::getenv("INGOT_EAGER_LIMIT") != nullptr || std::getenv("CUDA_DOUBLE_REFUSE") != nullptr)
    GTEST_SKIP() << "its size is worth one run only";
  const Memory buffer(Where::kDevice, 300 << 20);
  const auto replace = [&] {
    MPI_Sendrecv_replace(buffer.data(), buffer.size(), MPI_BYTE, Next(), 0, Previous(), 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  EXPECT_EQ(CallsOfSecond("cuMemAlloc", replace), 0);
}

// Run by name, for the message with which it ends the job.
TEST(DISABLED_Fatal, Copy) {
  OwnDevice();
  FailCall("cuMemcpyAsync");
  SumOnDevice(10);
  FAIL() << "the job went on";
}

}  // namespace
}  // namespace ingot::test
