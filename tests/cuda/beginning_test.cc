// The first test of the program, before any other has started the driver.
#include "tests/cuda/memory.h"

namespace ingot::test {
namespace {

TEST(Beginning, MpiLeavesTheDriverAlone) {
  int value = RankIn();
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(MPIX_Query_cuda_support(), 1);
  if (device_chosen_first) GTEST_SKIP() << "the program has started the driver";
  ASSERT_EQ(accel::LoadDriver(), "");
  EXPECT_EQ(cuDeviceGetCount(&value), CUDA_ERROR_NOT_INITIALIZED);

  const CUdevice device = OwnDevice();
  unsigned flags = 0;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  ASSERT_CUDA(cuDevicePrimaryCtxGetState(device, &flags, &value));
  EXPECT_EQ(value, 0) << "a context was made";
}

}  // namespace
}  // namespace ingot::test
