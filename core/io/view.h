// The part of a file that a rank sees, as a stream of bytes, and the form that data has there.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/datatype/buffer.h"

namespace ingot::io {

// A data representation other than the memory's own.
struct Representation {
  std::function<int64_t(const Datatype&)> size_of;
  std::function<void(const Buffer& from, std::byte* file)> encode;
  // Given so many bytes of the file; returns how many of the buffer's it has filled.
  std::function<int64_t(std::byte* file, int64_t bytes, const Buffer& to)> decode;
};

struct Piece {
  int64_t end() const { return offset + bytes; }

  int64_t offset;  // In the file.
  int64_t bytes;
};

class View {
 public:
  View() : View(0, Predefined(MPI_BYTE), Predefined(MPI_BYTE)) {}
  // The types are as they lie in the file.
  View(int64_t displacement, const Datatype& unit, const Datatype& tile);

  int64_t displacement() const { return displacement_; }
  int64_t unit_bytes() const { return unit_bytes_; }
  bool empty() const { return tile_->size() == 0; }
  // Each byte lies after the one before it. A view that is only read may repeat some.
  bool ascending() const { return ascending_; }

  int64_t OffsetOf(int64_t position) const;
  // How many bytes of the stream lie before an offset; for an ascending view.
  int64_t PositionOf(int64_t offset) const;
  // Where the stream's [position, position + bytes) lies, with neighbours joined.
  std::vector<Piece> Pieces(int64_t position, int64_t bytes) const;

 private:
  int64_t displacement_;
  int64_t unit_bytes_;
  Ref<const Datatype> tile_;
  bool ascending_ = true;
};

}  // namespace ingot::io
