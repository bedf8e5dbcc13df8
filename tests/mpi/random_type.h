// Random nested datatypes of ints, each with a plain list of the ints that it picks.
#pragma once

#include <algorithm>

#include "tests/mpi/support.h"

namespace ingot::test {

// Its places rise and lie within its extent, so it can be a file view, or be written to.
class RandomType {
 public:
  RandomType(std::mt19937& random, int depth) {
    if (depth == 0) {
      MPI_Type_dup(MPI_INT, &handle);
    } else {
      Wrap(random, RandomType(random, depth - 1));
    }
    MPI_Type_commit(&handle);
  }
  RandomType(const RandomType&) = delete;
  ~RandomType() { MPI_Type_free(&handle); }

  // Where the `i`th int lies, in ints, when the type is repeated.
  int64_t PlaceOf(int64_t i) const { return i / size() * extent + places[i % size()]; }
  int size() const { return static_cast<int>(places.size()); }

  MPI_Datatype handle = MPI_DATATYPE_NULL;
  std::vector<int64_t> places = {0};
  int64_t extent = 1;

 private:
  void Wrap(std::mt19937& random, const RandomType& inner) {
    const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
    const int kind = up_to(4);
    const int blocks = 1 + up_to(3);
    const bool regular = kind < 2;
    std::vector<int> lengths(blocks, 1 + up_to(2));
    std::vector<int> starts(blocks, kind == 0 ? 0 : up_to(2));
    const int stride = starts[0] + lengths[0] + up_to(2);
    for (int i = 1; i < blocks; ++i) {
      if (!regular) lengths[i] = up_to(3);
      starts[i] = starts[i - 1] + (regular ? stride : lengths[i - 1] + up_to(2));
    }
    std::vector<MPI_Aint> bytes(starts.begin(), starts.end());
    for (MPI_Aint& each : bytes) each *= inner.extent * 4;
    const std::vector<MPI_Datatype> members(blocks, inner.handle);
    const int whole[] = {blocks, stride};
    const int part[] = {blocks, lengths[0]};
    const int corner[] = {0, starts[0]};
    MPI_Datatype made;
    if (kind == 0) MPI_Type_vector(blocks, lengths[0], stride, inner.handle, &made);
    if (kind == 1)
      MPI_Type_create_subarray(2, whole, part, corner, MPI_ORDER_C, inner.handle, &made);
    if (kind == 2) MPI_Type_indexed(blocks, lengths.data(), starts.data(), inner.handle, &made);
    if (kind == 3)
      MPI_Type_create_hindexed(blocks, lengths.data(), bytes.data(), inner.handle, &made);
    if (kind == 4)
      MPI_Type_create_struct(blocks, lengths.data(), bytes.data(), members.data(), &made);
    places.clear();
    for (int i = 0; i < blocks; ++i) {
      for (int j = 0; j < lengths[i] * inner.size(); ++j)
        places.push_back(starts[i] * inner.extent + inner.PlaceOf(j));
    }
    extent = places.back() + 1 + up_to(2);
    MPI_Type_create_resized(made, 0, extent * 4, &handle);
    MPI_Type_free(&made);
  }
};

}  // namespace ingot::test
