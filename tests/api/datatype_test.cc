// Datatypes, and packing.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

// Checks which ints of an array one item of the type selects, and frees the type.
void Selects(MPI_Datatype type, std::initializer_list<int> expected, Where where = Where::Here()) {
  const int array[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  int got[12] = {};
  MPI_Status status;
  OK(MPI_Type_commit, &type);
  MPI_Sendrecv(array, 1, type, 0, 0, got, 12, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
  Equal(CountOf(status, MPI_INT), std::ssize(expected), where);
  EqualInts(got, expected, where);
  OK(MPI_Type_free, &type);
  Equal(type, MPI_DATATYPE_NULL);
}

API_TEST(Datatype, Constructors) {
  const Numbers lengths = {2, 1};
  const Numbers places = {4, 1};
  const Numbers sizes = {3, 4};
  const Numbers starts = {1, 2};
  const MPI_Aint bytes[] = {16, 4};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  const int distributions[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC};
  const int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG};
  const int grid[] = {1, 2};
  MPI_Datatype type;
  OK_C(MPI_Type_contiguous, 3, MPI_INT, &type);
  Selects(type, {0, 1, 2});
  OK_C(MPI_Type_vector, 2, 2, 3, MPI_INT, &type);
  Selects(type, {0, 1, 3, 4});
  OK_C(MPI_Type_create_hvector, 2, 2, 20, MPI_INT, &type);
  Selects(type, {0, 1, 5, 6});
  OK_C(MPI_Type_indexed, 2, lengths, places, MPI_INT, &type);
  Selects(type, {4, 5, 1});
  OK_C(MPI_Type_create_hindexed, 2, lengths, bytes, MPI_INT, &type);
  Selects(type, {4, 5, 1});
  OK_C(MPI_Type_create_indexed_block, 2, 2, places, MPI_INT, &type);
  Selects(type, {4, 5, 1, 2});
  OK_C(MPI_Type_create_hindexed_block, 2, 2, bytes, MPI_INT, &type);
  Selects(type, {4, 5, 1, 2});
  OK_C(MPI_Type_create_struct, 2, lengths, bytes, types, &type);
  Selects(type, {4, 5, 1});
  OK_C(MPI_Type_create_subarray, 2, sizes, lengths, starts, MPI_ORDER_C, MPI_INT, &type);
  Selects(type, {6, 10});
  OK_C(MPI_Type_create_darray, 2, 1, 2, sizes, distributions, arguments, grid, MPI_ORDER_C, MPI_INT,
       &type);
  Selects(type, {1, 3, 5, 7, 9, 11});
  OK(MPI_Type_dup, MPI_2INT, &type);
  Selects(type, {0, 1});

  FAILS_C(MPI_ERR_COUNT, MPI_Type_contiguous, -1, MPI_INT, &type);
  FAILS_C(MPI_ERR_COUNT, MPI_Type_vector, -1, 2, 3, MPI_INT, &type);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_create_hvector, 2, 2, 20, MPI_DATATYPE_NULL, &type);
  FAILS_C(MPI_ERR_COUNT, MPI_Type_indexed, -1, lengths, places, MPI_INT, &type);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_create_hindexed, 2, lengths, bytes, MPI_DATATYPE_NULL, &type);
  FAILS_C(MPI_ERR_COUNT, MPI_Type_create_indexed_block, -1, 2, places, MPI_INT, &type);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_create_hindexed_block, 2, 2, bytes, MPI_DATATYPE_NULL, &type);
  FAILS_C(MPI_ERR_COUNT, MPI_Type_create_struct, -1, lengths, bytes, types, &type);
  FAILS_C(MPI_ERR_ARG, MPI_Type_create_subarray, 2, sizes, sizes, starts, MPI_ORDER_C, MPI_INT,
          &type);
  FAILS_C(MPI_ERR_ARG, MPI_Type_create_darray, 3, 1, 2, sizes, distributions, arguments, grid,
          MPI_ORDER_C, MPI_INT, &type);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_create_resized, MPI_DATATYPE_NULL, 0, 4, &type);
  FAILS(MPI_ERR_TYPE, MPI_Type_dup, MPI_DATATYPE_NULL, &type);
  type = MPI_DATATYPE_NULL;
  FAILS(MPI_ERR_TYPE, MPI_Type_commit, &type);
  type = MPI_INT;
  FAILS(MPI_ERR_TYPE, MPI_Type_free, &type);
}

API_TEST(Datatype, SizesAndExtents) {
  MPI_Datatype type;
  Number size;
  MPI_Count low = 0;
  MPI_Count extent = 0;
  OK_C(MPI_Type_create_resized, MPI_INT, -4, 12, &type);
  OK_C(MPI_Type_size, type, size);
  Equal(size.value(), 4);
  OK_C(MPI_Type_get_extent, type, &low, &extent);
  True(low == -4 && extent == 12);
  OK_C(MPI_Type_get_true_extent, type, &low, &extent);
  True(low == 0 && extent == 4);
  OK(MPI_Type_get_extent_x, type, &low, &extent);
  True(low == -4 && extent == 12);
  OK(MPI_Type_get_true_extent_x, type, &low, &extent);
  True(low == 0 && extent == 4);
  MPI_Type_free(&type);
  OK_C(MPI_Type_contiguous, 1 << 30, MPI_INT, &type);
  OK_C(MPI_Type_size, type, size);
  Equal(size.value(), wide ? int64_t{4} << 30 : MPI_UNDEFINED);
  OK(MPI_Type_size_x, type, &extent);
  Equal(extent, int64_t{4} << 30);
  MPI_Type_free(&type);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_size, MPI_DATATYPE_NULL, size);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_get_extent, MPI_DATATYPE_NULL, &low, &extent);
  FAILS_C(MPI_ERR_TYPE, MPI_Type_get_true_extent, MPI_DATATYPE_NULL, &low, &extent);
  FAILS(MPI_ERR_TYPE, MPI_Type_size_x, MPI_DATATYPE_NULL, &extent);
  FAILS(MPI_ERR_TYPE, MPI_Type_get_extent_x, MPI_DATATYPE_NULL, &low, &extent);
  FAILS(MPI_ERR_TYPE, MPI_Type_get_true_extent_x, MPI_DATATYPE_NULL, &low, &extent);
}

