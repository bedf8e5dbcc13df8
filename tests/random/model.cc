#include "tests/random/model.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

namespace random_programs {

std::string Describe(const Position& where) {
  return "seed " + std::to_string(where.seed) + ", thread " + std::to_string(where.lane) +
         ", step " + std::to_string(where.step) + " (" + where.operation + ")";
}

void Fail(const std::string& what) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::fprintf(stderr, "rank %d, %s: %s\n", rank, Describe(position).c_str(), what.c_str());
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

void Require(bool holds, const char* what) {
  if (!holds) Fail(std::string("expected ") + what);
}

int Random::DivisorOf(int n) { return std::gcd(n, Between(1, 12) << Below(4)); }

std::vector<int> Random::Permutation(int n) {
  std::vector<int> order(n);
  for (int i = 0; i < n; ++i) {
    order[i] = i;
    std::swap(order[i], order[Below(i + 1)]);
  }
  return order;
}

Data MakeData(uint64_t key, int elements) {
  Data values(elements);
  uint64_t state = Hash(key);
  for (uint32_t& value : values) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = state >> 32;
  }
  return values;
}

Type Type::Basic(int width) {
  Type type;
  type.width = width;
  type.offsets = {0};
  type.handle_ = std::make_shared<MPI_Datatype>(width == 1 ? MPI_UINT8_T : MPI_UINT32_T);
  return type;
}

void Type::Adopt(MPI_Datatype derived) {
  MPI_Type_commit(&derived);
  handle_.reset(new MPI_Datatype(derived), [](MPI_Datatype* handle) {
    MPI_Type_free(handle);
    delete handle;
  });
}

Type Type::Resized(int new_extent) const {
  Type type = *this;
  type.extent = new_extent;
  MPI_Datatype resized;
  MPI_Type_create_resized(handle(), 0, MPI_Aint{new_extent} * width, &resized);
  type.Adopt(resized);
  return type;
}

Type Type::Derive(Random& random, int width, int elements, bool ascending, int depth) {
  if (elements == 1 && (depth <= 0 || random.OneIn(2))) return Basic(width);
  Type type;
  type.width = width;
  type.extent = 0;
  const auto place = [&](const Type& part, int count, int at) {
    for (int i = 0; i < count * part.size(); ++i) type.offsets.push_back(at + part.Offset(i));
    type.extent = std::max(type.extent, at + count * part.extent);
  };
  const Type inner = depth <= 0
                         ? Basic(width)
                         : Derive(random, width, random.DivisorOf(elements), ascending, depth - 1);
  const int copies = elements / inner.size();
  const MPI_Aint unit = width;
  MPI_Datatype made;
  switch (depth <= 0 ? 0 : random.Below(6)) {
    case 0:
      MPI_Type_contiguous(copies, inner.handle(), &made);
      place(inner, copies, 0);
      break;
    case 1: {
      const int length = random.DivisorOf(copies);
      const int stride = length + random.Below(3);
      MPI_Type_vector(copies / length, length, stride, inner.handle(), &made);
      for (int i = 0; i < copies / length; ++i) place(inner, length, i * stride * inner.extent);
      break;
    }
    case 2: {
      const int blocks = random.DivisorOf(copies), length = copies / blocks;
      const int stride = length * inner.extent + random.Below(5);
      MPI_Type_create_hvector(blocks, length, stride * unit, inner.handle(), &made);
      for (int i = 0; i < blocks; ++i) place(inner, length, i * stride);
      break;
    }
    case 3: {
      const int blocks = random.Between(1, std::min(copies, 9));
      std::vector<int> lengths(blocks, copies / blocks), starts(blocks);
      lengths[random.Below(blocks)] += copies % blocks;
      std::vector<int> order = random.Permutation(blocks);
      if (ascending) std::iota(order.begin(), order.end(), 0);
      for (int end = 0; int i : order) {
        starts[i] = end + random.Below(3);
        end = starts[i] + lengths[i];
      }
      MPI_Type_indexed(blocks, lengths.data(), starts.data(), inner.handle(), &made);
      for (int i = 0; i < blocks; ++i) place(inner, lengths[i], starts[i] * inner.extent);
      break;
    }
    case 4: {
      const int rows = random.DivisorOf(copies);
      const int part[] = {rows, copies / rows}, starts[] = {random.Below(2), random.Below(3)};
      const int whole[] = {starts[0] + rows, starts[1] + part[1] + random.Below(2)};
      MPI_Type_create_subarray(2, whole, part, starts, MPI_ORDER_C, inner.handle(), &made);
      for (int i = 0; i < rows; ++i) {
        place(inner, part[1], ((starts[0] + i) * whole[1] + starts[1]) * inner.extent);
      }
      type.extent = whole[0] * whole[1] * inner.extent;
      break;
    }
    default: {
      const int lengths[] = {random.Below(copies), 1};
      const Type rest =
          Derive(random, width, elements - lengths[0] * inner.size(), ascending, depth - 1);
      const int gap = random.Below(4);
      const bool swapped = !ascending && random.OneIn(2);
      const int first = swapped ? rest.extent + gap : 0;
      const int second = swapped ? 0 : lengths[0] * inner.extent + gap;
      const MPI_Aint starts[] = {first * unit, second * unit};
      const MPI_Datatype parts[] = {inner.handle(), rest.handle()};
      MPI_Type_create_struct(2, lengths, starts, parts, &made);
      place(inner, lengths[0], first);
      place(rest, 1, second);
    }
  }
  type.Adopt(made);
  MPI_Aint lower, extent;
  MPI_Type_get_extent(type.handle(), &lower, &extent);
  if (lower == 0 && extent == type.extent * unit && !random.OneIn(4)) return type;
  return type.Resized(type.extent + random.Below(2));
}

