#include "core/datatype/datatype.h"

#include <algorithm>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "core/base/error.h"
#include "core/datatype/buffer.h"

namespace ingot {
namespace {

// A type beside the plainest description of it: the place of each byte, in order.
struct Modelled {
  Ref<const Datatype> type;
  std::vector<int64_t> places;
};

class DatatypeTest : public testing::Test {
 protected:
  DatatypeTest() { DefinePredefinedTypes(); }

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  static void Append(std::vector<int64_t>& places, const Modelled& old, int64_t count, int64_t at) {
    for (int64_t i = 0; i < count; ++i) {
      for (const int64_t place : old.places) places.push_back(at + i * old.type->extent + place);
    }
  }

  Modelled RandomType(int depth) {
    Modelled made;
    if (depth == 0) {
      const MPI_Datatype basics[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE,
                                     MPI_C_DOUBLE_COMPLEX};
      made.type = &Predefined(basics[Between(0, 4)]);
      made.places.resize(made.type->size());
      std::iota(made.places.begin(), made.places.end(), 0);
      return made;
    }
    const Modelled old = RandomType(depth - 1);
    const int64_t kind = Between(0, 3);
    if (kind == 0)
      return {MakeResized(*old.type, Between(-8, 8), Between(-40, 80)).get(), old.places};
    if (kind == 1) {
      const int64_t count = Between(0, 4);
      const int64_t block = Between(0, 3);
      const int64_t stride = Between(-4, 4) * old.type->extent;
      made.type = MakeVector(count, block, stride, *old.type).get();
      for (int64_t i = 0; i < count; ++i) Append(made.places, old, block, i * stride);
      return made;
    }
    const Modelled other = RandomType(depth - 1);
    std::vector<TypeBlock> blocks;
    for (int64_t i = Between(1, 4); i > 0; --i) {
      const Modelled& part = Between(0, 1) == 0 ? old : other;
      blocks.push_back({Between(0, 3), Between(-10, 10) * 4, part.type.get()});
      Append(made.places, part, blocks.back().count, blocks.back().displacement);
    }
    made.type = MakeBlocks(blocks, kind == 2).get();
    return made;
  }

  std::mt19937_64 random_{11};
};

TEST_F(DatatypeTest, RandomNestedTypesPackAndUnpackInAnyPieces) {
  for (int round = 0; round < 3000; ++round) {
    const Modelled model = RandomType(1 + round % 3);
    ASSERT_EQ(model.type->size(), model.places.size());
    if (model.places.empty()) continue;
    const auto [lowest, highest] = std::ranges::minmax(model.places);
    ASSERT_EQ(model.type->true_lower_bound, lowest);
    ASSERT_EQ(model.type->true_extent, highest + 1 - lowest);

    const int64_t count = Between(1, 3);
    std::vector<int64_t> places;
    Append(places, model, count, 0);
    const auto [low, high] = std::ranges::minmax(places);
    std::vector<std::byte> memory(high - low + 1);
    std::ranges::generate(memory, [&] { return std::byte(Between(1, 255)); });
    std::vector<std::byte> copy(memory.size());
    std::vector<std::byte> expected_copy(memory.size());
    std::vector<std::byte> expected;
    expected.reserve(places.size());
    for (const int64_t place : places)
      expected.push_back(expected_copy[place - low] = memory[place - low]);

    const auto over = [&, low = low](std::vector<std::byte>& bytes) {
      return Buffer::Of(Buffer::OfBytes(bytes.data(), 0).At(-low), count, *model.type);
    };
    std::vector<std::byte> packed(places.size());
    for (int64_t at = 0, piece = 0; at < std::ssize(packed); at += piece) {
      piece = Between(1, std::ssize(packed) - at);
      Pack(over(memory), at, piece, &packed[at]);
      Unpack(&packed[at], at, piece, over(copy));
    }
    ASSERT_EQ(packed, expected);
    ASSERT_EQ(copy, expected_copy);
  }
}

TEST_F(DatatypeTest, StructIsPaddedUnlessAMemberWasResized) {
  const Ref<Datatype> odd = MakeResized(Predefined(MPI_DOUBLE), -1, 11);
  const TypeBlock plain[] = {{1, 0, &Predefined(MPI_DOUBLE)}, {1, 8, &Predefined(MPI_CHAR)}};
  const TypeBlock marked[] = {{1, 0, odd.get()}, {1, 40, &Predefined(MPI_CHAR)}};
  EXPECT_EQ(MakeBlocks(plain, true)->extent, 16);
  EXPECT_EQ(MakeBlocks(marked, true)->lower_bound, -1);
  EXPECT_EQ(MakeBlocks(marked, true)->extent, 11);
}

TEST_F(DatatypeTest, CountsElementsOfAPartialItem) {
  const Datatype& pair = Predefined(MPI_DOUBLE_INT);
  EXPECT_EQ(pair.ElementsIn(12 + 8), 3);
  EXPECT_EQ(pair.ElementsIn(12 + 4), std::nullopt);
  EXPECT_EQ(pair.BytesOfElements(3), 12 + 8);
}

TEST_F(DatatypeTest, CyclicSlabEndsWithAShortBlock) {
  const Slab slab[] = {{.size = 9, .first = 2, .block = 2, .period = 6}};
  const Ref<Datatype> part = MakeArrayPart(slab, Predefined(MPI_CHAR));
  std::string packed(part->size(), ' ');
  Pack(Buffer::Of("abcdefghi", 1, *part), 0, part->size(),
       reinterpret_cast<std::byte*>(packed.data()));
  EXPECT_EQ(packed, "cdi");
  EXPECT_EQ(part->extent, 9);
}

TEST_F(DatatypeTest, HugeTypesStaySmallAndOverflowIsAnError) {
  const Ref<Datatype> huge = MakeVector(int64_t{1} << 40, 1, 16, Predefined(MPI_DOUBLE));
  EXPECT_EQ(huge->size(), int64_t{8} << 40);
  EXPECT_THROW(MakeContiguous(int64_t{1} << 30, *huge), Error);
}

}  // namespace
}  // namespace ingot
