#include "core/io/file.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "core/collective/construct.h"
#include "core/collective/values.h"

namespace ingot {
namespace {

// Bounds the list of pieces, and the copy of a buffer that is not contiguous.
constexpr int64_t kBytesAtOnce = 4 << 20;
// Less than this takes about as long as starting a thread.
constexpr int64_t kSmallestInBackground = 256 << 10;

int FlagsFor(int mode) {
  const int creation = (mode & MPI_MODE_CREATE) == 0 ? 0
                       : (mode & MPI_MODE_EXCL) == 0 ? O_CREAT
                                                     : O_CREAT | O_EXCL;
  return creation | ((mode & MPI_MODE_RDONLY) != 0   ? O_RDONLY
                     : (mode & MPI_MODE_WRONLY) != 0 ? O_WRONLY
                                                     : O_RDWR);
}

std::optional<int64_t> Number(const std::string* text, int64_t least = 1,
                              int64_t most = INT64_MAX) {
  int64_t number = 0;
  return text != nullptr && absl::SimpleAtoi(*text, &number) && number >= least && number <= most
             ? std::optional(number)
             : std::nullopt;
}

int PermissionsIn(const Hints& hints) {
  const std::string* text = FindHint(hints, "file_perm");
  if (text == nullptr) return 0666;
  int bits = -1;
  const char* end = text->data() + text->size();
  return std::from_chars(text->data(), end, bits, 8).ptr == end && bits >= 0 && bits <= 07777
             ? bits
             : 0666;
}

// The bounds are Lustre's.
platform::Striping StripingIn(const Hints& hints) {
  const int64_t unit = Number(FindHint(hints, "striping_unit"), 1, UINT32_MAX).value_or(0);
  return {Number(FindHint(hints, "striping_factor"), -1, 2000).value_or(0),
          unit % (64 << 10) == 0 ? unit : 0,
          Number(FindHint(hints, "start_iodevice"), 0, UINT16_MAX - 1).value_or(-1)};
}

// The hints in use, with those of `given` that are valid and can change.
Hints Merge(Hints used, const Hints& given, int ranks) {
  for (auto& [key, value] : used) {
    const std::string* text = FindHint(given, key);
    if (text == nullptr) continue;
    if (const auto number = Number(text); number && key.starts_with("cb_")) {
      value = absl::StrCat(std::min<int64_t>(*number, key == "cb_nodes" ? ranks : 1 << 30));
    } else if (key == "collective_buffering"
                   ? *text == "true" || *text == "false"
                   : key.starts_with("romio_") &&
                         (*text == "enable" || *text == "disable" || *text == "automatic")) {
      value = *text;
    }
  }
  return used;
}

// It is also a barrier.
void RequireSame(Communicator& comm, int64_t value, const char* what) {
  int64_t bounds[] = {value, ~value};
  const Buffer buffer{collective::Over(bounds).address, 2, &Predefined(MPI_INT64_T)};
  Schedule::Run(comm, [&](Schedule& schedule) {
    schedule.SetReduction({FindKernel(MPI_MIN, *buffer.type)});
    collective::PlanAllreduce(schedule, buffer, buffer);
  });
  Require(bounds[0] == ~bounds[1], MPI_ERR_NOT_SAME, what, " differs between ranks");
}

}  // namespace

File::File(Communicator& over, const std::string& name, int mode, const Hints& hints)
    : Object(kObjectKind), comm(collective::Duplicate(over)), mode(mode) {
  absl::flat_hash_map<uint64_t, int> ranks_on;
  std::vector<std::pair<int, int>> order;
  order.reserve(comm->size);
  for (int rank = 0; rank < comm->size; ++rank)
    order.emplace_back(ranks_on[comm->worker.table().NodeOf(comm->group->JobRank(rank))]++, rank);
  std::ranges::sort(order);
  for (const auto& [turn, rank] : order) by_preference_.push_back(rank);
  spans_nodes_ = ranks_on.size() > 1;
  annotations.hints = {{"filename", name},
                       {"collective_buffering", "true"},
                       {"cb_buffer_size", "16777216"},
                       {"cb_nodes", absl::StrCat(ranks_on.size())},
                       {"romio_cb_read", "automatic"},
                       {"romio_cb_write", "automatic"},
                       {"romio_ds_write", "automatic"}};

  RequireSame(*comm, mode, "amode");
  platform::Striping striping;
  collective::OnRoot(*comm, 0, [&] {
    storage_.Open(name, FlagsFor(mode), PermissionsIn(hints), StripingIn(hints));
    striping = storage_.Striping();
  });
  striping = collective::Share(*comm, striping);
  if (striping.unit > 0) {
    stripe_unit_ = striping.unit;
    annotations.hints.emplace_back("striping_factor", absl::StrCat(striping.factor));
    annotations.hints.emplace_back("striping_unit", absl::StrCat(striping.unit));
    annotations.hints.emplace_back("start_iodevice", absl::StrCat(striping.start));
  }
  shared_ = Make<Window>(*comm, MPI_WIN_FLAVOR_ALLOCATE, nullptr,
                         Window::Part{comm->rank == 0 ? 2 * int64_t{sizeof position_} : 0, 1});
  shared_->LockAll(MPI_MODE_NOCHECK);
  try {
    Agree([&] {
      if (comm->rank != 0) storage_.Join(name, FlagsFor(mode), PermissionsIn(hints));
      if (storage_.on_nfs()) RequireSharedLocks("write");
      if ((mode & MPI_MODE_APPEND) != 0) position_ = storage_.Size();
      return Change{hints, position_};
    });
  } catch (const Error&) {
    CloseShared();
    throw;
  }
  annotations.hints.emplace_back("file_system", storage_.file_system());
}

void File::RequireSharedLocks(const char* purpose) {
  if (!spans_nodes_ || (mode & MPI_MODE_RDONLY) != 0) return;
  const std::string& fault = storage_.LockFault();
  if (!fault.empty())
    Fail(MPI_ERR_IO, "several nodes cannot safely ", purpose, " ", storage_.name(), " on ",
         storage_.file_system(), ": ", fault, ", or open the file from one node");
}

void File::Agree(absl::FunctionRef<Change()> step) {
  background_.Drain();
  Change change;
  bool locks = false;
  Failure failure = Failure::kNone;
  Attempt(failure, [&] {
    change = step();
    change.hints = Merge(annotations.hints, change.hints, comm->size);
    locks = storage_.WillLock(*FindHint(change.hints, "romio_ds_write") == "enable");
    if (change.shared_position && comm->rank == 0)
      UpdateShared(1 - slot_, *change.shared_position, MPI_REPLACE);
  });
  // The least vote names the first rank that failed, or else says whether all lock their writes.
  const int64_t vote = collective::Combine(
      *comm, failure != Failure::kNone ? comm->rank - comm->size : int{locks}, MPI_MIN);
  if (vote < 0)
    collective::ThrowErrorOf(*comm, static_cast<int>(vote) + comm->size, Recall(failure));
  if (change.shared_position) slot_ = 1 - slot_;
  annotations.hints = std::move(change.hints);
  storage_.SetSieving(vote == 1, *FindHint(annotations.hints, "romio_ds_write") != "disable");
}

void File::CloseShared() {
  shared_->UnlockAll();
  shared_->Close();
}

void File::Close() {
  background_.Drain();
  background_.Close();
  CloseShared();
  collective::Together(*comm, [&] { storage_.Close(); });
  if ((mode & MPI_MODE_DELETE_ON_CLOSE) != 0)
    collective::OnRoot(*comm, 0, [&] { io::Storage::Delete(storage_.name()); });
}

void File::Sync() {
  background_.Drain();
  collective::Together(*comm, [&] { storage_.Sync(); });
}

void File::Resize(int64_t bytes, bool only_reserve) {
  background_.Drain();
  RequireSame(*comm, bytes, "size");
  collective::OnRoot(*comm, 0, [&] { storage_.Resize(bytes, only_reserve); });
}

void File::SetAtomic(bool atomic) {
  background_.Drain();
  RequireSame(*comm, int{atomic}, "flag");
  if (atomic && spans_nodes_)
    collective::Together(*comm, [&] { RequireSharedLocks("use atomic mode for"); });
  atomic_ = atomic;
}

void File::SetView(const io::View& view, const io::Representation* representation) {
  view_ = view;
  representation_ = representation;
  Seek(0);
}

void File::Seek(int64_t units) {
  position_ = units;
  ++seeks_;
}

io::Buffering File::BufferingFor(bool writing) const {
  using enum io::Buffering::When;
  const Hints& hints = annotations.hints;
  const std::string& choice = *FindHint(hints, writing ? "romio_cb_write" : "romio_cb_read");
  const bool never =
      atomic_ || choice == "disable" || *FindHint(hints, "collective_buffering") == "false";
  return {never                ? kNever
          : choice == "enable" ? kAlways
                               : kIfInterleaved,
          *Number(FindHint(hints, "cb_buffer_size")),
          stripe_unit_,
          {by_preference_.begin(), by_preference_.begin() + *Number(FindHint(hints, "cb_nodes"))}};
}

int64_t File::Size() const {
  background_.Drain();
  return storage_.Size();
}

int64_t File::End() const {
  const int64_t size = Size();
  return view_.empty() ? 0 : (view_.PositionOf(size) + view_.unit_bytes() - 1) / view_.unit_bytes();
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

int64_t File::MoveAlone(const io::View& view, int64_t start, const Buffer& buffer,
                        bool writing) const {
  const int64_t total = buffer.bytes();
  if (total == 0) return 0;
  const Scratch staged(buffer.contiguous() ? 0 : std::min(total, kBytesAtOnce),
                       Predefined(MPI_BYTE));
  const bool locked = atomic_;
  int64_t done = 0;
  const auto move = [&] {
    while (done < total) {
      const int64_t bytes = std::min(total - done, kBytesAtOnce);
      const std::vector<io::Piece> pieces = view.Pieces(start + done, bytes);
      std::byte* memory = buffer.contiguous() ? buffer.data() + done : staged.buffer().address;
      if (writing && !buffer.contiguous()) Pack(buffer, done, bytes, memory);
      if (writing) storage_.Write(pieces, memory, locked);
      const int64_t moved = writing ? bytes : storage_.Read(pieces, memory, locked);
      if (!writing && !buffer.contiguous()) Unpack(memory, done, moved, buffer);
      done += moved;
      if (moved < bytes) return;
    }
  };
  if (locked) {
    const int64_t first = view.OffsetOf(start);
    const io::Piece range{first, view.OffsetOf(start + total - 1) + 1 - first};
    storage_.Atomically(view.ascending() ? range : io::Piece{}, writing, move);
  } else {
    move();
  }
  return done;
}

File::Moved File::Move(int64_t units, const Buffer& buffer, bool writing, bool together) {
  background_.Drain();
  // Copies, as another thread may set a view while this one is without the library's lock.
  const io::View view = view_;
  const io::Representation* representation = representation_;
  const int64_t start = CheckedProduct(units, view.unit_bytes());
  const int64_t bytes = UnitsIn(buffer) * view.unit_bytes();
  view.OffsetOf(CheckedSum(start, bytes));
  const bool converts = representation != nullptr && bytes != 0;
  const Scratch converted(converts ? bytes : 0, Predefined(MPI_BYTE));
  Buffer stream = converts || bytes == 0 ? converted.buffer() : buffer;
  // A rank whose data cannot be converted still takes part, with none.
  Failure failure = Failure::kNone;
  if (converts && writing)
    Attempt(failure, [&] { representation->encode(buffer, stream.address); });
  if (failure != Failure::kNone) stream.count = 0;
  std::optional<int64_t> moved;
  if (together)
    moved =
        io::MoveInTwoPhases(*comm, storage_, view, BufferingFor(writing), start, stream, writing);
  ThrowIf(failure);
  if (!moved) moved = MoveAlone(view, start, stream, writing);
  if (*moved == 0) return {};
  return {!converts ? *moved
          : writing ? buffer.bytes()
                    : representation->decode(stream.address, *moved, buffer),
          *moved / view.unit_bytes()};
}

bool File::TryStart(std::optional<int64_t> units, const Buffer& buffer, bool writing,
                    Transfer& transfer) {
  // Conversions are the program's code, and devices belong to its threads.
  if (!LibraryLock::kAvailable || !comm->worker.job().settings.progress ||
      representation_ != nullptr || buffer.on_device() || UnitsIn(buffer) == 0 ||
      (buffer.bytes() < kSmallestInBackground && !background_.busy()))
    return false;
  const int64_t file_size = writing || units ? INT64_MAX : storage_.Size();
  const int64_t start = CheckedProduct(units.value_or(position_), view_.unit_bytes());
  view_.OffsetOf(CheckedSum(start, buffer.bytes()));
  // A read that meets the file's end must move the pointer by less.
  if (view_.OffsetOf(start + buffer.bytes() - 1) >= file_size) return false;
  if (!units) position_ += UnitsIn(buffer);
  transfer.view = view_;
  transfer.type = buffer.type;
  transfer.outcome = background_.Submit(std::packaged_task<int64_t()>(
      [=, this, &view = transfer.view] { return MoveAlone(view, start, buffer, writing); }));
  return true;
}

// The pointer moves first, so that each thread gets a place of its own.
File::Moved File::MoveAtOwnPointer(const Buffer& buffer, bool writing, bool together) {
  const int64_t units = UnitsIn(buffer);
  const int64_t start = std::exchange(position_, CheckedSum(position_, units));
  int64_t moved_units = 0;
  const absl::Cleanup pull_back = [&, seeks = seeks_] {
    if (position_ == start + units && seeks_ == seeks) position_ = start + moved_units;
  };
  const Moved moved = Move(start, buffer, writing, together);
  moved_units = moved.units;
  return moved;
}

int64_t File::UpdateShared(int slot, int64_t operand, MPI_Op op) {
  const Datatype& type = Predefined(MPI_INT64_T);
  int64_t before = 0;
  rma::Operation fetch{rma::Opcode::kFetch,
                       op,
                       &type,
                       collective::Over(operand),
                       collective::Over(before),
                       {reinterpret_cast<std::byte*>(slot * sizeof before), 1, &type},
                       FindKernel(op, type)};
  shared_->Access(0, fetch, nullptr);
  shared_->Flush(0, true);
  return before;
}

int64_t File::AdvanceShared(int64_t units) { return UpdateShared(slot_, units, MPI_SUM); }

int64_t File::AdvanceSharedInRankOrder(int64_t units) {
  const std::vector<int64_t> all = collective::Collect(*comm, units);
  const int64_t start = collective::Share(
      *comm, comm->rank == 0 ? AdvanceShared(std::reduce(all.begin(), all.end())) : 0);
  return std::reduce(all.begin(), all.begin() + comm->rank, start);
}

}  // namespace ingot
