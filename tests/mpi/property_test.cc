// Seeded random cases, each against the simplest code that could give its result.
#include "tests/mpi/random_type.h"
#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

using Ints = std::vector<int>;

int ItemOf(int rank, int64_t i) { return static_cast<int>(rank * 1000003 + i); }

// `items` ints of a rank where the type has them, and -1 elsewhere.
Ints LaidOut(const RandomType& type, int count, int rank, int64_t items) {
  Ints memory(count * type.extent, -1);
  for (int64_t i = 0; i < items; ++i) memory[type.PlaceOf(i)] = ItemOf(rank, i);
  return memory;
}

TEST(Property, OneRandomTypeIsReceivedAsAnother) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const RandomType from(random, seed % 5);
    const RandomType to(random, seed / 5 % 5);
    const int count = 1 + static_cast<int>(random() % (seed % 7 == 0 ? 900 : 4));
    const int items = count * from.size();
    const int room = items / to.size() + 1;
    const Ints out = LaidOut(from, count, RankIn(), items);
    Ints in(room * to.extent, -1);
    MPI_Status status;
    MPI_Sendrecv(out.data(), count, from.handle, Next(), 0, in.data(), room, to.handle, Previous(),
                 0, MPI_COMM_WORLD, &status);
    ASSERT_EQ(in, LaidOut(to, room, Previous(), items)) << "seed " << seed;
    int elements = 0;
    MPI_Get_elements(&status, to.handle, &elements);
    ASSERT_EQ(elements, items) << "seed " << seed;
  }
}

