// Using and describing datatypes.
#include <algorithm>

#include "core/mpi/common/arguments.h"
#include "core/mpi/common/attributes.h"
#include "core/mpi/datatype/type_constructors.h"

namespace ingot::mpi {
namespace {

template <class T, class Out>
void Fill(const std::vector<T>& values, Out* out, int64_t room, const char* name) {
  Require(room >= std::ssize(values), MPI_ERR_ARG, name, " needs room for ", values.size());
  std::ranges::copy(values, NeedArray(out, std::ssize(values), name).begin());
}

const Datatype::Recipe& NarrowRecipe(MPI_Datatype datatype) {
  const Datatype::Recipe& recipe = TypeOf(datatype).recipe;
  Require(recipe.counts.empty(), MPI_ERR_TYPE,
          "datatype was made by a _c function; use this function's _c form");
  return recipe;
}

}  // namespace

void Type_commit(MPI_Datatype* datatype) { TypeOf(Need(datatype, "datatype")).committed = true; }

void Type_free(MPI_Datatype* datatype) {
  Datatype& type = TypeOf(Need(datatype, "datatype"));
  Require(type.predefined == nullptr && !type.permanent, MPI_ERR_TYPE,
          "datatype is predefined, and cannot be freed");
  if (type.handles == 1) DeleteAttributes(*datatype, type.annotations);
  --type.handles;
  type.Release();
  *datatype = MPI_DATATYPE_NULL;
}

void Type_size(MPI_Datatype datatype, CountOut size) { size.Set(TypeOf(datatype).size(), "size"); }

void Type_get_extent(MPI_Datatype datatype, AintOut lb, AintOut extent) {
  lb.Set(TypeOf(datatype).lower_bound, "lb");
  extent.Set(TypeOf(datatype).extent, "extent");
}

void Type_get_true_extent(MPI_Datatype datatype, AintOut true_lb, AintOut true_extent) {
  true_lb.Set(TypeOf(datatype).true_lower_bound, "true_lb");
  true_extent.Set(TypeOf(datatype).true_extent, "true_extent");
}

void Type_get_envelope_c(MPI_Datatype datatype, MPI_Count* num_integers, MPI_Count* num_addresses,
                         MPI_Count* num_large_counts, MPI_Count* num_datatypes, int* combiner) {
  const Datatype::Recipe& recipe = TypeOf(datatype).recipe;
  Need(num_integers, "num_integers") = std::ssize(recipe.integers);
  Need(num_addresses, "num_addresses") = std::ssize(recipe.addresses);
  Need(num_large_counts, "num_large_counts") = std::ssize(recipe.counts);
  Need(num_datatypes, "num_datatypes") = std::ssize(recipe.types);
  Need(combiner, "combiner") = recipe.combiner;
}

void Type_get_envelope(MPI_Datatype datatype, int* num_integers, int* num_addresses,
                       int* num_datatypes, int* combiner) {
  const Datatype::Recipe& recipe = NarrowRecipe(datatype);
  Need(num_integers, "num_integers") = static_cast<int>(recipe.integers.size());
  Need(num_addresses, "num_addresses") = static_cast<int>(recipe.addresses.size());
  Need(num_datatypes, "num_datatypes") = static_cast<int>(recipe.types.size());
  Need(combiner, "combiner") = recipe.combiner;
}

void Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                         MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
                         MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[]) {
  const Datatype::Recipe& recipe = TypeOf(datatype).recipe;
  Require(recipe.combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE,
          "datatype is predefined, and has no contents");
  Fill(recipe.integers, integers, max_integers, "integers");
  Fill(recipe.addresses, addresses, max_addresses, "addresses");
  Fill(recipe.counts, large_counts, max_large_counts, "large_counts");
  std::vector<MPI_Datatype> handles;
  handles.reserve(recipe.types.size());
  for (const auto& type : recipe.types) handles.push_back(type->handle());
  Fill(handles, datatypes, max_datatypes, "datatypes");
  for (const auto& type : recipe.types) RetainHandle(*type);
}

void Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses,
                       int max_datatypes, int integers[], MPI_Aint addresses[],
                       MPI_Datatype datatypes[]) {
  NarrowRecipe(datatype);
  Type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses,
                      nullptr, datatypes);
}

void Type_match_size(int typeclass, int size, MPI_Datatype* datatype) {
  std::vector<MPI_Datatype> candidates;
  if (typeclass == MPI_TYPECLASS_INTEGER)
    candidates = {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
  if (typeclass == MPI_TYPECLASS_REAL) candidates = {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
  if (typeclass == MPI_TYPECLASS_COMPLEX)
    candidates = {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
  const auto found =
      std::ranges::find(candidates, size, [](MPI_Datatype each) { return TypeOf(each).size(); });
  Require(found != candidates.end(), MPI_ERR_ARG, "typeclass ", typeclass, " has no type of size ",
          size);
  Need(datatype, "datatype") = *found;
}

void Type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type,
                          MPI_Datatype* pair_type) {
  const Datatype* value = &TypeOf(value_type, "value_type");
  const Datatype* index = &TypeOf(index_type, "index_type");
  const auto* found = std::ranges::find_if(predefined_types, [&](const Datatype* each) {
    return each != nullptr && each->family == Family::kPair &&
           each->members.front().type.get() == value && each->members.back().type.get() == index;
  });
  Need(pair_type, "pair_type") =
      found != std::end(predefined_types) ? (*found)->predefined : MPI_DATATYPE_NULL;
}

void Type_set_name(MPI_Datatype datatype, const char* type_name) {
  SetName(TypeOf(datatype).annotations, type_name);
}

void Type_get_name(MPI_Datatype datatype, char* type_name, int* resultlen) {
  GetName(datatype == MPI_DATATYPE_NULL ? Annotations{"MPI_DATATYPE_NULL"}
                                        : TypeOf(datatype).annotations,
          type_name, resultlen);
}

void Get_address(const void* location, MPI_Aint* address) {
  Need(address, "address") = reinterpret_cast<MPI_Aint>(location);
}

MPI_Aint Aint_add(MPI_Aint base, MPI_Aint disp) {
  return static_cast<MPI_Aint>(static_cast<uintptr_t>(base) + disp);
}

MPI_Aint Aint_diff(MPI_Aint addr1, MPI_Aint addr2) {
  return static_cast<MPI_Aint>(static_cast<uintptr_t>(addr1) - addr2);
}

}  // namespace ingot::mpi
