// Reading and writing files. A call is a direction, a way of finding its place, and a form.
#include "core/mpi/files.h"
#include "core/mpi/requests.h"

namespace ingot::mpi {
namespace {

enum Direction : bool { kRead, kWrite };
enum Company : bool { kAlone, kTogether };
enum Pointer : uint8_t { kExplicit, kOwn, kShared };

File::Moved AccessFile(Direction direction, Company company, Pointer pointer, MPI_File fh,
                       MPI_Offset offset, const Buffer& buffer) {
  File& file = pointer == kShared ? FileOf(fh) : SeekableFileOf(fh);
  if (direction == kWrite) CheckWritable(file);
  Require(direction == kWrite || (file.mode & MPI_MODE_WRONLY) == 0, MPI_ERR_ACCESS,
          "the file was opened with MPI_MODE_WRONLY");
  Require(offset >= 0, MPI_ERR_ARG, "offset is ", offset, ", and must not be negative");
  Require(company == kAlone || !file.split, MPI_ERR_OTHER,
          "a split collective is open; end it first");
  if (pointer == kOwn)
    return file.MoveAtOwnPointer(buffer, direction == kWrite, company == kTogether);
  if (pointer == kShared)
    offset = company == kTogether ? file.AdvanceSharedInRankOrder(file.UnitsIn(buffer))
                                  : file.AdvanceShared(file.UnitsIn(buffer));
  return file.Move(offset, buffer, direction == kWrite, company == kTogether);
}

// A non-blocking access is done within its call, and by each rank alone, so that it waits for none.
class Accessed final : public Operation {
 public:
  explicit Accessed(int64_t bytes) : bytes_(bytes) {}

  bool done() override { return true; }
  void Finish(MPI_Status* status) override {
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes_);
  }
  void Cancel() override {}

 private:
  int64_t bytes_;
};

template <Direction kDirection, Company kCompany, Pointer kPointer, class... Offset>
struct AccessForms {
  using Address = std::conditional_t<kDirection == kWrite, const void*, void*>;

  static void Blocking(MPI_File fh, Offset... offset, Address buf, Count count,
                       MPI_Datatype datatype, MPI_Status* status) {
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG,
              AccessFile(kDirection, kCompany, kPointer, fh, (offset + ... + 0),
                         BufferOf(buf, count, datatype))
                  .bytes);
  }
  static void Immediate(MPI_File fh, Offset... offset, Address buf, Count count,
                        MPI_Datatype datatype, MPI_Request* request) {
    Need(request, "request");
    const File::Moved moved = AccessFile(kDirection, kAlone, kPointer, fh, (offset + ... + 0),
                                         BufferOf(buf, count, datatype));
    *request = UserRequest::Issue(nullptr, std::make_unique<Accessed>(moved.bytes));
  }
  static void Begin(MPI_File fh, Offset... offset, Address buf, Count count,
                    MPI_Datatype datatype) {
    const File::Moved moved = AccessFile(kDirection, kCompany, kPointer, fh, (offset + ... + 0),
                                         BufferOf(buf, count, datatype));
    FileOf(fh).split = moved;
  }
};

template <Direction kDirection, Company kCompany>
using At = AccessForms<kDirection, kCompany, kExplicit, MPI_Offset>;
template <Direction kDirection, Company kCompany>
using Own = AccessForms<kDirection, kCompany, kOwn>;
template <Direction kDirection, Company kCompany>
using Shared = AccessForms<kDirection, kCompany, kShared>;

void EndSplit(MPI_File fh, const void*, MPI_Status* status) {
  File& file = FileOf(fh);
  Require(file.split.has_value(), MPI_ERR_OTHER, "no split collective was begun");
  SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, std::exchange(file.split, std::nullopt)->bytes);
}

}  // namespace

INGOT_EXPORT_SIZED_AS(File_read_at, 6, At<kRead, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iread_at, 6, At<kRead, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_read_at_all, 6, At<kRead, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iread_at_all, 6, At<kRead, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_read_at_all_begin, 5, At<kRead, kTogether>::Begin);
INGOT_EXPORT_AS(File_read_at_all_end, 3, EndSplit);
INGOT_EXPORT_SIZED_AS(File_read, 5, Own<kRead, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iread, 5, Own<kRead, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_read_all, 5, Own<kRead, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iread_all, 5, Own<kRead, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_read_all_begin, 4, Own<kRead, kTogether>::Begin);
INGOT_EXPORT_AS(File_read_all_end, 3, EndSplit);
INGOT_EXPORT_SIZED_AS(File_read_shared, 5, Shared<kRead, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iread_shared, 5, Shared<kRead, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_read_ordered, 5, Shared<kRead, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_read_ordered_begin, 4, Shared<kRead, kTogether>::Begin);
INGOT_EXPORT_AS(File_read_ordered_end, 3, EndSplit);

INGOT_EXPORT_SIZED_AS(File_write_at, 6, At<kWrite, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iwrite_at, 6, At<kWrite, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_write_at_all, 6, At<kWrite, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iwrite_at_all, 6, At<kWrite, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_write_at_all_begin, 5, At<kWrite, kTogether>::Begin);
INGOT_EXPORT_AS(File_write_at_all_end, 3, EndSplit);
INGOT_EXPORT_SIZED_AS(File_write, 5, Own<kWrite, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iwrite, 5, Own<kWrite, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_write_all, 5, Own<kWrite, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iwrite_all, 5, Own<kWrite, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_write_all_begin, 4, Own<kWrite, kTogether>::Begin);
INGOT_EXPORT_AS(File_write_all_end, 3, EndSplit);
INGOT_EXPORT_SIZED_AS(File_write_shared, 5, Shared<kWrite, kAlone>::Blocking);
INGOT_EXPORT_SIZED_AS(File_iwrite_shared, 5, Shared<kWrite, kAlone>::Immediate);
INGOT_EXPORT_SIZED_AS(File_write_ordered, 5, Shared<kWrite, kTogether>::Blocking);
INGOT_EXPORT_SIZED_AS(File_write_ordered_begin, 4, Shared<kWrite, kTogether>::Begin);
INGOT_EXPORT_AS(File_write_ordered_end, 3, EndSplit);

}  // namespace ingot::mpi
