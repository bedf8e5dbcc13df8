#include "core/io/file.h"

#include <fcntl.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/numbers.h"
#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot {
namespace {

// Bounds the list of pieces, and the copy of a buffer that is not contiguous.
constexpr int64_t kBytesAtOnce = 4 << 20;

int FlagsFor(int mode) {
  return (mode & MPI_MODE_RDONLY) != 0   ? O_RDONLY
         : (mode & MPI_MODE_WRONLY) != 0 ? O_WRONLY
                                         : O_RDWR;
}

std::optional<int64_t> Positive(const std::string* text) {
  int64_t number = 0;
  return text != nullptr && absl::SimpleAtoi(*text, &number) && number > 0 ? std::optional(number)
                                                                           : std::nullopt;
}

}  // namespace

File::File(Communicator& over, const std::string& name, int mode, const Hints& hints)
    : Object(kSpecies), comm(collective::Duplicate(over)), mode(mode) {
  const std::string* wanted = FindHint(hints, "file_perm");
  const int permissions =
      wanted != nullptr ? static_cast<int>(std::strtol(wanted->c_str(), nullptr, 8)) : 0666;
  const int creation = (mode & MPI_MODE_CREATE) == 0 ? 0
                       : (mode & MPI_MODE_EXCL) == 0 ? O_CREAT
                                                     : O_CREAT | O_EXCL;
  const int first_mode = collective::Share(*comm, mode);
  collective::Together(
      *comm, [&] { Require(mode == first_mode, MPI_ERR_NOT_SAME, "amode differs between ranks"); });
  collective::Together(*comm, [&] {
    if (comm->rank == 0) storage_.Open(name, FlagsFor(mode) | creation, permissions);
  });
  collective::Together(*comm, [&] {
    if (comm->rank != 0) storage_.Open(name, FlagsFor(mode) | (creation & O_CREAT), permissions);
    if ((mode & MPI_MODE_APPEND) != 0) position = storage_.Size();
  });
  shared_ = Make<Window>(*comm, MPI_WIN_FLAVOR_ALLOCATE, nullptr,
                         Window::Part{comm->rank == 0 ? int64_t{sizeof position} : 0, 1});
  shared_->LockAll(MPI_MODE_NOCHECK);
  SeekShared(position);

  absl::flat_hash_map<int, int> ranks_on;
  std::vector<std::pair<int, int>> order;
  order.reserve(comm->size);
  for (int rank = 0; rank < comm->size; ++rank)
    order.emplace_back(ranks_on[comm->engine.nodes().NodeOf(comm->group->JobRank(rank))]++, rank);
  std::ranges::sort(order);
  for (const auto& [turn, rank] : order) by_preference_.push_back(rank);
  annotations.hints = {{"filename", name},
                       {"collective_buffering", "true"},
                       {"cb_buffer_size", "16777216"},
                       {"cb_nodes", absl::StrCat(ranks_on.size())},
                       {"romio_cb_read", "automatic"},
                       {"romio_cb_write", "automatic"}};
  SetHints(hints);
}

void File::Close() {
  shared_->UnlockAll();
  shared_->Close();
  collective::Together(*comm, [&] { storage_.Close(); });
  if ((mode & MPI_MODE_DELETE_ON_CLOSE) == 0) return;
  collective::Together(*comm, [&] {
    if (comm->rank == 0) io::Storage::Delete(storage_.name());
  });
}

void File::Sync() {
  collective::Together(*comm, [&] {
    const LibraryLock::Released released;
    storage_.Sync();
  });
}

void File::Resize(int64_t bytes, bool only_reserve) {
  const int64_t first = collective::Share(*comm, bytes);
  collective::Together(
      *comm, [&] { Require(bytes == first, MPI_ERR_NOT_SAME, "size differs between ranks"); });
  collective::Together(*comm, [&] {
    if (comm->rank == 0) only_reserve ? storage_.Reserve(bytes) : storage_.Resize(bytes);
  });
}

void File::SetView(const io::View& view, const io::Representation* representation) {
  view_ = view;
  representation_ = representation;
  position = 0;
  SeekShared(0);
}

void File::SetHints(const Hints& hints) {
  for (auto& [key, value] : annotations.hints) {
    const std::string* given = FindHint(hints, key);
    if (given == nullptr || key == "filename") continue;
    if (const auto number = Positive(given); number && key.starts_with("cb_")) {
      value = absl::StrCat(std::min<int64_t>(*number, key == "cb_nodes" ? comm->size : 1 << 30));
    } else if (key == "collective_buffering"
                   ? *given == "true" || *given == "false"
                   : key.starts_with("romio_") &&
                         (*given == "enable" || *given == "disable" || *given == "automatic")) {
      value = *given;
    }
  }
}

