#include <sys/resource.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

constexpr int kNew = MPI_MODE_RDWR | MPI_MODE_CREATE;

std::vector<int> Rising(int count) {
  std::vector<int> ints(count);
  std::iota(ints.begin(), ints.end(), 0);
  return ints;
}

// The rank sees one int in every `stride`, from `first` on.
void SetStridedView(MPI_File handle, int first, int stride) {
  MPI_Datatype gapped;
  MPI_Type_create_resized(MPI_INT, 0, MPI_Aint{4} * stride, &gapped);
  MPI_Type_commit(&gapped);
  MPI_File_set_view(handle, MPI_Offset{4} * first, MPI_INT, gapped, "native", MPI_INFO_NULL);
  MPI_Type_free(&gapped);
}

std::string HintOf(MPI_File handle, const char* key) {
  MPI_Info info;
  MPI_File_get_info(handle, &info);
  char value[64] = "absent";
  int length = sizeof value;
  int found = 0;
  MPI_Info_get_string(info, key, &length, value, &found);
  MPI_Info_free(&info);
  return value;
}

bool HasThreads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

// Through a handle of its own, writer `own` of `writers` adds to its ints of the file, again and
// again: the even ones by sieving, and the odd ones an int at a time. None may be set back.
void WriteBesideOthers(const std::string& path, int own, int writers) {
  constexpr int kInts = 64;
  for (int round = 1; round <= (light ? 5 : 30); ++round) {
    MPI_File handle;
    // Closing one handle must not drop the locks of another.
    ASSERT_EQ(MPI_File_open(MPI_COMM_SELF, path.c_str(), kNew, MPI_INFO_NULL, &handle),
              MPI_SUCCESS);
    SetStridedView(handle, own, writers);
    std::vector<int> ints(kInts);
    MPI_File_read_at(handle, 0, ints.data(), kInts, MPI_INT, MPI_STATUS_IGNORE);
    ASSERT_EQ(ints, std::vector<int>(kInts, round - 1));
    ints.assign(kInts, round);
    for (int at = 0; at < kInts; ++at)
      MPI_File_write_at(handle, own % 2 == 0 ? 0 : at, ints.data(), own % 2 == 0 ? kInts : 1,
                        MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&handle);
  }
}

TEST(File, SievingLosesNoWriteOfAnotherRank) {
  const TemporaryFile file;
  WriteBesideOthers(file.path, RankIn(), SizeOf());
}

TEST(FileThreads, SievingLosesNoWriteOfAnotherThread) {
  if (!HasThreads()) GTEST_SKIP() << "needs --threads";
  const TemporaryFile file;
  std::vector<std::jthread> threads(3);
  for (int i = 0; i < 3; ++i)
    threads[i] = std::jthread(WriteBesideOthers, file.path, 3 * RankIn() + i, 3 * SizeOf());
}

TEST(FileThreads, EachAccessAtTheOwnPointerGetsItsOwnPlace) {
  if (!HasThreads()) GTEST_SKIP() << "needs --threads";
  constexpr int kThreads = 4;
  constexpr int kEach = 500;
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  SetStridedView(handle, RankIn(), SizeOf());
  std::vector<int> ints = Rising(kThreads * kEach);
  for (const bool writing : {true, false}) {
    MPI_File_seek(handle, 0, MPI_SEEK_SET);
    std::vector<std::jthread> threads(kThreads);
    for (int i = 0; i < kThreads; ++i) {
      threads[i] = std::jthread([&, i] {
        for (int& value : std::span(ints).subspan(size_t{kEach} * i, kEach)) {
          writing ? MPI_File_write(handle, &value, 1, MPI_INT, MPI_STATUS_IGNORE)
                  : MPI_File_read(handle, &(value = -1), 1, MPI_INT, MPI_STATUS_IGNORE);
        }
      });
    }
  }
  std::ranges::sort(ints);
  EXPECT_EQ(ints, Rising(kThreads * kEach));
  MPI_File_close(&handle);
}

TEST(File, StridedWritesKeepTheGaps) {
  constexpr int kInts = 300;
  const int stride = 2 * SizeOf();
  for (const auto write : {MPI_File_write, MPI_File_write_all}) {
    const TemporaryFile file;
    MPI_File handle = file.Open(MPI_MODE_WRONLY | MPI_MODE_CREATE);
    // The later gaps lie past the file's end.
    std::vector<int> expected(size_t{kInts} * stride - 1);
    std::fill_n(expected.begin(), kInts, -1);
    MPI_File_write_at_all(handle, 0, expected.data(), kInts, MPI_INT, MPI_STATUS_IGNORE);
    SetStridedView(handle, 2 * RankIn(), stride);
    write(handle, Rising(kInts).data(), kInts, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&handle);
    for (int at = 0; at < std::ssize(expected); at += 2) expected[at] = at / stride;
    EXPECT_EQ(file.Ints(), expected);
  }
}

