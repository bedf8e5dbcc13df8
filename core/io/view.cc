#include "core/io/view.h"

#include "core/base/error.h"

namespace ingot::io {

View::View(int64_t displacement, const Datatype& unit, const Datatype& tile)
    : displacement_(displacement), unit_bytes_(unit.size()), tile_(&tile) {
  Require(unit_bytes_ == 0 ? empty() : tile.size() % unit_bytes_ == 0, MPI_ERR_TYPE,
          "filetype has ", tile.size(), " bytes, which is not a number of etypes of ", unit_bytes_);
  Require(tile.true_lower_bound >= 0 && tile.extent >= 0, MPI_ERR_TYPE,
          "filetype has a negative displacement");
  int64_t end = 0;
  auto check = [&](int64_t place, int64_t bytes, int64_t count, int64_t stride) {
    ascending_ &= place >= end && (count == 1 || stride >= bytes);
    end = place + (count - 1) * stride + bytes;
  };
  WalkRepeated(tile.layout, tile.extent, 0, 0, tile.size(), check);
  ascending_ &= tile.true_extent <= tile.extent;
}

int64_t View::OffsetOf(int64_t position) const {
  if (empty()) return displacement_;
  int64_t offset =
      CheckedSum(displacement_, CheckedProduct(position / tile_->size(), tile_->extent));
  auto find = [&](int64_t place, int64_t, int64_t, int64_t) { offset = CheckedSum(offset, place); };
  Walk(tile_->layout, 0, position % tile_->size(), 1, find);
  return offset;
}

int64_t View::PositionOf(int64_t offset) const {
  if (empty() || tile_->extent == 0 || offset <= displacement_ + tile_->true_lower_bound) return 0;
  int64_t low = (offset - displacement_ - tile_->true_lower_bound) / tile_->extent * tile_->size();
  for (int64_t high = low + tile_->size(); low < high;) {
    const int64_t middle = low + (high - low) / 2;
    OffsetOf(middle) < offset ? low = middle + 1 : high = middle;
  }
  return low;
}

std::vector<Piece> View::Pieces(int64_t position, int64_t bytes) const {
  if (bytes == 0) return {};
  if (tile_->gapless) return {{OffsetOf(position), bytes}};
  std::vector<Piece> pieces;
  auto add = [&](int64_t place, int64_t length, int64_t count, int64_t stride) {
    for (; count > 0; --count, place += stride) {
      const bool joins = !pieces.empty() && pieces.back().offset + pieces.back().bytes == place;
      joins ? void(pieces.back().bytes += length) : pieces.push_back({place, length});
    }
  };
  WalkRepeated(tile_->layout, tile_->extent, displacement_, position, bytes, add);
  return pieces;
}

}  // namespace ingot::io