io::Buffering File::BufferingFor(bool writing) const {
  using enum io::Buffering::When;
  const Hints& hints = annotations.hints;
  const std::string& choice = *FindHint(hints, writing ? "romio_cb_write" : "romio_cb_read");
  const bool never =
      atomic || choice == "disable" || *FindHint(hints, "collective_buffering") == "false";
  return {
      never                ? kNever
      : choice == "enable" ? kAlways
                           : kIfInterleaved,
      *Positive(FindHint(hints, "cb_buffer_size")),
      {by_preference_.begin(), by_preference_.begin() + *Positive(FindHint(hints, "cb_nodes"))}};
}

int64_t File::End() const {
  return view_.empty()
             ? 0
             : (view_.PositionOf(storage_.Size()) + view_.unit_bytes() - 1) / view_.unit_bytes();
}

int64_t File::BytesIn(const Buffer& buffer) const {
  return representation_ != nullptr
             ? CheckedProduct(buffer.count, representation_->size_of(*buffer.type))
             : buffer.bytes();
}

int64_t File::UnitsIn(const Buffer& buffer) const {
  const int64_t bytes = BytesIn(buffer);
  if (bytes == 0 || view_.empty()) return 0;
  Require(bytes % view_.unit_bytes() == 0, MPI_ERR_TYPE, "the buffer has ", bytes,
          " bytes, which is not a number of etypes of ", view_.unit_bytes());
  return bytes / view_.unit_bytes();
}

int64_t File::MoveAlone(int64_t start, const Buffer& buffer, bool writing) const {
  const int64_t total = buffer.bytes();
  if (total == 0) return 0;
  const Scratch staged(buffer.contiguous() ? 0 : std::min(total, kBytesAtOnce),
                       Predefined(MPI_BYTE));
  // The file's lock is the whole process's, so in atomic mode the library's keeps threads apart.
  std::optional<io::Storage::RangeLock> locked;
  std::optional<LibraryLock::Released> released;
  const int64_t first = view_.OffsetOf(start);
  atomic ? void(locked.emplace(storage_,
                               view_.ascending()
                                   ? io::Piece{first, view_.OffsetOf(start + total - 1) + 1 - first}
                                   : io::Piece{},
                               writing))
         : void(released.emplace());
  for (int64_t done = 0; done < total;) {
    const int64_t bytes = std::min(total - done, kBytesAtOnce);
    const std::vector<io::Piece> pieces = view_.Pieces(start + done, bytes);
    std::byte* memory = buffer.contiguous() ? buffer.data() + done : staged.buffer().address;
    if (writing && !buffer.contiguous()) Pack(buffer, done, bytes, memory);
    if (writing) storage_.Write(pieces, memory);
    const int64_t moved = writing ? bytes : storage_.Read(pieces, memory);
    if (!writing && !buffer.contiguous()) Unpack(memory, done, moved, buffer);
    done += moved;
    if (moved < bytes) return done;
  }
  return total;
}

File::Moved File::Move(int64_t units, const Buffer& buffer, bool writing, bool together) {
  const int64_t start = CheckedProduct(units, view_.unit_bytes());
  const int64_t bytes = UnitsIn(buffer) * view_.unit_bytes();
  view_.OffsetOf(CheckedSum(start, bytes));
  const bool converts = representation_ != nullptr && bytes != 0;
  const Scratch converted(converts ? bytes : 0, Predefined(MPI_BYTE));
  Buffer stream = converts || bytes == 0 ? converted.buffer() : buffer;
  // A rank whose data cannot be converted still takes part, with none.
  Failure failure = Failure::kNone;
  if (converts && writing)
    Attempt(failure, [&] { representation_->encode(buffer, stream.address); });
  if (failure != Failure::kNone) stream.count = 0;
  std::optional<int64_t> moved;
  if (together)
    moved =
        io::MoveInTwoPhases(*comm, storage_, view_, BufferingFor(writing), start, stream, writing);
  ThrowIf(failure);
  if (!moved) moved = MoveAlone(start, stream, writing);
  if (*moved == 0) return {};
  return {!converts ? *moved
          : writing ? buffer.bytes()
                    : representation_->decode(stream.address, *moved, buffer),
          *moved / view_.unit_bytes()};
}

int64_t File::UpdateShared(int64_t operand, MPI_Op op) {
  const Datatype& type = Predefined(MPI_INT64_T);
  int64_t before = 0;
  shared_->Access(0,
                  {rma::Verb::kFetch,
                   op,
                   &type,
                   collective::Over(operand),
                   collective::Over(before),
                   {nullptr, 1, &type}},
                  nullptr);
  shared_->Flush(0, true);
  return before;
}

int64_t File::AdvanceShared(int64_t units) { return UpdateShared(units, MPI_SUM); }

int64_t File::AdvanceSharedInRankOrder(int64_t units) {
  const std::vector<int64_t> all = collective::Collect(*comm, units);
  const int64_t start = collective::Share(
      *comm, comm->rank == 0 ? AdvanceShared(std::reduce(all.begin(), all.end())) : 0);
  return std::reduce(all.begin(), all.begin() + comm->rank, start);
}

void File::SeekShared(int64_t units) {
  collective::Barrier(*comm);
  if (comm->rank == 0) UpdateShared(units, MPI_REPLACE);
  collective::Barrier(*comm);
}

}  // namespace ingot
