// Collectives on device memory give the bytes that they give on the host's.
#include <cmath>
#include <cstring>
#include <numeric>

#include "tests/cuda/memory.h"

namespace ingot::test {
namespace {

using Collective = std::function<void(const void* in, void* out)>;

void ExpectAsOnHost(const std::vector<uint8_t>& input, const Collective& collective) {
  const std::vector<uint8_t> before = Pattern(input.size(), 77 + RankIn());
  std::vector<uint8_t> expected = before;
  collective(input.data(), expected.data());
  const Where mixed = RankIn() % 2 == 0 ? Where::kHost : Where::kManaged;
  for (const auto& [from, to] : {std::pair(Where::kDevice, Where::kDevice),
                                 {mixed, RankIn() == 1 ? Where::kHost : Where::kPool}}) {
    const Memory in(from, input);
    const Memory out(to, before);
    collective(in.data(), out.data());
    ASSERT_TRUE(out.Read() == expected);
    ASSERT_TRUE(in.Read() == input);
  }
}

// Not commutative.
void Blend(void* in, void* inout, int* count, MPI_Datatype*) {
  for (int i = 0; i < *count; ++i)
    static_cast<unsigned*>(inout)[i] += 3 * static_cast<unsigned*>(in)[i];
}

TEST(Collectives, AgreeWithTheHost) {
  MPI_Comm all = MPI_COMM_WORLD;
  MPI_Datatype type = MPI_UNSIGNED;
  MPI_Op blend = MPI_OP_NULL;
  MPI_Op_create(Blend, 0, &blend);
  const int root = SizeOf() - 1;
  for (const int each : {3, light ? 9000 : 40000}) {
    const int total = each * SizeOf();
    const std::vector<int> counts(SizeOf(), each);
    std::vector<int> forwards(SizeOf());
    std::exclusive_scan(counts.begin(), counts.end(), forwards.begin(), 0);
    const std::vector<int> backwards(forwards.rbegin(), forwards.rend());
    const int* n = counts.data();
    std::vector<Collective> collectives = {
        [&](auto, auto out) { MPI_Bcast(out, total, type, root, all); },
        [&](auto in, auto out) { MPI_Gather(in, each, type, out, each, type, root, all); },
        [&](auto in, auto out) {
          MPI_Scatterv(in, n, backwards.data(), type, out, each, type, root, all);
        },
        [&](auto in, auto out) { MPI_Allgather(in, each, type, out, each, type, all); },
        [&](auto, auto out) {
          MPI_Allgatherv(MPI_IN_PLACE, 0, type, out, n, forwards.data(), type, all);
        },
        [&](auto in, auto out) {
          MPI_Allgatherv(in, each, type, out, n, backwards.data(), type, all);
        },
        [&](auto in, auto out) { MPI_Alltoall(in, each, type, out, each, type, all); },
        [&](auto, auto out) { MPI_Alltoall(MPI_IN_PLACE, 0, type, out, each, type, all); }};
    for (MPI_Op op : {MPI_SUM, blend}) {
      collectives.insert(
          collectives.end(),
          {[&, op](auto in, auto out) { MPI_Reduce(in, out, total, type, op, root, all); },
           [&, op](auto, auto out) { MPI_Allreduce(MPI_IN_PLACE, out, total, type, op, all); },
           [&, op](auto in, auto out) { MPI_Reduce_scatter(in, out, n, type, op, all); },
           [&, op](auto in, auto out) { MPI_Scan(in, out, total, type, op, all); },
           [&, op](auto in, auto out) { MPI_Exscan(in, out, total, type, op, all); },
           [&, op](auto in, auto out) {
             MPI_Request request = MPI_REQUEST_NULL;
             MPI_Iallreduce(in, out, total, type, op, all, &request);
             MPI_Wait(&request, MPI_STATUS_IGNORE);
           }});
    }
    for (size_t i = 0; i < collectives.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "collective " << i << " of " << each);
      ExpectAsOnHost(Pattern(total * sizeof(unsigned), RankIn()), collectives[i]);
    }
  }
  MPI_Op_free(&blend);
}

template <class T>
std::vector<uint8_t> Operands(int count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint8_t> bytes(count * sizeof(T));
  for (int i = 0; i < count; ++i) {
    T value = random() % 4 == 0 ? 0 : static_cast<T>(static_cast<int64_t>(random()));
    // Signed zeros and denormal numbers too.
    if constexpr (std::is_floating_point_v<T>)
      value =
          std::ldexp(random() % 2 == 0 ? value : -value, -static_cast<int>(random() % 200) - 40);
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof value);
  }
  return bytes;
}

// `launches` is how many kernels each reduction takes.
template <class T>
void ExpectEachOperation(MPI_Datatype type, const std::vector<MPI_Op>& ops, int launches = 1,
                         size_t misalignment = 0) {
  constexpr int kNumbers = 1200;
  int size = 0;
  MPI_Type_size(type, &size);
  const int count = kNumbers * sizeof(T) / size;
  const Memory in(Where::kDevice, kNumbers * sizeof(T), misalignment);
  const Memory inout(Where::kDevice, in.size());
  in.Write(Operands<T>(kNumbers, 1).data());
  for (MPI_Op op : ops) {
    std::vector<uint8_t> expected = Operands<T>(kNumbers, 2);
    inout.Write(expected.data());
    MPI_Reduce_local(in.Read().data(), expected.data(), count, type, op);
    const bool counted = OnDouble() && std::getenv("CUDA_DOUBLE_REFUSE") == nullptr;
    const long before = counted ? Calls("cuLaunchKernel") : 0;
    MPI_Reduce_local(in.data(), inout.data(), count, type, op);
    ASSERT_TRUE(inout.Read() == expected) << "type " << type << ", op " << op;
    if (counted) {
      EXPECT_EQ(Calls("cuLaunchKernel") - before, launches);
    }
  }
}

TEST(Reductions, GiveTheHostsBits) {
  const std::vector<MPI_Op> real = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  const std::vector<MPI_Op> whole = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                                     MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  for (MPI_Datatype type : {MPI_INT8_T, MPI_UINT8_T}) ExpectEachOperation<int8_t>(type, whole);
  for (MPI_Datatype type : {MPI_INT16_T, MPI_UINT16_T}) ExpectEachOperation<int16_t>(type, whole);
  for (MPI_Datatype type : {MPI_INT32_T, MPI_UINT32_T}) ExpectEachOperation<int32_t>(type, whole);
  for (MPI_Datatype type : {MPI_INT64_T, MPI_UINT64_T}) ExpectEachOperation<int64_t>(type, whole);
  ExpectEachOperation<float>(MPI_FLOAT, real);
  ExpectEachOperation<double>(MPI_DOUBLE, real);
  ExpectEachOperation<double>(MPI_C_DOUBLE_COMPLEX, {MPI_SUM});
  ExpectEachOperation<double>(MPI_C_DOUBLE_COMPLEX, {MPI_PROD}, 0);
  ExpectEachOperation<int32_t>(MPI_2INT, {MPI_MINLOC, MPI_MAXLOC}, 0);
  ExpectEachOperation<double>(MPI_DOUBLE, {MPI_SUM}, 0, 3);
}

TEST(Reductions, OfATypeWithGaps) {
  for (const int blocks : {5, 6000}) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(blocks, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    ExpectAsOnHost(Pattern(12 * blocks, RankIn()), [&](auto in, auto out) {
      MPI_Allreduce(in, out, 1, type, MPI_MAX, MPI_COMM_WORLD);
    });
    MPI_Type_free(&type);
  }
}

}  // namespace
}  // namespace ingot::test
