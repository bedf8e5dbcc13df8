// Making derived datatypes.
#include "core/mpi/datatype/type_constructors.h"

#include <algorithm>
#include <vector>

#include "core/mpi/common/arguments.h"
#include "core/mpi/common/attributes.h"

namespace ingot::mpi {
namespace {

// A Count that remembers whether it came through a _c function.
struct SizedCount {
  SizedCount(int count) : value(count) {}                  // NOLINT(google-explicit-constructor)
  SizedCount(int64_t count) : value(count), wide(true) {}  // NOLINT(google-explicit-constructor)

  int64_t value;
  bool wide = false;
};

// Checks a constructor's arguments and records them for MPI_Type_get_contents. A _c function's
// counts and addresses all go in the list of large counts.
class Recorder {
 public:
  Recorder(int combiner, bool wide) : recipe_{combiner}, wide_(wide) {
    recipe_.integers.reserve(16);
  }

  int Integer(int value) { return recipe_.integers.emplace_back(value); }
  int64_t Number(int64_t value) {
    return wide_ ? recipe_.counts.emplace_back(value) : Integer(static_cast<int>(value));
  }
  int64_t Length(int64_t value, const char* name) { return Number(CheckCount(value, name)); }
  int64_t Address(int64_t value) {
    return (wide_ ? recipe_.counts : recipe_.addresses).emplace_back(value);
  }
  const Datatype& Type(MPI_Datatype handle, const char* name = "oldtype") {
    return *recipe_.types.emplace_back(&TypeOf(handle, name));
  }

  void Finish(Ref<Datatype> made, MPI_Datatype* newtype) {
    for (const auto& type : recipe_.types) Nest(*type, *made);
    made->recipe = std::move(recipe_);
    Need(newtype, "newtype");
    *newtype = NewHandle<MPI_Datatype>(std::move(made));
  }

