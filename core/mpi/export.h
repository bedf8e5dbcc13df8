// Turns a C++ function into an MPI function.
//
// To add one, declare it in mpi.h, write it as a function that returns nothing and throws an
// Error, and follow it with INGOT_EXPORT(Name, number of parameters). The export takes the library
// lock, catches the error and calls the right error handler. INGOT_EXPORT_SIZED also exports the
// _c form: ints widen by themselves, and arguments.h has types for arrays and results.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "core/base/call.h"
#include "core/base/library_lock.h"
#include "mpi.h"

namespace ingot::mpi {

// The object whose error handler applies.
struct Culprit {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_File file = nullptr;  // MPI_FILE_NULL has a handler too.
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;  // For a call that is making its object.
};

inline Culprit CulpritAmong() { return {}; }

template <class First, class... Rest>
Culprit CulpritAmong(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, MPI_Comm>) return {.comm = first};
  if constexpr (std::is_same_v<First, MPI_Win>) return {.window = first};
  if constexpr (std::is_same_v<First, MPI_File>) return {.file = first};
  if constexpr (std::is_same_v<First, MPI_Session>) return {.session = first};
  return CulpritAmong(rest...);
}

// A call that frees its one argument.
template <class Handle>
Culprit CulpritOf(Handle** freed) {
  return freed != nullptr ? CulpritAmong(*freed) : Culprit();
}

template <class... Arguments>
Culprit CulpritOf(Arguments... arguments) {
  return CulpritAmong(arguments...);
}

// Handles the exception in flight, and returns its code unless the handler ends the job.
[[gnu::cold]] int Raise(const char* call, const Culprit& culprit);

template <size_t kIndex, class Result, class... Parameters>
std::tuple_element_t<kIndex, std::tuple<Parameters...>> ParameterOf(Result (*)(Parameters...));

}  // namespace ingot::mpi

// GCC finds that some functions cannot throw, and then wants their twins to say so.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif

#define INGOT_PUBLIC extern "C" __attribute__((visibility("default")))

#define INGOT_TWIN(name) \
  INGOT_PUBLIC decltype(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))

#define INGOT_DEFINE(head, name, arity, ...)                                           \
  head(INGOT_EACH_##arity(INGOT_PARAMETER, name)) {                                    \
    const ::ingot::LibraryLock::Held held;                                             \
    ::ingot::current_call = "MPI_" #name;                                              \
    try {                                                                              \
      __VA_ARGS__(INGOT_EACH_##arity(INGOT_ARGUMENT, name));                           \
      return MPI_SUCCESS;                                                              \
    } catch (...) {                                                                    \
      return Raise("MPI_" #name, CulpritOf(INGOT_EACH_##arity(INGOT_ARGUMENT, name))); \
    }                                                                                  \
  }

#define INGOT_EXPORT_AS(name, arity, ...)                              \
  INGOT_DEFINE(INGOT_PUBLIC int PMPI_##name, name, arity, __VA_ARGS__) \
  INGOT_TWIN(name)

#define INGOT_EXPORT_SIZED_AS(name, arity, ...) \
  INGOT_EXPORT_AS(name, arity, __VA_ARGS__);    \
  INGOT_EXPORT_AS(name##_c, arity, __VA_ARGS__)

#define INGOT_EXPORT(name, arity) INGOT_EXPORT_AS(name, arity, name)
#define INGOT_EXPORT_SIZED(name, arity) INGOT_EXPORT_SIZED_AS(name, arity, name)

#define INGOT_PARAMETER(name, i) decltype(ParameterOf<i>(PMPI_##name)) a##i
#define INGOT_ARGUMENT(name, i) a##i
#define INGOT_EACH_0(each, name)
#define INGOT_EACH_1(each, name) each(name, 0)
#define INGOT_EACH_2(each, name) INGOT_EACH_1(each, name), each(name, 1)
#define INGOT_EACH_3(each, name) INGOT_EACH_2(each, name), each(name, 2)
#define INGOT_EACH_4(each, name) INGOT_EACH_3(each, name), each(name, 3)
#define INGOT_EACH_5(each, name) INGOT_EACH_4(each, name), each(name, 4)
#define INGOT_EACH_6(each, name) INGOT_EACH_5(each, name), each(name, 5)
#define INGOT_EACH_7(each, name) INGOT_EACH_6(each, name), each(name, 6)
#define INGOT_EACH_8(each, name) INGOT_EACH_7(each, name), each(name, 7)
#define INGOT_EACH_9(each, name) INGOT_EACH_8(each, name), each(name, 8)
#define INGOT_EACH_10(each, name) INGOT_EACH_9(each, name), each(name, 9)
#define INGOT_EACH_11(each, name) INGOT_EACH_10(each, name), each(name, 10)
#define INGOT_EACH_12(each, name) INGOT_EACH_11(each, name), each(name, 11)
#define INGOT_EACH_13(each, name) INGOT_EACH_12(each, name), each(name, 12)
