// What other languages' bindings need: handles as integers, statuses, and facts of the ABI.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "core/mpi/common/handle_numbers.h"

namespace ingot::mpi {
namespace {

void CopyStatus(const void* from, void* to) {
  Require(from != nullptr && to != nullptr, MPI_ERR_ARG, "a status is NULL, or is ignored");
  static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
  std::memcpy(to, from, sizeof(MPI_Status));
}

// What a Fortran binding has said about its compiler.
struct FortranFacts {
  std::optional<Hints> info;
  std::map<int, std::string> booleans;  // For each size, the bytes of true and then of false.
};

FortranFacts& TheFacts() {
  static auto* facts = new FortranFacts;
  return *facts;
}

}  // namespace

void Abi_get_info(MPI_Info* info) {
  Result(info, "info")
      .Set(NewInfo({{"mpi_aint_size", absl::StrCat(sizeof(MPI_Aint))},
                    {"mpi_count_size", absl::StrCat(sizeof(MPI_Count))},
                    {"mpi_offset_size", absl::StrCat(sizeof(MPI_Offset))}}));
}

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

void Abi_get_fortran_info(MPI_Info* info) {
  Result(info, "info").Set(TheFacts().info ? NewInfo(*TheFacts().info) : MPI_INFO_NULL);
}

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

void Abi_get_fortran_booleans(int logical_size, void* logical_true, void* logical_false,
                              int* is_set) {
  Need(is_set, "is_set") = TheFacts().booleans.contains(logical_size);
  if (*is_set == 0) return;
  TheFacts().booleans[logical_size].copy(&Need(static_cast<char*>(logical_true), "logical_true"),
                                         logical_size);
  TheFacts().booleans[logical_size].copy(&Need(static_cast<char*>(logical_false), "logical_false"),
                                         logical_size, logical_size);
}

}  // namespace ingot::mpi
