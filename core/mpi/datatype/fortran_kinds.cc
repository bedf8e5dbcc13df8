// Datatypes for Fortran's parameterised kinds.
#include <algorithm>
#include <cfloat>
#include <map>

#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

struct FortranKind {
  int precision;
  int range;
  MPI_Datatype type;
};

// Gives the first of gfortran's kinds with that precision and range. It counts as predefined.
void CreateKind(int combiner, std::vector<int> wanted, std::span<const FortranKind> kinds,
                MPI_Datatype* newtype) {
  static auto* made = new std::map<std::pair<int, std::vector<int>>, Ref<Datatype>>;
  const int precision = wanted.size() == 2 ? wanted.front() : MPI_UNDEFINED;
  const auto kind = std::ranges::find_if(kinds, [&](const FortranKind& each) {
    return precision <= each.precision && wanted.back() <= each.range;
  });
  Require(kind != kinds.end() && (precision != MPI_UNDEFINED || wanted.back() != MPI_UNDEFINED),
          MPI_ERR_ARG, "no kind has that precision and range");
  Ref<Datatype>& type = (*made)[{combiner, wanted}];
  if (!type) {
    type = MakeContiguous(1, TypeOf(kind->type));
    type->recipe = {combiner, std::move(wanted)};
    type->committed = type->permanent = true;
  }
  Need(newtype, "newtype") = type->handle();
}

}  // namespace

void Type_create_f90_integer(int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{0, 2, MPI_INTEGER1},
                               {0, 4, MPI_INTEGER2},
                               {0, 9, MPI_INTEGER4},
                               {0, 18, MPI_INTEGER8},
                               {0, 38, MPI_INTEGER16}};
  CreateKind(MPI_COMBINER_F90_INTEGER, {r}, kinds, newtype);
}

void Type_create_f90_real(int p, int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{6, 37, MPI_REAL4},
                               {15, 307, MPI_REAL8},
                               {LDBL_DIG, 4931, MPI_LONG_DOUBLE},
                               {33, 4931, MPI_REAL16}};
  CreateKind(MPI_COMBINER_F90_REAL, {p, r}, kinds, newtype);
}

void Type_create_f90_complex(int p, int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{6, 37, MPI_COMPLEX8},
                               {15, 307, MPI_COMPLEX16},
                               {LDBL_DIG, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
                               {33, 4931, MPI_COMPLEX32}};
  CreateKind(MPI_COMBINER_F90_COMPLEX, {p, r}, kinds, newtype);
}

}  // namespace ingot::mpi
