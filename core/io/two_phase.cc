#include "core/io/two_phase.h"

#include <algorithm>
#include <cstring>

#include "core/collective/values.h"

namespace ingot::io {
namespace {

using collective::Over;

// What one rank is about to access.
struct Reach {
  int64_t begin;
  int64_t end;
  int64_t file_size;
  int64_t ascending;
};

bool AreInterleaved(std::vector<Reach> reaches) {
  std::erase_if(reaches, [](const Reach& each) { return each.begin == each.end; });
  std::ranges::sort(reaches, {}, &Reach::begin);
  return std::ranges::adjacent_find(reaches, [](const Reach& a, const Reach& b) {
           return b.begin < a.end;
         }) != reaches.end();
}

// What passes between this rank and another in one round.
struct Parcel {
  std::vector<Piece> pieces;
  Buffer data = Buffer::OfBytes(nullptr, 0);
};

class Round {
 public:
  Round(Communicator& comm, const Storage& storage)
      : comm_(comm), storage_(storage), own_(comm.size), served_(comm.size) {}

  // `data` is this rank's part of that aggregator's stripe.
  void Assign(int aggregator, std::vector<Piece> pieces, const Buffer& data) {
    own_[aggregator] = {std::move(pieces), data};
  }

  // After a failure the messages still flow, so that no rank is left waiting.
  void Run(bool writing, Failure& failure) {
    TradePieces();
    if (writing) Trade(own_, served_, [](Parcel& each) { return each.data; });
    Attempt(failure, [&] { Serve(writing); });
    if (!writing) Trade(served_, own_, [](Parcel& each) { return each.data; });
  }

 private:
  template <class Part>
  void Trade(std::vector<Parcel>& out, std::vector<Parcel>& in, Part part) {
    Schedule::Run(comm_, [&](Schedule& schedule) {
      collective::ExchangePairwise(
          schedule, [&](int rank) { return part(out[rank]); },
          [&](int rank) { return part(in[rank]); });
    });
  }

  void TradePieces() {
    std::vector<size_t> sent(comm_.size);
    std::vector<size_t> expected(comm_.size);
    std::ranges::transform(own_, sent.begin(),
                           [](const Parcel& each) { return each.pieces.size(); });
    Schedule::Run(comm_, [&](Schedule& schedule) {
      collective::PlanAlltoall(schedule, Over(sent), Over(expected), false);
    });
    for (int rank = 0; rank < comm_.size; ++rank) served_[rank].pieces.resize(expected[rank]);
    Trade(own_, served_, [](Parcel& each) { return Over(each.pieces); });
    for (Parcel& parcel : served_) {
      int64_t bytes = 0;
      for (const Piece& piece : parcel.pieces) bytes += piece.bytes;
      if (bytes != 0) parcel.data = memory_.emplace_back(bytes, Predefined(MPI_BYTE)).buffer();
    }
  }

  // The pieces that are wanted, in order, with those joined that touch.
  std::vector<Piece> Covered() const {
    std::vector<Piece> all;
    for (const Parcel& parcel : served_) {
      const auto middle = all.insert(all.end(), parcel.pieces.begin(), parcel.pieces.end());
      std::ranges::inplace_merge(all, middle, {}, &Piece::offset);
    }
    std::vector<Piece> joined;
    for (const Piece& piece : all) {
      if (joined.empty() || piece.offset > joined.back().offset + joined.back().bytes)
        joined.push_back(piece);
      joined.back().bytes =
          std::max(joined.back().bytes, piece.offset + piece.bytes - joined.back().offset);
    }
    return joined;
  }

