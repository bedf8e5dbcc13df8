// Input and output.
#include "tests/api/checks.h"
#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

// A new file, seen as ints.
struct Opened {
  Opened() {
    OK(MPI_File_open, MPI_COMM_WORLD, temporary.path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR,
       MPI_INFO_NULL, &file);
    OK(MPI_File_set_view, file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  }
  Opened(const Opened&) = delete;
  ~Opened() {
    OK(MPI_File_close, &file);
    Equal(file, MPI_FILE_NULL);
  }

  TemporaryFile temporary;
  MPI_File file = MPI_FILE_NULL;
};

API_TEST(File, Manipulation) {
  const Opened opened;
  MPI_File file = opened.file;
  MPI_Offset size = 0;
  MPI_Group group;
  MPI_Info info = InfoWith("cb_buffer_size", "65536");
  MPI_Info used;
  int value = 0;
  OK(MPI_File_set_size, file, 100);
  OK(MPI_File_preallocate, file, 50);
  OK(MPI_File_get_size, file, &size);
  Equal(size, 100);
  MPI_Barrier(MPI_COMM_WORLD);
  OK(MPI_File_preallocate, file, 200);
  OK(MPI_File_sync, file);
  Equal(std::ssize(opened.temporary.Ints()), 50);
  OK(MPI_File_get_amode, file, &value);
  Equal(value, MPI_MODE_CREATE | MPI_MODE_RDWR);
  OK(MPI_File_get_group, file, &group);
  ConsumeWorldGroup(group);
  OK(MPI_File_set_info, file, info);
  OK(MPI_File_get_info, file, &used);
  ConsumeInfo(used, "cb_buffer_size", "65536");
  OK(MPI_File_set_atomicity, file, 1);
  OK(MPI_File_get_atomicity, file, &value);
  Equal(value, 1);
  FAILS(MPI_ERR_ARG, MPI_File_set_size, file, -1);
  FAILS(MPI_ERR_ARG, MPI_File_preallocate, file, -1);
  FAILS(MPI_ERR_FILE, MPI_File_get_size, MPI_FILE_NULL, &size);
  FAILS(MPI_ERR_FILE, MPI_File_sync, MPI_FILE_NULL);
  FAILS(MPI_ERR_FILE, MPI_File_get_amode, MPI_FILE_NULL, &value);
  FAILS(MPI_ERR_FILE, MPI_File_get_group, MPI_FILE_NULL, &group);
  FAILS(MPI_ERR_FILE, MPI_File_set_info, MPI_FILE_NULL, info);
  FAILS(MPI_ERR_FILE, MPI_File_get_info, MPI_FILE_NULL, &used);
  FAILS(MPI_ERR_FILE, MPI_File_set_atomicity, MPI_FILE_NULL, 1);
  FAILS(MPI_ERR_FILE, MPI_File_get_atomicity, MPI_FILE_NULL, &value);
  MPI_Info_free(&info);
}

API_TEST(File, Deletion) {
  const TemporaryFile temporary;
  const char* path = temporary.path.c_str();
  MPI_File file = temporary.Open(MPI_MODE_CREATE | MPI_MODE_WRONLY);
  OK(MPI_File_close, &file);
  FAILS(MPI_ERR_FILE, MPI_File_close, &file);
  FAILS(MPI_ERR_AMODE, MPI_File_open, MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDONLY,
        MPI_INFO_NULL, &file);
  FAILS(MPI_ERR_FILE_EXISTS, MPI_File_open, MPI_COMM_WORLD, path,
        MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  if (me == 0) OK(MPI_File_delete, path, MPI_INFO_NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete, path, MPI_INFO_NULL);
  FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_open, MPI_COMM_WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL,
        &file);
}

API_TEST(File, ViewsAndPointers) {
  const Opened opened;
  MPI_File file = opened.file;
  MPI_Offset offset = 0;
  MPI_Aint extent = 0;
  MPI_Datatype etype;
  MPI_Datatype filetype;
  char representation[MPI_MAX_DATAREP_STRING];
  OK(MPI_File_set_view, file, 8, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
  OK(MPI_File_get_view, file, &offset, &etype, &filetype, representation);
  True(offset == 8 && etype == MPI_LONG && filetype == MPI_LONG);
  EqualText(representation, "external32");
  OK_C(MPI_File_get_type_extent, file, MPI_LONG, &extent);
  Equal(extent, 4);
  OK(MPI_File_get_byte_offset, file, 3, &offset);
  Equal(offset, 20);
  OK(MPI_File_seek, file, 5, MPI_SEEK_SET);
  OK(MPI_File_seek, file, -2, MPI_SEEK_CUR);
  OK(MPI_File_get_position, file, &offset);
  Equal(offset, 3);
  OK(MPI_File_seek_shared, file, 7, MPI_SEEK_SET);
  OK(MPI_File_get_position_shared, file, &offset);
  Equal(offset, 7);
  FAILS(MPI_ERR_UNSUPPORTED_DATAREP, MPI_File_set_view, file, 0, MPI_INT, MPI_INT, "unknown",
        MPI_INFO_NULL);
  FAILS(MPI_ERR_ARG, MPI_File_seek, file, -4, MPI_SEEK_CUR);
  FAILS(MPI_ERR_ARG, MPI_File_seek_shared, file, -8, MPI_SEEK_CUR);
  FAILS(MPI_ERR_ARG, MPI_File_get_byte_offset, file, -1, &offset);
  FAILS_C(MPI_ERR_TYPE, MPI_File_get_type_extent, file, MPI_DATATYPE_NULL, &extent);
  FAILS(MPI_ERR_FILE, MPI_File_get_view, MPI_FILE_NULL, &offset, &etype, &filetype, representation);
  FAILS(MPI_ERR_FILE, MPI_File_get_position, MPI_FILE_NULL, &offset);
  FAILS(MPI_ERR_FILE, MPI_File_get_position_shared, MPI_FILE_NULL, &offset);
}

// Each round writes one new int from each rank, and reads it back.
class Rounds : public Opened {
 public:
  void BeforeWriting() {
    out += 100;
    in = -1;
    Rewind();
  }

  void BeforeReading() {
    CheckStatus();
    MPI_File_sync(file);
    Rewind();
    MPI_File_sync(file);
  }

  // Shared-pointer calls that are not collective take their places in any order.
  void Check(bool in_rank_order, Where where = Where::Here()) {
    CheckStatus();
    const std::vector<int> ints = temporary.Ints();
    Equal(std::ssize(ints), ranks, where);
    if (in_rank_order) True(in == out && ints[me] == out, where);
    int seen = 1 << in % 100 % kMostRanks;
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    True(in / 100 == out / 100 && seen == (1 << ranks) - 1, where);
  }

  int out = me;
  int in = -1;
  MPI_Status status{};
  MPI_Request request = MPI_REQUEST_NULL;

 private:
  void Rewind() {
    MPI_File_seek(file, me, MPI_SEEK_SET);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void CheckStatus() {
    if (request != MPI_REQUEST_NULL) OK(MPI_Wait, &request, &status);
    Equal(CountOf(status, MPI_INT), 1);
    status = {};
  }
};

// The arguments are those between the file and the buffer.
#define ROUND_TRIP(write, read, result, in_rank_order, ...)                   \
  r.BeforeWriting();                                                          \
  OK_C(write, __VA_ARGS__, &r.out, 1, MPI_INT, &r.result);                    \
  r.BeforeReading();                                                          \
  OK_C(read, __VA_ARGS__, &r.in, 1, MPI_INT, &r.result);                      \
  r.Check(in_rank_order);                                                     \
  FAILS_C(MPI_ERR_COUNT, write, __VA_ARGS__, &r.out, -1, MPI_INT, &r.result); \
  FAILS_C(MPI_ERR_TYPE, read, __VA_ARGS__, &r.in, 1, MPI_DATATYPE_NULL, &r.result)

#define SPLIT_ROUND_TRIP(write, read, ...)                                \
  r.BeforeWriting();                                                      \
  OK_C(write##_begin, __VA_ARGS__, &r.out, 1, MPI_INT);                   \
  FAILS_C(MPI_ERR_OTHER, write##_begin, __VA_ARGS__, &r.out, 1, MPI_INT); \
  OK(write##_end, r.file, &r.out, &r.status);                             \
  FAILS(MPI_ERR_OTHER, write##_end, r.file, &r.out, &r.status);           \
  r.BeforeReading();                                                      \
  OK_C(read##_begin, __VA_ARGS__, &r.in, 1, MPI_INT);                     \
  FAILS_C(MPI_ERR_OTHER, read##_begin, __VA_ARGS__, &r.in, 1, MPI_INT);   \
  OK(read##_end, r.file, &r.in, &r.status);                               \
  FAILS(MPI_ERR_OTHER, read##_end, r.file, &r.in, &r.status);             \
  r.Check(true)

API_TEST(File, DataAccess) {
  Rounds r;
  ROUND_TRIP(MPI_File_write, MPI_File_read, status, true, r.file);
  ROUND_TRIP(MPI_File_write_all, MPI_File_read_all, status, true, r.file);
  ROUND_TRIP(MPI_File_write_at, MPI_File_read_at, status, true, r.file, me);
  ROUND_TRIP(MPI_File_write_at_all, MPI_File_read_at_all, status, true, r.file, me);
  ROUND_TRIP(MPI_File_write_ordered, MPI_File_read_ordered, status, true, r.file);
  ROUND_TRIP(MPI_File_write_shared, MPI_File_read_shared, status, false, r.file);
  ROUND_TRIP(MPI_File_iwrite, MPI_File_iread, request, true, r.file);
  ROUND_TRIP(MPI_File_iwrite_all, MPI_File_iread_all, request, true, r.file);
  ROUND_TRIP(MPI_File_iwrite_at, MPI_File_iread_at, request, true, r.file, me);
  ROUND_TRIP(MPI_File_iwrite_at_all, MPI_File_iread_at_all, request, true, r.file, me);
  ROUND_TRIP(MPI_File_iwrite_shared, MPI_File_iread_shared, request, false, r.file);
  SPLIT_ROUND_TRIP(MPI_File_write_all, MPI_File_read_all, r.file);
  SPLIT_ROUND_TRIP(MPI_File_write_at_all, MPI_File_read_at_all, r.file, me);
  SPLIT_ROUND_TRIP(MPI_File_write_ordered, MPI_File_read_ordered, r.file);
}

int NativeExtent(MPI_Datatype type, MPI_Aint* extent, void*) {
  MPI_Aint lower_bound = 0;
  return MPI_Type_get_extent(type, &lower_bound, extent);
}

template <class Count>
int WriteNegated(void* buffer, MPI_Datatype, Count count, void* file, MPI_Offset position, void*) {
  for (Count i = 0; i < count; ++i)
    static_cast<int*>(file)[i] = -static_cast<int*>(buffer)[position + i];
  return MPI_SUCCESS;
}

API_TEST(File, OwnRepresentation) {
  const char* name = wide ? "negated_c" : "negated";
  const Opened opened;
  const int out = me + 1;
  int in = 0;
  OK_C(MPI_Register_datarep, name, nullptr, WriteNegated, NativeExtent, nullptr);
  FAILS_C(MPI_ERR_DUP_DATAREP, MPI_Register_datarep, name, nullptr, WriteNegated, NativeExtent,
          nullptr);
  OK(MPI_File_set_view, opened.file, 0, MPI_INT, MPI_INT, name, MPI_INFO_NULL);
  OK(MPI_File_write_at, opened.file, me, &out, 1, MPI_INT, MPI_STATUS_IGNORE);
  OK(MPI_File_read_at, opened.file, me, &in, 1, MPI_INT, MPI_STATUS_IGNORE);
  Equal(in, -out);
}

API_TEST(File, EmptyTypeWithOwnRepresentation) {
  const char* name = wide ? "plain_c" : "plain";
  const Opened opened;
  MPI_Datatype empty;
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_commit(&empty);
  OK_C(MPI_Register_datarep, name, nullptr, nullptr, NativeExtent, nullptr);
  OK(MPI_File_set_view, opened.file, 0, MPI_INT, MPI_INT, name, MPI_INFO_NULL);
  OK_C(MPI_File_write_all, opened.file, &me, 1, empty, MPI_STATUS_IGNORE);
  MPI_Type_free(&empty);
}

API_TEST(File, SizesMustAgree) {
  if (ranks < 2) GTEST_SKIP() << "needs two ranks";
  const Opened opened;
  FAILS(MPI_ERR_NOT_SAME, MPI_File_set_size, opened.file, me);
}

}  // namespace
}  // namespace ingot::test
