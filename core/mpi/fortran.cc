// What other languages' bindings need: handles as integers, statuses, and Fortran's kinds.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "core/mpi/arguments.h"

namespace ingot::mpi {
namespace {

// A predefined handle is its own number. Another gets one when it is first asked for, and keeps it
// for whatever later has its address, so the table grows only with the program's peak.
struct HandleNumbers {
  static constexpr int kFirst = 4096;

  absl::flat_hash_map<void*, int> number_of;
  std::vector<void*> handles;
};

HandleNumbers& TheNumbers() {
  static auto* numbers = new HandleNumbers;
  return *numbers;
}

int NumberOf(void* handle) {
  if (IsPredefined(handle)) return static_cast<int>(reinterpret_cast<uintptr_t>(handle));
  const LibraryLock::Held held;
  HandleNumbers& numbers = TheNumbers();
  const auto [entry, is_new] =
      numbers.number_of.try_emplace(handle, HandleNumbers::kFirst + numbers.handles.size());
  if (is_new) numbers.handles.push_back(handle);
  return entry->second;
}

// An unknown number gives a handle that every call refuses.
void* HandleNumbered(int number) {
  if (number >= 0 && number < HandleNumbers::kFirst) return reinterpret_cast<void*>(number);
  const LibraryLock::Held held;
  const size_t index = static_cast<size_t>(number) - HandleNumbers::kFirst;
  return index < TheNumbers().handles.size() ? TheNumbers().handles[index] : nullptr;
}

void CopyStatus(const void* from, void* to) {
  Require(from != nullptr && to != nullptr, MPI_ERR_ARG, "a status is NULL, or is ignored");
  std::memcpy(to, from, sizeof(MPI_Status));
}

// The first of gfortran's kinds with that precision and range. It counts as predefined.
struct FortranKind {
  int precision;
  int range;
  MPI_Datatype type;
};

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

// What a Fortran binding has said about its compiler.
struct FortranFacts {
  std::optional<Hints> info;
  std::map<int, std::string> booleans;  // By size: true, and then false.
};

FortranFacts& TheFacts() {
  static auto* facts = new FortranFacts;
  return *facts;
}

}  // namespace

#define INGOT_EXPORT_NUMBERING(name, Handle)                                       \
  INGOT_PUBLIC int PMPI_##name##_toint(Handle handle) { return NumberOf(handle); } \
  INGOT_PUBLIC int PMPI_##name##_c2f(Handle handle) { return NumberOf(handle); }   \
  INGOT_PUBLIC Handle PMPI_##name##_fromint(int number) {                          \
    return static_cast<Handle>(HandleNumbered(number));                            \
  }                                                                                \
  INGOT_PUBLIC Handle PMPI_##name##_f2c(int number) {                              \
    return static_cast<Handle>(HandleNumbered(number));                            \
  }                                                                                \
  INGOT_TWIN(name##_toint);                                                        \
  INGOT_TWIN(name##_c2f);                                                          \
  INGOT_TWIN(name##_fromint);                                                      \
  INGOT_TWIN(name##_f2c)

INGOT_EXPORT_NUMBERING(Comm, MPI_Comm);
INGOT_EXPORT_NUMBERING(Errhandler, MPI_Errhandler);
INGOT_EXPORT_NUMBERING(File, MPI_File);
INGOT_EXPORT_NUMBERING(Group, MPI_Group);
INGOT_EXPORT_NUMBERING(Info, MPI_Info);
INGOT_EXPORT_NUMBERING(Message, MPI_Message);
INGOT_EXPORT_NUMBERING(Op, MPI_Op);
INGOT_EXPORT_NUMBERING(Request, MPI_Request);
INGOT_EXPORT_NUMBERING(Session, MPI_Session);
INGOT_EXPORT_NUMBERING(Type, MPI_Datatype);
INGOT_EXPORT_NUMBERING(Win, MPI_Win);

static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
INGOT_EXPORT_AS(Status_c2f, 2, CopyStatus);
INGOT_EXPORT_AS(Status_f2c, 2, CopyStatus);

void Type_create_f90_integer(int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{0, 2, MPI_INTEGER1},
                               {0, 4, MPI_INTEGER2},
                               {0, 9, MPI_INTEGER4},
                               {0, 18, MPI_INTEGER8},
                               {0, 38, MPI_INTEGER16}};
  CreateKind(MPI_COMBINER_F90_INTEGER, {r}, kinds, newtype);
}
INGOT_EXPORT(Type_create_f90_integer, 2);

void Type_create_f90_real(int p, int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{6, 37, MPI_REAL4},
                               {15, 307, MPI_REAL8},
                               {LDBL_DIG, 4931, MPI_LONG_DOUBLE},
                               {33, 4931, MPI_REAL16}};
  CreateKind(MPI_COMBINER_F90_REAL, {p, r}, kinds, newtype);
}
INGOT_EXPORT(Type_create_f90_real, 3);

void Type_create_f90_complex(int p, int r, MPI_Datatype* newtype) {
  const FortranKind kinds[] = {{6, 37, MPI_COMPLEX8},
                               {15, 307, MPI_COMPLEX16},
                               {LDBL_DIG, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
                               {33, 4931, MPI_COMPLEX32}};
  CreateKind(MPI_COMBINER_F90_COMPLEX, {p, r}, kinds, newtype);
}
INGOT_EXPORT(Type_create_f90_complex, 3);

void Abi_get_info(MPI_Info* info) {
  Need(info, "info") = IssueInfo({{"mpi_aint_size", absl::StrCat(sizeof(MPI_Aint))},
                                  {"mpi_count_size", absl::StrCat(sizeof(MPI_Count))},
                                  {"mpi_offset_size", absl::StrCat(sizeof(MPI_Offset))}});
}
INGOT_EXPORT(Abi_get_info, 1);

void Abi_set_fortran_info(MPI_Info info) {
  Require(!TheFacts().info, MPI_ERR_ABI, "the Fortran information was set already");
  for (const auto& [key, bytes] : {std::pair("mpi_logical_size", "4"),
                                   {"mpi_integer_size", "4"},
                                   {"mpi_real_size", "4"},
                                   {"mpi_double_precision_size", "8"}}) {
    const std::string* given = FindHint(HintsOf(info), key);
    Require(given == nullptr || *given == bytes, MPI_ERR_ABI, key, " must be ", bytes,
            "; compile with the default kinds");
  }
  TheFacts().info = HintsOf(info);
}
INGOT_EXPORT(Abi_set_fortran_info, 1);

void Abi_get_fortran_info(MPI_Info* info) {
  Need(info, "info") = TheFacts().info ? IssueInfo(*TheFacts().info) : MPI_INFO_NULL;
}
INGOT_EXPORT(Abi_get_fortran_info, 1);

// The logical reductions take 0 for false, and give 1 for true.
void Abi_set_fortran_booleans(int logical_size, void* logical_true, void* logical_false) {
  Require(
      logical_size > 0 && logical_size <= 16 && logical_true != nullptr && logical_false != nullptr,
      MPI_ERR_ARG, "logical_size is ", logical_size, ", or a value is NULL");
  const std::string both = std::string(static_cast<char*>(logical_true), logical_size) +
                           std::string(static_cast<char*>(logical_false), logical_size);
  Require(std::ranges::count(both, 0) == 2 * logical_size - 1 &&
              both[std::endian::native == std::endian::little ? 0 : logical_size - 1] == 1,
          MPI_ERR_ABI, ".TRUE. must be 1 and .FALSE. 0, as in gfortran");
  Require(TheFacts().booleans.emplace(logical_size, both).second, MPI_ERR_ABI,
          "the Fortran booleans were set already");
}
INGOT_EXPORT(Abi_set_fortran_booleans, 3);

void Abi_get_fortran_booleans(int logical_size, void* logical_true, void* logical_false,
                              int* is_set) {
  Need(is_set, "is_set") = TheFacts().booleans.contains(logical_size);
  if (*is_set == 0) return;
  TheFacts().booleans[logical_size].copy(&Need(static_cast<char*>(logical_true), "logical_true"),
                                         logical_size);
  TheFacts().booleans[logical_size].copy(&Need(static_cast<char*>(logical_false), "logical_false"),
                                         logical_size, logical_size);
}
INGOT_EXPORT(Abi_get_fortran_booleans, 4);

}  // namespace ingot::mpi
