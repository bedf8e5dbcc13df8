// Reading and writing files. The calls differ in direction, positioning, coordination and form.
#include "core/mpi/common/errors.h"
#include "core/mpi/common/requests.h"
#include "core/mpi/io/files.h"

namespace ingot::mpi {
namespace {

enum Direction : bool { kRead, kWrite };
enum Coordination : bool { kIndependent, kCollective };
enum Positioning : uint8_t { kExplicit, kIndividual, kShared };

// Checks an access, and moves the shared pointer past it. Its place is empty for the own pointer.
struct FileAccess {
  FileAccess(Direction direction, Coordination coordination, Positioning positioning, MPI_File fh,
             MPI_Offset offset, const Buffer& buffer)
      : file(positioning == kShared ? FileOf(fh) : SeekableFileOf(fh)),
        buffer(buffer),
        writing(direction == kWrite),
        together(coordination == kCollective) {
    if (direction == kWrite) CheckWritable(file);
    Require(direction == kWrite || (file.mode & MPI_MODE_WRONLY) == 0, MPI_ERR_ACCESS,
            "the file was opened with MPI_MODE_WRONLY");
    Require(offset >= 0, MPI_ERR_ARG, "offset is ", offset, ", and must not be negative");
    Require(coordination == kIndependent || !file.split, MPI_ERR_OTHER,
            "a split collective is open; end it first");
    if (positioning == kExplicit) place = offset;
    if (positioning == kShared)
      place = together ? file.AdvanceSharedInRankOrder(file.UnitsIn(buffer))
                       : file.AdvanceShared(file.UnitsIn(buffer));
  }

  File::Moved Run() const {
    return place ? file.Move(*place, buffer, writing, together)
                 : file.MoveAtOwnPointer(buffer, writing, together);
  }

  File& file;
  Buffer buffer;
  bool writing;
  bool together;
  std::optional<int64_t> place;
};

// A non-blocking access is independent, so it waits for no rank.
class FileRequest final : public Operation {
 public:
  explicit FileRequest(const FileAccess& access) : file_(&access.file) {
    if (file_->TryStart(access.place, access.buffer, access.writing, transfer_)) {
      ++Runtime::Current()->deadlock_watch().outside_work;
    } else {
      bytes_ = access.Run().bytes;
    }
  }
  ~FileRequest() override {
    if (bytes_) return;
    transfer_.outcome.wait();
    if (Runtime* runtime = Runtime::Current()) --runtime->deadlock_watch().outside_work;
  }

  bool done() override { return bytes_ || io::Background::IsDone(transfer_.outcome); }
  void Finish(MPI_Status* status) override {
    try {
      SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes_ ? *bytes_ : transfer_.outcome.get());
    } catch (const Error& error) {
      SetEmptyStatus(status);
      throw ErrorOn{error, {}, ErrorObject{.file = reinterpret_cast<MPI_File>(file_.get())}};
    }
  }
  void Cancel() override {}

 private:
  Ref<File> file_;
  File::Transfer transfer_;
  std::optional<int64_t> bytes_;  // If it completed within its call.
};

template <Direction kDirection, Coordination kCoordination, Positioning kPositioning,
          class... Offset>
struct AccessForms {
  using Address = std::conditional_t<kDirection == kWrite, const void*, void*>;

  static void Blocking(MPI_File fh, Offset... offset, Address buf, Count count,
                       MPI_Datatype datatype, MPI_Status* status) {
    const FileAccess access(kDirection, kCoordination, kPositioning, fh, (offset + ... + 0),
                            BufferOf(buf, count, datatype));
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, access.Run().bytes);
  }
  static void Immediate(MPI_File fh, Offset... offset, Address buf, Count count,
                        MPI_Datatype datatype, MPI_Request* request) {
    Need(request, "request");
    const FileAccess access(kDirection, kIndependent, kPositioning, fh, (offset + ... + 0),
                            BufferOf(buf, count, datatype));
    *request = UserRequest::Create(nullptr, std::make_unique<FileRequest>(access));
  }
  static void Begin(MPI_File fh, Offset... offset, Address buf, Count count,
                    MPI_Datatype datatype) {
    const FileAccess access(kDirection, kCoordination, kPositioning, fh, (offset + ... + 0),
                            BufferOf(buf, count, datatype));
    access.file.split = access.Run();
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