TEST(File, SharedPointerRestartsOnlyIfTheCallSucceeds) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN);
  for (int round = 0; round < 5; ++round) {
    MPI_File_set_view(handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_shared(handle, &round, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_EQ(MPI_File_set_view(handle, RankIn() == SizeOf() - 1 ? -1 : 0, MPI_INT, MPI_INT,
                                "native", MPI_INFO_NULL),
              MPI_ERR_ARG);
    MPI_File_seek_shared(handle, round, MPI_SEEK_CUR);
    MPI_Offset place = 0;
    MPI_File_get_position_shared(handle, &place);
    EXPECT_EQ(place, SizeOf() + round);
  }
  MPI_File_close(&handle);
}

TEST(File, InvalidHintsAreIgnored) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew, {{"romio_ds_write", "maybe"},
                                     {"cb_buffer_size", "-1"},
                                     {"striping_unit", "7"},
                                     {"file_system", "mine"},
                                     {"file_perm", "rw"}});
  EXPECT_EQ(HintOf(handle, "romio_ds_write"), "automatic");
  EXPECT_EQ(HintOf(handle, "cb_buffer_size"), "16777216");
  EXPECT_NE(HintOf(handle, "striping_unit"), "7");
  EXPECT_NE(HintOf(handle, "file_system"), "mine");
  EXPECT_NE(std::filesystem::status(file.path).permissions(), std::filesystem::perms::none);
  MPI_File_close(&handle);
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
  MPI_Offset place = 0;
  MPI_File_get_position(handle, &place);
  EXPECT_EQ(place, 2 * SizeOf());
  MPI_File_close(&handle);
}

TEST(File, LargeAccessesGoOnInTheBackgroundAndInOrder) {
  constexpr int kEach = 200000;
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_view(handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  const std::vector<int> all = Rising((kEach + 1) * SizeOf());
  const int first = (kEach + 1) * RankIn();
  MPI_Request requests[3];
  MPI_File_seek(handle, first, MPI_SEEK_SET);
  MPI_File_iwrite(handle, &all[first], kEach, MPI_INT, &requests[0]);
  MPI_File_iwrite(handle, &all[first + kEach], 1, MPI_INT, &requests[1]);
  MPI_Request_free(&requests[1]);
  MPI_File_sync(handle);
  EXPECT_EQ(file.Ints(), all);

  // Both reads meet the end of the file.
  std::vector<int> back[2] = {std::vector<int>(all.size() + 5), std::vector<int>(all.size() + 5)};
  const int room = static_cast<int>(back[0].size());
  MPI_File_iread_at(handle, 0, back[0].data(), room, MPI_INT, &requests[1]);
  MPI_File_seek(handle, 0, MPI_SEEK_SET);
  MPI_File_iread(handle, back[1].data(), room, MPI_INT, &requests[2]);
  MPI_Status statuses[3];
  MPI_Waitall(3, requests, statuses);
  EXPECT_EQ(CountOf(statuses[0], MPI_INT), kEach);
  for (int i = 0; i < 2; ++i) {
    back[i].resize(CountOf(statuses[i + 1], MPI_INT));
    EXPECT_EQ(back[i], all);
  }
  MPI_Offset place = 0;
  MPI_File_get_position(handle, &place);
  EXPECT_EQ(place, all.size());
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
  SetStridedView(handle, 0, 2);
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
  const std::vector<int> large = Rising(100000);
  MPI_Request request = MPI_REQUEST_NULL;
  const int started = MPI_File_iwrite(handle, large.data(), 100000, MPI_INT, &request);
  EXPECT_EQ(started != MPI_SUCCESS ? started : MPI_Wait(&request, MPI_STATUS_IGNORE),
            MPI_ERR_NO_SPACE);
  MPI_File_close(&handle);
}

TEST(File, GrowingPastTheSizeLimitIsAnError) {
  const TemporaryFile file;
  MPI_File handle = file.Open(kNew);
  MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::vector<int> codes = {
      MPI_File_write(handle, Rising(500).data(), 500, MPI_INT, MPI_STATUS_IGNORE),
      MPI_File_write_all(handle, Rising(500).data(), 500, MPI_INT, MPI_STATUS_IGNORE),
      MPI_File_set_size(handle, 1001), MPI_File_preallocate(handle, 1001),
      MPI_File_set_size(handle, 1000)};
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(codes, std::vector<int>({MPI_ERR_IO, MPI_ERR_IO, MPI_ERR_IO, MPI_ERR_IO, MPI_SUCCESS}));
  MPI_Offset place = -1;
  MPI_File_get_position(handle, &place);
  EXPECT_EQ(place, 0);
  MPI_File_close(&handle);
}

}  // namespace
}  // namespace ingot::test
