// Device memory in windows and checkpoints.
#include <ingot.h>

#include <numeric>

#include "tests/cuda/memory.h"
#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

TEST(Windows, TakeAnyMemoryOnEitherSide) {
  for (const auto& [exposed, local] : {std::pair(Where::kDevice, Where::kDevice),
                                       {Where::kHost, Where::kVirtual},
                                       {Where::kPool, Where::kHost},
                                       {Where::kManaged, Where::kPinned}}) {
    for (const int count : {3, 30000}) {
      std::vector<int> values(count);
      std::iota(values.begin(), values.end(), RankIn());
      const Memory window(exposed, std::vector<int>(count));
      const Memory out(local, values);
      const Memory back(local, std::vector<int>(count));
      MPI_Win win;
      MPI_Win_create(window.data(), window.size(), 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
      MPI_Win_fence(0, win);
      MPI_Put(out.data(), count, MPI_INT, Next(), 0, count, MPI_INT, win);
      MPI_Win_fence(0, win);
      MPI_Accumulate(out.data(), count, MPI_INT, Next(), 0, count, MPI_INT, MPI_SUM, win);
      MPI_Win_fence(0, win);
      MPI_Get(back.data(), count, MPI_INT, Next(), 0, count, MPI_INT, win);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
      MPI_Win_free(&win);
      for (int& value : values) value *= 2;
      ASSERT_TRUE(back.Read<int>() == values);
      ASSERT_EQ(window.Read<int>().back(), 2 * (Previous() + count - 1));
    }
  }
}

#if INGOT_HAS_CHECKPOINT
TEST(Checkpoints, HoldDeviceMemory) {
  const TemporaryFile folder;
  const Memory region(Where::kDevice, 1500001);
  region.Fill(RankIn());
  ingot_checkpoint checkpoint = nullptr;
  ingot_checkpoint_open(MPI_COMM_WORLD, folder.path.c_str(), &checkpoint);
  ingot_checkpoint_add(checkpoint, "region", region.data(), region.size());
  ingot_checkpoint_save(checkpoint);
  region.Fill(99);
  int restored = 0;
  ingot_checkpoint_restore(checkpoint, &restored);
  ingot_checkpoint_close(&checkpoint);
  EXPECT_TRUE(Holds(region.Read(), RankIn()));
}
#endif

}  // namespace
}  // namespace ingot::test
