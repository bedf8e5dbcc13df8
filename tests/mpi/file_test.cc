#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

constexpr int kNew = MPI_MODE_RDWR | MPI_MODE_CREATE;

std::vector<int> Rising(int count) {
  std::vector<int> ints(count);
  std::iota(ints.begin(), ints.end(), 0);
  return ints;
}

TEST(File, OwnPointerMovesAndAReadStopsAtTheEnd) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_view(handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  const int pair[] = {2 * RankIn(), 2 * RankIn() + 1};
  MPI_File_seek(handle, pair[0], MPI_SEEK_SET);
  MPI_Request request;
  MPI_File_iwrite(handle, &pair[0], 1, MPI_INT, &request);
  MPI_File_write_all_begin(handle, &pair[1], 1, MPI_INT);
  MPI_File_write_all_end(handle, &pair[1], MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_sync(handle);
  EXPECT_EQ(file.Ints(), Rising(2 * SizeOf()));

  int last[] = {-1, -1};
  MPI_Status status;
  MPI_File_seek(handle, -1, MPI_SEEK_END);
  MPI_File_read_all(handle, last, 2, MPI_INT, &status);
  EXPECT_EQ(CountOf(status, MPI_INT), 1);
  EXPECT_EQ(std::pair(last[0], last[1]), std::pair(2 * SizeOf() - 1, -1));
  MPI_File_close(&handle);
}

TEST(File, SharedPointerGivesEachWriteItsOwnPlace) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  const int rank = RankIn();
  MPI_File_write_ordered(handle, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  for (int value = SizeOf() + rank; value < 20 * SizeOf(); value += SizeOf())
    MPI_File_write_shared(handle, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
  std::vector<int> found = file.Ints();
  std::sort(found.begin() + SizeOf(), found.end());
  EXPECT_EQ(found, Rising(20 * SizeOf()));
}

TEST(File, AtomicWritesDoNotMix) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_Datatype gapped;
  MPI_Type_create_resized(MPI_INT, 0, 8, &gapped);
  MPI_Type_commit(&gapped);
  MPI_File_set_view(handle, 0, MPI_INT, gapped, "native", MPI_INFO_NULL);
  MPI_Type_free(&gapped);
  MPI_File_set_atomicity(handle, 1);
  for (int round = 0; round < 20; ++round) {
    std::vector<int> ints(500, RankIn());
    MPI_File_write_at(handle, 0, ints.data(), 500, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(handle, 0, ints.data(), 500, MPI_INT, MPI_STATUS_IGNORE);
    ASSERT_EQ(std::ranges::count(ints, ints[0]), 500);
  }
  MPI_File_close(&handle);
}

TEST(File, External32IsBigEndian) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_view(handle, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
  long value = -256;  // NOLINT(google-runtime-int)
  MPI_File_write_at_all(handle, RankIn(), &value, 1, MPI_LONG, MPI_STATUS_IGNORE);
  MPI_File_sync(handle);
  value = 0;
  MPI_File_read_at(handle, Next(), &value, 1, MPI_LONG, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, -256);
  MPI_File_close(&handle);
  EXPECT_EQ(file.Ints(), std::vector<int>(SizeOf(), 0x00ffffff));
}

TEST(File, MistakesGiveTheStandardsClasses) {
  const TemporaryFile file;
  const auto open = [&](int mode) {
    MPI_File handle;
    return MPI_File_open(MPI_COMM_WORLD, file.path.c_str(), mode, MPI_INFO_NULL, &handle);
  };
  EXPECT_EQ(open(MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
  EXPECT_EQ(open(MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
  MPI_File handle = file.Open(kNew);
  MPI_File_close(&handle);
  EXPECT_EQ(open(kNew | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS);
  handle = file.Open(MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN);
  EXPECT_EQ(MPI_File_write(handle, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
  MPI_File_close(&handle);
  EXPECT_EQ(MPI_File_delete(file.path.c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
}

TEST(File, FullDiskFailsOnEveryRank) {
  MPI_File handle;
  ASSERT_EQ(MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &handle),
            MPI_SUCCESS);
  EXPECT_EQ(MPI_File_write(handle, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
  EXPECT_EQ(MPI_File_write_at_all(handle, RankIn(), "x", 1, MPI_CHAR, MPI_STATUS_IGNORE),
            MPI_ERR_NO_SPACE);
  MPI_File_close(&handle);
}

TEST(File, ShortWriteIsAnError) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const int code = MPI_File_write(handle, Rising(500).data(), 500, MPI_INT, MPI_STATUS_IGNORE);
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(code, MPI_ERR_IO);
  MPI_File_close(&handle);
}

}  // namespace
}  // namespace ingot::test