  void Serve(bool writing) {
    const std::vector<Piece> covered = Covered();
    if (covered.empty()) return;
    const Piece span{covered.front().offset,
                     covered.back().offset + covered.back().bytes - covered.front().offset};
    const Scratch stripe(span.bytes, Predefined(MPI_BYTE));
    const auto at = [&](const Piece& piece) {
      return stripe.buffer().At(piece.offset - span.offset);
    };
    if (!writing)
      Require(storage_.Read({&span, 1}, at(span)) == span.bytes, MPI_ERR_IO, storage_.name(),
              " shrank while it was being read");
    for (const Parcel& parcel : served_) {
      std::byte* data = parcel.data.address;
      for (const Piece& piece : parcel.pieces) {
        CopyBytes(writing ? at(piece) : data, writing ? data : at(piece), piece.bytes);
        data += piece.bytes;
      }
    }
    if (!writing) return;
    std::byte* packed = at(span);
    for (const Piece& piece : covered) {
      if (packed != at(piece)) std::memmove(packed, at(piece), piece.bytes);
      packed += piece.bytes;
    }
    storage_.Write(covered, at(span));
  }

  Communicator& comm_;
  const Storage& storage_;
  std::vector<Parcel> own_;
  std::vector<Parcel> served_;
  std::vector<Scratch> memory_;
};

}  // namespace

std::optional<int64_t> MoveInTwoPhases(Communicator& comm, const Storage& storage, const View& view,
                                       const Buffering& buffering, int64_t position,
                                       const Buffer& buffer, bool writing) {
  if (comm.size == 1 || buffering.when == Buffering::When::kNever) return std::nullopt;
  int64_t end = position + buffer.bytes();
  const int64_t first = view.OffsetOf(position);
  Failure failure = Failure::kNone;
  int64_t file_size = 0;
  if (!writing) Attempt(failure, [&] { file_size = storage.Size(); });
  const std::vector<Reach> reaches =
      collective::Collect(comm, Reach{first, end > position ? view.OffsetOf(end - 1) + 1 : first,
                                      file_size, view.ascending()});
  if (!std::ranges::all_of(reaches, &Reach::ascending) ||
      (buffering.when != Buffering::When::kAlways && !AreInterleaved(reaches)))
    return std::nullopt;
  // Each rank may know of writes that the others do not yet.
  if (!writing)
    end = std::clamp(view.PositionOf(std::ranges::max(reaches, {}, &Reach::file_size).file_size),
                     position, end);

  // A small access is still spread over all aggregators.
  const int64_t width = std::ranges::max(reaches, {}, &Reach::end).end -
                        std::ranges::min(reaches, {}, &Reach::begin).begin;
  const int64_t wanted =
      std::min(buffering.stripe, ((width / std::ssize(buffering.aggregators) >> 20) + 1) << 20);
  const int64_t stripe = std::max(buffering.alignment, wanted - wanted % buffering.alignment);
  const int64_t spread = stripe * std::ssize(buffering.aggregators);
  const auto clip = [&](int64_t offset) {
    return std::clamp(view.PositionOf(offset), position, end);
  };
  for (int64_t next = position;;) {
    // Each round starts at the lowest byte that is left, and so skips what nobody wants.
    int64_t start =
        collective::Combine(comm, next < end ? view.OffsetOf(next) : INT64_MAX, MPI_MIN);
    if (start == INT64_MAX) break;
    start -= start % stripe;
    const int64_t bytes = clip(start + spread) - next;
    const Scratch staged(buffer.contiguous() ? 0 : bytes, Predefined(MPI_BYTE));
    const Buffer data =
        buffer.contiguous() ? buffer.Flat().Slice(next - position, bytes) : staged.buffer();
    // Nothing is written in place of data that could not be had.
    if (writing && !buffer.contiguous())
      Attempt(failure, [&] { Pack(buffer, next - position, bytes, data.address); });
    Round round(comm, storage);
    for (const int aggregator : buffering.aggregators) {
      const int64_t from = clip(start);
      const int64_t length = clip(start += stripe) - from;
      if (failure == Failure::kNone)
        round.Assign(aggregator, view.Pieces(from, length), data.Slice(from - next, length));
    }
    round.Run(writing, failure);
    if (!writing && !buffer.contiguous())
      Attempt(failure, [&] { Unpack(data.address, next - position, bytes, buffer); });
    next += bytes;
  }
  collective::Together(comm, [&] { ThrowIf(failure); });
  return end - position;
}

}  // namespace ingot::io
