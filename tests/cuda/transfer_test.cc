// Point-to-point messages and packing, between every kind of memory.
#include <list>
#include <thread>

#include "tests/cuda/memory.h"

namespace ingot::test {
namespace {

constexpr int kLarge = (2 << 20) + 777;  // More chunks than the pipeline has stages.

void Shift(const Memory& out, const Memory& in, uint64_t seed, int to = Next(),
           int from = Previous(), int tag = 0) {
  out.Fill(seed + RankIn());
  MPI_Sendrecv(out.data(), out.size(), MPI_BYTE, to, tag, in.data(), in.size(), MPI_BYTE, from, tag,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  ASSERT_TRUE(Holds(in.Read(), seed + from));
}

TEST(Transfer, BetweenEveryTwoKindsOfMemory) {
  for (const Where from : kEverywhere) {
    for (const Where to : kEverywhere) {
      if (light && from != Where::kDevice && to != Where::kDevice) continue;
      for (const int size : {0, 1, 4099, 20000, 70001, kLarge}) {
        SCOPED_TRACE(testing::Message() << int(from) << " to " << int(to) << ", " << size);
        const Memory out(from, size, size % 7);
        const Memory in(to, size, size % 5);
        Shift(out, in, size);
        if (!light) Shift(out, in, size + 9, RankIn(), RankIn());
      }
    }
  }
}

TEST(Transfer, AFreedAddressComesBack) {
  for (uint64_t round = 0; round < 6; ++round) {
    const Memory out(Where::kDevice, 300000 + round % 2 * 70000);
    const Memory in(Where::kDevice, out.size());
    Shift(out, in, round * 100);
    Shift(out, in, round * 100 + 50);
  }
}

TEST(Transfer, ManyAtOnceArriveInOrder) {
  constexpr int kMessages = 80;
  std::list<Memory> outs;
  std::list<Memory> ins;
  std::vector<MPI_Request> requests(2 * kMessages);
  for (int i = 0; i < kMessages; ++i) {
    const Memory& out =
        outs.emplace_back(i % 3 == 0 ? Where::kHost : Where::kDevice, i % 8 == 0 ? 100 : 70000);
    out.Fill(i);
    MPI_Isend(out.data(), out.size(), MPI_BYTE, Next(), 0, MPI_COMM_WORLD, &requests[i]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (const Memory& out : outs) {
    const Memory& in = ins.emplace_back(Where::kDevice, out.size());
    MPI_Irecv(in.data(), in.size(), MPI_BYTE, Previous(), 0, MPI_COMM_WORLD,
              &requests[kMessages + ins.size() - 1]);
  }
  MPI_Waitall(2 * kMessages, requests.data(), MPI_STATUSES_IGNORE);
  uint64_t seed = 0;
  for (const Memory& in : ins) ASSERT_TRUE(Holds(in.Read(), seed++));
}

TEST(Transfer, TruncationWritesNothingPastTheBuffer) {
  const ErrorsReturn errors;
  for (const int size : {100, kLarge}) {
    const Memory out(Where::kDevice, size);
    const Memory in(Where::kDevice, size / 2);
    out.Fill(4);
    EXPECT_EQ(MPI_Sendrecv(out.data(), size, MPI_BYTE, Next(), 0, in.data(), in.size(), MPI_BYTE,
                           Previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
              MPI_ERR_TRUNCATE);
    EXPECT_TRUE(Holds(in.Read(), 4));
  }
}

TEST(Transfer, OtherSendModes) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for (const int size : {16, 100000}) {
    const Memory out(Where::kDevice, size);
    const Memory in(Where::kDevice, size);
    for (const auto init : {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init}) {
      MPI_Request requests[2];
      init(out.data(), size, MPI_BYTE, Next(), 0, MPI_COMM_WORLD, &requests[0]);
      MPI_Recv_init(in.data(), size, MPI_BYTE, Previous(), 0, MPI_COMM_WORLD, &requests[1]);
      for (const uint64_t seed : {10, 20}) {
        out.Fill(seed + RankIn());
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        ASSERT_TRUE(Holds(in.Read(), seed + Previous()));
      }
      for (MPI_Request& request : requests) MPI_Request_free(&request);
    }
    MPI_Sendrecv_replace(out.data(), size, MPI_BYTE, Next(), 0, Previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    EXPECT_TRUE(Holds(out.Read(), 20 + Previous()));
  }
  void* attached = nullptr;
  int size = 0;
  MPI_Buffer_detach(&attached, &size);
}

TEST(Transfer, BetweenTwoDevicesOfOneRank) {
  int count = 0;
  OwnDevice();
  cuDeviceGetCount(&count);
  if (count < 2) GTEST_SKIP() << "needs two GPUs";
  const Memory out(Where::kDevice, 100000, 0, 0);
  const Memory in(Where::kDevice, 100000, 0, 1);
  Shift(out, in, 1);
  Shift(out, in, 9, RankIn(), RankIn());
}

TEST(Transfer, FromSeveralThreads) {
  int level = 0;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs --threads";
  std::list<std::jthread> threads;
  for (int tag = 0; tag < 3; ++tag) {
    threads.emplace_back([tag] {
      for (const int size : {64, 50000, 700000})
        Shift({Where::kDevice, size_t(size)},
              {tag == 0 ? Where::kPool : Where::kDevice, size_t(size)}, tag, Next(), Previous(),
              tag);
    });
  }
}

// Types of `blocks` blocks that lie within 64 bytes for each, starting at offset 0.
std::vector<MPI_Datatype> ScatteredTypes(int blocks) {
  std::vector<MPI_Datatype> types(5);
  std::vector<int> lengths(blocks);
  std::vector<int> places(blocks);
  for (int i = 0; i < blocks; ++i) {
    lengths[i] = i % 2 == 0 ? 24 - i / 2 % 13 : 24 + i / 2 % 13;
    places[i] = (blocks - 1 - i) * 64 + i % 11;
  }
  MPI_Datatype part = MPI_DATATYPE_NULL;
  const MPI_Aint last = 64 * (blocks - 1);
  MPI_Type_vector(blocks, 3, 8, MPI_DOUBLE, &types[0]);
  MPI_Type_indexed(blocks, lengths.data(), places.data(), MPI_BYTE, &types[1]);
  MPI_Type_vector(blocks, 6, -16, MPI_INT, &part);
  MPI_Type_create_hindexed_block(1, 1, &last, part, &types[2]);
  MPI_Type_free(&part);
  MPI_Type_vector(4, 3, 7, MPI_SHORT, &part);
  MPI_Type_create_hvector(blocks, 1, 64, part, &types[3]);
  MPI_Type_free(&part);
  MPI_Type_contiguous(24 * blocks, MPI_BYTE, &types[4]);
  for (MPI_Datatype& type : types) MPI_Type_commit(&type);
  return types;
}

TEST(Transfer, ScatteredTypesAgreeWithTheHost) {
  // The largest spans two chunks of the pipeline, and several launches of the kernel.
  for (const int blocks : {10, 1500, light ? 1 : 23000}) {
    std::vector<MPI_Datatype> types = ScatteredTypes(blocks);
    const std::vector<uint8_t> source = Pattern(64 * blocks, 1);
    for (size_t i = 0; i < types.size(); ++i) {
      for (const size_t j : {i, (i + 1) % types.size()}) {
        if (blocks > 1500 && (i > 1 || j != i)) continue;
        std::vector<uint8_t> expected = Pattern(source.size(), 2);
        const std::vector<uint8_t> before = expected;
        MPI_Sendrecv(source.data(), 1, types[i], 0, 0, expected.data(), 1, types[j], 0, 0,
                     MPI_COMM_SELF, MPI_STATUS_IGNORE);
        for (const auto& [from, to] : {std::pair(Where::kDevice, Where::kDevice),
                                       {Where::kDevice, Where::kHost},
                                       {Where::kHost, Where::kVirtual}}) {
          SCOPED_TRACE(testing::Message() << blocks << " blocks, type " << i << " to " << j
                                          << ", memory " << int(from) << " to " << int(to));
          const Memory out(from, source);
          const Memory in(to, before);
          MPI_Sendrecv(out.data(), 1, types[i], Next(), 0, in.data(), 1, types[j], Previous(), 0,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
          ASSERT_TRUE(in.Read() == expected);
          in.Write(before.data());
          MPI_Allgather(out.data(), 1, types[i], in.data(), 1, types[j], MPI_COMM_SELF);
          ASSERT_TRUE(in.Read() == expected);
        }
      }
    }
    for (MPI_Datatype& type : types) MPI_Type_free(&type);
  }
}

TEST(Transfer, PackingAndAbsoluteAddresses) {
  const Memory source(Where::kDevice, std::vector{1, 2, 3, 4, 5, 6});
  const MPI_Aint places[] = {MPI_Aint(source.data() + 16), MPI_Aint(source.data())};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(2, 2, places, MPI_INT, &type);
  MPI_Type_commit(&type);
  for (const Where where : {Where::kHost, Where::kDevice}) {
    const Memory packed(where, 16);
    const Memory result(Where::kDevice, 16);
    int position = 0;
    MPI_Pack(MPI_BOTTOM, 1, type, packed.data(), 16, &position, MPI_COMM_WORLD);
    position = 0;
    MPI_Unpack(packed.data(), 16, &position, result.data(), 4, MPI_INT, MPI_COMM_WORLD);
    EXPECT_EQ(result.Read<int>(), (std::vector{5, 6, 1, 2}));
  }
  MPI_Type_free(&type);
}

TEST(Transfer, ScatteredTypesTakeFewCalls) {
  if (!OnDouble()) GTEST_SKIP() << "only the test double counts calls";
  if (std::getenv("CUDA_DOUBLE_REFUSE") != nullptr) GTEST_SKIP() << "a fallback may take more";
  const auto calls = [] {
    return Calls("cuMemcpyAsync") + Calls("cuMemcpy2DAsync") + Calls("cuLaunchKernel");
  };
  const Memory out(Where::kDevice, 64 * 3000);
  const Memory in(Where::kDevice, out.size());
  for (MPI_Datatype type : ScatteredTypes(3000)) {
    const long before = calls();
    MPI_Sendrecv(out.data(), 1, type, Next(), 0, in.data(), 1, type, Previous(), 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT_LE(calls() - before, 6);
    MPI_Type_free(&type);
  }
}

}  // namespace
}  // namespace ingot::test