 private:
  Datatype::Recipe recipe_;
  bool wide_;
};

// The four indexed constructors. `lengths` is null if every block has `length` items.
void Indexed(int combiner, SizedCount count, const Counts* lengths, int64_t length,
             Numbers displacements, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  const bool in_bytes =
      combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  Recorder recorder(combiner, count.wide);
  recorder.Length(count.value, "count");
  const Datatype& old = recorder.Type(oldtype);
  if (lengths == nullptr) recorder.Length(length, "blocklength");
  for (int64_t i = 0; lengths != nullptr && i < count.value; ++i)
    recorder.Length((*lengths)[i], "a block length");
  for (int64_t i = 0; i < count.value; ++i)
    in_bytes ? recorder.Address(displacements[i]) : recorder.Number(displacements[i]);
  const auto block_at = [&](int64_t i) {
    return TypeBlock{lengths != nullptr ? (*lengths)[i] : length,
                     CheckedProduct(displacements[i], in_bytes ? 1 : old.extent), &old};
  };
  recorder.Finish(MakeBlocks(count.value, block_at), newtype);
}

void FinishArray(Recorder& recorder, std::vector<Slab> slabs, int order, MPI_Datatype oldtype,
                 MPI_Datatype* newtype) {
  Require(order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG, "order is ", order,
          ", not MPI_ORDER_C or MPI_ORDER_FORTRAN");
  if (recorder.Integer(order) == MPI_ORDER_C) std::ranges::reverse(slabs);
  recorder.Finish(MakeArrayPart(slabs, recorder.Type(oldtype)), newtype);
}

// The indexes of one dimension that the process at `coordinate` of `processes` holds.
Slab Distribute(int64_t size, int distribution, int64_t argument, int64_t processes,
                int64_t coordinate) {
  int64_t block = argument;
  if (distribution == MPI_DISTRIBUTE_NONE) {
    Require(processes == 1, MPI_ERR_ARG,
            "a dimension that is not distributed must have one process");
    block = size;
  } else if (distribution == MPI_DISTRIBUTE_BLOCK) {
    if (argument == MPI_DISTRIBUTE_DFLT_DARG) block = (size + processes - 1) / processes;
    Require(block * processes >= size, MPI_ERR_ARG, "blocks of ", block, " on ", processes,
            " processes do not cover ", size);
  } else {
    Require(distribution == MPI_DISTRIBUTE_CYCLIC, MPI_ERR_ARG, "distribs holds ", distribution);
    if (argument == MPI_DISTRIBUTE_DFLT_DARG) block = 1;
  }
  Require(size > 0 && block > 0, MPI_ERR_ARG, "gsizes and dargs must be positive");
  return {size, coordinate * block, block, processes * block};
}

void Resized(bool wide, MPI_Datatype oldtype, int64_t lb, int64_t extent, MPI_Datatype* newtype) {
  Recorder recorder(MPI_COMBINER_RESIZED, wide);
  recorder.Address(lb);
  recorder.Finish(MakeResized(recorder.Type(oldtype), lb, recorder.Address(extent)), newtype);
}

}  // namespace

void Type_contiguous(SizedCount count, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Recorder recorder(MPI_COMBINER_CONTIGUOUS, count.wide);
  recorder.Finish(MakeContiguous(recorder.Length(count.value, "count"), recorder.Type(oldtype)),
                  newtype);
}

void Type_vector(SizedCount count, Count blocklength, Count stride, MPI_Datatype oldtype,
                 MPI_Datatype* newtype) {
  Recorder recorder(MPI_COMBINER_VECTOR, count.wide);
  recorder.Length(count.value, "count");
  recorder.Length(blocklength, "blocklength");
  const Datatype& old = recorder.Type(oldtype);
  recorder.Finish(MakeVector(count.value, blocklength,
                             CheckedProduct(recorder.Number(stride), old.extent), old),
                  newtype);
}

void Type_create_hvector(SizedCount count, Count blocklength, Aint stride, MPI_Datatype oldtype,
                         MPI_Datatype* newtype) {
  Recorder recorder(MPI_COMBINER_HVECTOR, count.wide);
  recorder.Length(count.value, "count");
  recorder.Length(blocklength, "blocklength");
  recorder.Finish(
      MakeVector(count.value, blocklength, recorder.Address(stride), recorder.Type(oldtype)),
      newtype);
}

void Type_indexed(SizedCount count, Counts blocklengths, Counts displacements, MPI_Datatype oldtype,
                  MPI_Datatype* newtype) {
  Indexed(MPI_COMBINER_INDEXED, count, &blocklengths, 0, displacements, oldtype, newtype);
}

void Type_create_hindexed(SizedCount count, Counts blocklengths, Aints displacements,
                          MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Indexed(MPI_COMBINER_HINDEXED, count, &blocklengths, 0, displacements, oldtype, newtype);
}

void Type_create_indexed_block(SizedCount count, Count blocklength, Counts displacements,
                               MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Indexed(MPI_COMBINER_INDEXED_BLOCK, count, nullptr, blocklength, displacements, oldtype, newtype);
}

void Type_create_hindexed_block(SizedCount count, Count blocklength, Aints displacements,
                                MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Indexed(MPI_COMBINER_HINDEXED_BLOCK, count, nullptr, blocklength, displacements, oldtype,
          newtype);
}

void Type_create_struct(SizedCount count, Counts blocklengths, Aints displacements,
                        const MPI_Datatype types[], MPI_Datatype* newtype) {
  Recorder recorder(MPI_COMBINER_STRUCT, count.wide);
  NeedArray(types, recorder.Length(count.value, "count"), "types");
  const auto block_at = [&](int64_t i) {
    return TypeBlock{recorder.Length(blocklengths[i], "a block length"), displacements[i],
                     &recorder.Type(types[i], "an entry of types")};
  };
  Ref<Datatype> made = MakeBlocks(count.value, block_at, true);
  for (int64_t i = 0; i < count.value; ++i) recorder.Address(displacements[i]);
  recorder.Finish(std::move(made), newtype);
}

void Type_create_subarray(int ndims, Counts sizes, Counts subsizes, Counts starts, int order,
                          MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Require(ndims > 0, MPI_ERR_ARG, "ndims is ", ndims, ", and must be positive");
  Recorder recorder(MPI_COMBINER_SUBARRAY, sizes.wide());
  recorder.Integer(ndims);
  for (const Counts& numbers : {sizes, subsizes, starts}) {
    for (int i = 0; i < ndims; ++i) recorder.Number(numbers[i]);
  }
  std::vector<Slab> slabs;
  for (int i = 0; i < ndims; ++i) {
    Require(
        sizes[i] > 0 && subsizes[i] >= 0 && starts[i] >= 0 && subsizes[i] <= sizes[i] - starts[i],
        MPI_ERR_ARG, "in dimension ", i, ", ", subsizes[i], " items from ", starts[i],
        " do not fit in ", sizes[i]);
    slabs.push_back({sizes[i], starts[i], subsizes[i], sizes[i] + 1});
  }
  FinishArray(recorder, std::move(slabs), order, oldtype, newtype);
}

void Type_create_darray(int size, int rank, int ndims, Counts gsizes, const int distribs[],
                        const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
                        MPI_Datatype* newtype) {
  Require(rank >= 0 && rank < size && ndims > 0, MPI_ERR_ARG, "size is ", size, ", rank is ", rank,
          " and ndims is ", ndims);
  Recorder recorder(MPI_COMBINER_DARRAY, gsizes.wide());
  for (const int value : {size, rank, ndims}) recorder.Integer(value);
  for (int i = 0; i < ndims; ++i) recorder.Number(gsizes[i]);
  for (const int* values : {distribs, dargs, psizes}) {
    for (const int value : NeedArray(values, ndims, "distribs, dargs or psizes"))
      recorder.Integer(value);
  }
  std::vector<Slab> slabs;
  for (int i = 0; i < ndims; ++i) {
    Require(psizes[i] > 0 && size % psizes[i] == 0 && (i + 1 < ndims || size == psizes[i]),
            MPI_ERR_ARG, "psizes does not multiply to size");
    size /= psizes[i];
    slabs.push_back(Distribute(gsizes[i], distribs[i], dargs[i], psizes[i], rank / size));
    rank %= size;
  }
  FinishArray(recorder, std::move(slabs), order, oldtype, newtype);
}

void Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
                         MPI_Datatype* newtype) {
  Resized(false, oldtype, lb, extent, newtype);
}