// Each rank's view is one random type in a stripe of its own; the stripes interleave.
TEST(Property, RandomViewsOfAFile) {
  const TemporaryFile file;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const RandomType stripe(random, seed % 4);
    const RandomType memory(random, seed / 4 % 3);
    const int count = 1 + static_cast<int>(random() % 50);
    const int items = count * memory.size();
    const int skipped = static_cast<int>(random() % 9);
    const int64_t period = stripe.extent * SizeOf();
    Ints expected((skipped + items) / stripe.size() * period + period, -1);
    MPI_File handle = file.Open(MPI_MODE_RDWR | MPI_MODE_CREATE,
                                {{"cb_buffer_size", seed % 3 == 0 ? "256" : "65536"}});
    MPI_File_set_size(handle, 0);
    MPI_File_write_at_all(handle, 0, expected.data(), RankIn() == 0 ? std::ssize(expected) : 0,
                          MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(handle);
    for (int rank = 0; rank < SizeOf(); ++rank) {
      for (int i = skipped; i < skipped + items; ++i) {
        expected[i / stripe.size() * period + rank * stripe.extent +
                 stripe.places[i % stripe.size()]] = ItemOf(rank, i - skipped);
      }
    }

    MPI_Datatype tile;
    MPI_Type_create_resized(stripe.handle, 0, period * 4, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(handle, RankIn() * stripe.extent * 4, MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    const Ints out = LaidOut(memory, count, RankIn(), items);
    (random() % 2 == 0 ? MPI_File_write_at : MPI_File_write_at_all)(
        handle, skipped, out.data(), count, memory.handle, MPI_STATUS_IGNORE);
    MPI_File_sync(handle);
    Ints in(out.size(), -1);
    (random() % 2 == 0 ? MPI_File_read_at : MPI_File_read_at_all)(handle, skipped, in.data(), count,
                                                                  memory.handle, MPI_STATUS_IGNORE);
    ASSERT_EQ(in, out);
    MPI_File_close(&handle);
    ASSERT_EQ(file.Ints(), expected);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

// Associative, and not commutative: each value is a map x -> a x + b on 16 bits.
int Chain(int f, int g) {
  const unsigned a = static_cast<unsigned>(f) >> 16 | 1;
  const unsigned c = static_cast<unsigned>(g) >> 16 | 1;
  return static_cast<int>(a * c << 16 | ((c * f + g) & 0xffff));
}

const RandomType* chained_type = nullptr;

void ChainAll(void* in, void* inout, int* count, MPI_Datatype*) {
  for (int64_t i = 0; i < int64_t{*count} * chained_type->size(); ++i) {
    int& right = static_cast<int*>(inout)[chained_type->PlaceOf(i)];
    right = Chain(static_cast<int*>(in)[chained_type->PlaceOf(i)], right);
  }
}

TEST(Property, RandomCollectivesOnRandomCommunicators) {
  MPI_Op chain;
  MPI_Op_create(ChainAll, 0, &chain);
  for (int seed = 0; seed < 160; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    std::mt19937 own(seed * 64 + RankIn());
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, own() % 5 == 0 ? 1 : 0, static_cast<int>(own() % 99), &comm);
    const int rank = RankIn(comm);
    const int size = SizeOf(comm);
    const RandomType type(random, static_cast<int>(random() % 3));
    chained_type = &type;
    const int block = static_cast<int>(random() % (random() % 4 == 0 ? 1500 : 6));
    const int count = block * size;
    const int64_t items = int64_t{block} * type.size();
    const int root = static_cast<int>(random() % size);
    const bool in_place = random() % 2 == 0;
    const bool adds = random() % 2 == 0;
    MPI_Op op = adds ? MPI_SUM : chain;
    const auto fold = [&](int ranks, int64_t i) {
      int value = ItemOf(0, i);
      for (int each = 1; each < ranks; ++each)
        value = adds ? value + ItemOf(each, i) : Chain(value, ItemOf(each, i));
      return value;
    };

    const Ints mine = LaidOut(type, count + 1, rank, items * size);
    Ints got = mine;
    Ints expected = mine;
    const auto expect = [&](int64_t how_many, auto value_of) {
      for (int64_t i = 0; i < how_many; ++i) expected[type.PlaceOf(i)] = value_of(i);
    };
    const void* in = in_place ? MPI_IN_PLACE : mine.data();
    const void* own_block = in_place ? MPI_IN_PLACE : &mine[rank * block * type.extent];
    switch (seed % 8) {
      case 0:
        MPI_Bcast(got.data(), count, type.handle, root, comm);
        expect(items * size, [&](int64_t i) { return ItemOf(root, i); });
        break;
      case 1:
        MPI_Allreduce(in, got.data(), count, type.handle, op, comm);
        expect(items * size, [&](int64_t i) { return fold(size, i); });
        break;
      case 2:
        MPI_Reduce(rank == root ? in : mine.data(), got.data(), count, type.handle, op, root, comm);
        expect(rank == root ? items * size : 0, [&](int64_t i) { return fold(size, i); });
        break;
      case 3:
        MPI_Scan(in, got.data(), count, type.handle, op, comm);
        expect(items * size, [&](int64_t i) { return fold(rank + 1, i); });
        break;
      case 4:
        MPI_Reduce_scatter_block(in, got.data(), block, type.handle, op, comm);
        expect(items, [&](int64_t i) { return fold(size, rank * items + i); });
        got.resize(block * type.extent);  // In place, the rest is undefined.
        expected.resize(got.size());
        break;
      case 5:
        MPI_Allgather(own_block, block, type.handle, got.data(), block, type.handle, comm);
        expect(items * size, [&](int64_t i) { return ItemOf(static_cast<int>(i / items), i); });
        break;
      case 6:
        MPI_Gather(rank == root ? own_block : &mine[rank * block * type.extent], block, type.handle,
                   got.data(), block, type.handle, root, comm);
        expect(rank == root ? items * size : 0,
               [&](int64_t i) { return ItemOf(static_cast<int>(i / items), i); });
        break;
      default:
        MPI_Alltoall(in, block, type.handle, got.data(), block, type.handle, comm);
        expect(items * size, [&](int64_t i) {
          return ItemOf(static_cast<int>(i / items), rank * items + i % items);
        });
    }
    ASSERT_EQ(got, expected);
    MPI_Comm_free(&comm);
  }
  MPI_Op_free(&chain);
}

}  // namespace
}  // namespace ingot::test