Type Type::Dividing(Random& random, int width, int elements) {
  if (random.OneIn(2)) return Basic(width);
  const bool whole = elements > 0 && random.OneIn(2);
  return Derive(random, width, whole ? elements : random.DivisorOf(elements));
}

Buffer::Buffer(Type layout, int copies)
    : type(std::move(layout)),
      count(copies),
      memory_(2 * kGuard + static_cast<size_t>(count) * type.extent * type.width,
              // Neighbouring buffers differ, so that one's gaps show when copied to another's.
              static_cast<uint8_t>(Hash(reinterpret_cast<uintptr_t>(this)))),
      expected_(memory_) {}

void Buffer::Store(std::vector<uint8_t>& bytes, const Data& values, int first) const {
  uint8_t* base = bytes.data() + kGuard;
  for (int i = first; const uint32_t value : values) {
    if (type.width == 1) {
      base[type.Offset(i++)] = value;
    } else {
      std::memcpy(base + 4 * type.Offset(i++), &value, 4);
    }
  }
}

void Buffer::Write(const Data& values, int first) {
  Store(memory_, values, first);
  Store(expected_, values, first);
}

void Buffer::Expect(const Data& values, int first) { Store(expected_, values, first); }

Data Buffer::Read(int elements, int first) const {
  Data values(elements);
  const uint8_t* base = memory_.data() + kGuard;
  for (int i = first; uint32_t & value : values) {
    if (type.width == 1) {
      value = base[type.Offset(i++)];
    } else {
      std::memcpy(&value, base + 4 * type.Offset(i++), 4);
    }
  }
  return values;
}

void Buffer::Check() const {
  if (memory_ == expected_) return;
  const auto [found, wanted] = std::ranges::mismatch(memory_, expected_);
  Fail("byte " + std::to_string(found - memory_.begin() - kGuard) + " of " +
       std::to_string(memory_.size() - 2 * size_t{kGuard}) + " is " + std::to_string(*found) +
       ", not " + std::to_string(*wanted) + ", in a buffer from " + Describe(origin_));
}

void Buffer::Scramble() {
  saved_ = memory_;
  std::ranges::fill(memory_, 0x5a);
}

BufferPtr MakeBuffer(Random& random, int width, int elements) {
  Type type = Type::Dividing(random, width, elements);
  const int count = elements / type.size();
  return std::make_shared<Buffer>(std::move(type), count);
}

}  // namespace random_programs