void Type_create_resized_c(MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
                           MPI_Datatype* newtype) {
  Resized(true, oldtype, lb, extent, newtype);
}

void Type_dup(MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Need(newtype, "newtype") = MPI_DATATYPE_NULL;
  Recorder recorder(MPI_COMBINER_DUP, false);
  const Datatype& old = recorder.Type(oldtype);
  Ref<Datatype> copy = MakeContiguous(1, old);
  copy->committed = old.committed;
  CopyAttributes(oldtype, old.annotations, copy->handle(), copy->annotations);
  recorder.Finish(std::move(copy), newtype);
}

MPI_Datatype RetainHandle(const Datatype& type) {
  if (type.predefined == nullptr && !type.permanent) {
    ++type.handles;
    type.Retain();
  }
  return type.handle();
}

Ref<const Datatype> Remake(const Datatype& type,
                           absl::FunctionRef<Ref<const Datatype>(const Datatype&)> substitute) {
  const auto& [combiner, integers, addresses, counts, types] = type.recipe;
  if (types.empty()) return substitute(type);
  std::vector<Ref<const Datatype>> kept;
  std::vector<MPI_Datatype> old;
  old.reserve(types.size());
  for (const auto& each : types)
    old.push_back(kept.emplace_back(Remake(*each, substitute))->handle());
  // The sizes and displacements, in the order of the arguments, whichever width they came in.
  const int skipped = combiner == MPI_COMBINER_SUBARRAY ? 1
                      : combiner == MPI_COMBINER_DARRAY ? 3
                                                        : 0;
  std::vector<int64_t> numbers = counts;
  if (counts.empty()) numbers.assign(integers.begin() + skipped, integers.end());
  numbers.insert(numbers.end(), addresses.begin(), addresses.end());
  const int64_t* n = numbers.data();
  const int ndims = skipped != 0 ? integers[skipped - 1] : 0;
  const int* order = skipped != 0 ? &integers.back() : nullptr;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  switch (combiner) {
    case MPI_COMBINER_CONTIGUOUS:
      Type_contiguous(n[0], old[0], &made);
      break;
    case MPI_COMBINER_VECTOR:
      Type_vector(n[0], n[1], n[2], old[0], &made);
      break;
    case MPI_COMBINER_HVECTOR:
      Type_create_hvector(n[0], n[1], n[2], old[0], &made);
      break;
    case MPI_COMBINER_INDEXED:
      Type_indexed(n[0], n + 1, n + 1 + n[0], old[0], &made);
      break;
    case MPI_COMBINER_HINDEXED:
      Type_create_hindexed(n[0], n + 1, n + 1 + n[0], old[0], &made);
      break;
    case MPI_COMBINER_INDEXED_BLOCK:
      Type_create_indexed_block(n[0], n[1], n + 2, old[0], &made);
      break;
    case MPI_COMBINER_HINDEXED_BLOCK:
      Type_create_hindexed_block(n[0], n[1], n + 2, old[0], &made);
      break;
    case MPI_COMBINER_STRUCT:
      Type_create_struct(n[0], n + 1, n + 1 + n[0], old.data(), &made);
      break;
    case MPI_COMBINER_RESIZED:
      Resized(true, old[0], n[0], n[1], &made);
      break;
    case MPI_COMBINER_SUBARRAY:
      Type_create_subarray(ndims, n, n + ndims, n + 2 * ndims, *order, old[0], &made);
      break;
    case MPI_COMBINER_DARRAY:
      Type_create_darray(integers[0], integers[1], ndims, n, order - 3 * ndims, order - 2 * ndims,
                         order - ndims, *order, old[0], &made);
      break;
    default:
      return kept[0];
  }
  Ref<const Datatype> result = &TypeOf(made);
  result->Release();
  return result;
}

}  // namespace ingot::mpi
