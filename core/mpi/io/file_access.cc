// Reading and writing files. The calls differ in direction, positioning, coordination and form.
#include "core/mpi/common/requests.h"
#include "core/mpi/io/files.h"

namespace ingot::mpi {
namespace {

enum Direction : bool { kRead, kWrite };
enum Coordination : bool { kIndependent, kCollective };
enum Positioning : uint8_t { kExplicit, kIndividual, kShared };

File::Moved AccessFile(Direction direction, Coordination coordination, Positioning positioning,
                       MPI_File fh, MPI_Offset offset, const Buffer& buffer) {
  File& file = positioning == kShared ? FileOf(fh) : SeekableFileOf(fh);
  if (direction == kWrite) CheckWritable(file);
  Require(direction == kWrite || (file.mode & MPI_MODE_WRONLY) == 0, MPI_ERR_ACCESS,
          "the file was opened with MPI_MODE_WRONLY");
  Require(offset >= 0, MPI_ERR_ARG, "offset is ", offset, ", and must not be negative");
  Require(coordination == kIndependent || !file.split, MPI_ERR_OTHER,
          "a split collective is open; end it first");
  if (positioning == kIndividual)
    return file.MoveAtOwnPointer(buffer, direction == kWrite, coordination == kCollective);
  if (positioning == kShared)
    offset = coordination == kCollective ? file.AdvanceSharedInRankOrder(file.UnitsIn(buffer))
                                         : file.AdvanceShared(file.UnitsIn(buffer));
  return file.Move(offset, buffer, direction == kWrite, coordination == kCollective);
}

// A non-blocking access completes within its call. It is independent, so it waits for no rank.
class FileRequest final : public Operation {
 public:
  explicit FileRequest(int64_t bytes) : bytes_(bytes) {}

  bool done() override { return true; }
  void Finish(MPI_Status* status) override {
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes_);
  }
  void Cancel() override {}

 private:
  int64_t bytes_;
};

template <Direction kDirection, Coordination kCoordination, Positioning kPositioning,
          class... Offset>
struct AccessForms {
  using Address = std::conditional_t<kDirection == kWrite, const void*, void*>;

  static void Blocking(MPI_File fh, Offset... offset, Address buf, Count count,
                       MPI_Datatype datatype, MPI_Status* status) {
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG,
              AccessFile(kDirection, kCoordination, kPositioning, fh, (offset + ... + 0),
                         BufferOf(buf, count, datatype))
                  .bytes);
  }
  static void Immediate(MPI_File fh, Offset... offset, Address buf, Count count,
                        MPI_Datatype datatype, MPI_Request* request) {
    Need(request, "request");
    const File::Moved moved = AccessFile(kDirection, kIndependent, kPositioning, fh,
                                         (offset + ... + 0), BufferOf(buf, count, datatype));
    *request = UserRequest::Create(nullptr, std::make_unique<FileRequest>(moved.bytes));
  }
  static void Begin(MPI_File fh, Offset... offset, Address buf, Count count,
                    MPI_Datatype datatype) {
    const File::Moved moved = AccessFile(kDirection, kCoordination, kPositioning, fh,
                                         (offset + ... + 0), BufferOf(buf, count, datatype));
    FileOf(fh).split = moved;
  }
};

template <Direction kDirection, Coordination kCoordination>
using At = AccessForms<kDirection, kCoordination, kExplicit, MPI_Offset>;
template <Direction kDirection, Coordination kCoordination>
using Individual = AccessForms<kDirection, kCoordination, kIndividual>;
template <Direction kDirection, Coordination kCoordination>
using Shared = AccessForms<kDirection, kCoordination, kShared>;

void EndSplit(MPI_File fh, const void*, MPI_Status* status) {
  File& file = FileOf(fh);
  Require(file.split.has_value(), MPI_ERR_OTHER, "no split collective was begun");
  SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, std::exchange(file.split, std::nullopt)->bytes);
}

}  // namespace

}  // namespace ingot::mpi