API_TEST(Datatype, Addresses) {
  const int array[3] = {};
  MPI_Aint first = 0;
  MPI_Aint last = 0;
  OK(MPI_Get_address, &array[0], &first);
  OK(MPI_Get_address, &array[2], &last);
  Equal(VALUE(MPI_Aint_diff, first, last), -8);
  Equal(VALUE(MPI_Aint_add, first, 8), last);
  FAILS(MPI_ERR_ARG, MPI_Get_address, array, nullptr);
}

API_TEST(Datatype, Decoding) {
  MPI_Datatype type;
  MPI_Datatype old = MPI_DATATYPE_NULL;
  int n[4];
  MPI_Count large[4];
  OK_C(MPI_Type_vector, 2, 3, 5, MPI_INT, &type);
  if (wide) {
    OK(MPI_Type_get_envelope_c, type, &large[0], &large[1], &large[2], &large[3], n);
    True(large[0] == 0 && large[1] == 0 && large[2] == 3 && large[3] == 1);
    Equal(n[0], MPI_COMBINER_VECTOR);
    OK(MPI_Type_get_contents_c, type, 0, 0, 3, 1, nullptr, nullptr, large, &old);
    True(large[0] == 2 && large[1] == 3 && large[2] == 5);
    FAILS(MPI_ERR_TYPE, MPI_Type_get_envelope, type, &n[0], &n[1], &n[2], &n[3]);
    FAILS(MPI_ERR_TYPE, MPI_Type_get_envelope_c, MPI_DATATYPE_NULL, &large[0], &large[1], &large[2],
          &large[3], n);
    FAILS(MPI_ERR_TYPE, MPI_Type_get_contents_c, MPI_INT, 0, 0, 3, 1, nullptr, nullptr, large,
          &old);
  } else {
    OK(MPI_Type_get_envelope, type, &n[0], &n[1], &n[2], &n[3]);
    EqualInts(n, {3, 0, 1, MPI_COMBINER_VECTOR});
    OK(MPI_Type_get_contents, type, 3, 0, 1, n, nullptr, &old);
    EqualInts(n, {2, 3, 5});
    FAILS(MPI_ERR_TYPE, MPI_Type_get_contents, MPI_INT, 3, 0, 1, n, nullptr, &old);
  }
  Equal(old, MPI_INT);
  MPI_Type_free(&type);
  OK(MPI_Type_get_value_index, MPI_DOUBLE, MPI_INT, &type);
  Equal(type, MPI_DOUBLE_INT);
  FAILS(MPI_ERR_TYPE, MPI_Type_get_value_index, MPI_DATATYPE_NULL, MPI_INT, &type);
}

API_TEST(Datatype, Packing) {
  const int out[] = {0x01020304, 5};
  int in[2] = {};
  char packed[16];
  Number size;
  Number written(0);
  Number read(0);
  OK_C(MPI_Pack_size, 2, MPI_INT, MPI_COMM_WORLD, size);
  OK_C(MPI_Pack, out, 2, MPI_INT, packed, sizeof packed, written, MPI_COMM_WORLD);
  True(written.value() > 0 && written.value() <= size.value());
  OK_C(MPI_Unpack, packed, written.value(), read, in, 2, MPI_INT, MPI_COMM_WORLD);
  EqualInts(in, {out[0], 5});
  Equal(read.value(), written.value());
  FAILS_C(MPI_ERR_TRUNCATE, MPI_Pack, out, 2, MPI_INT, packed, written.value(), written,
          MPI_COMM_WORLD);
  FAILS_C(MPI_ERR_TRUNCATE, MPI_Unpack, packed, read.value(), read, in, 2, MPI_INT, MPI_COMM_WORLD);
  FAILS_C(MPI_ERR_COUNT, MPI_Pack_size, -1, MPI_INT, MPI_COMM_WORLD, size);

  // A long has four bytes in external32, with the most significant first.
  long value = 0x01020304;
  MPI_Aint position = 0;
  OK_C(MPI_Pack_external_size, "external32", 3, MPI_LONG, &position);
  Equal(position, 12);
  position = 0;
  OK_C(MPI_Pack_external, "external32", &value, 1, MPI_LONG, packed, sizeof packed, &position);
  True(position == 4 && packed[0] == 1 && packed[3] == 4);
  position = value = 0;
  OK_C(MPI_Unpack_external, "external32", packed, 4, &position, &value, 1, MPI_LONG);
  Equal(value, 0x01020304);
  FAILS_C(MPI_ERR_TRUNCATE, MPI_Pack_external, "external32", &value, 1, MPI_LONG, packed, 4,
          &position);
  FAILS_C(MPI_ERR_TRUNCATE, MPI_Unpack_external, "external32", packed, 4, &position, &value, 1,
          MPI_LONG);
  FAILS_C(MPI_ERR_UNSUPPORTED_DATAREP, MPI_Pack_external_size, "other", 1, MPI_INT, &position);
}

}  // namespace
}  // namespace ingot::test
