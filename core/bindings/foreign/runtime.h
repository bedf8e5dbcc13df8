// Finds Ingot's functions for a library that has the same names in another ABI.
#pragma once

#include <dlfcn.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/bindings/abi.h"

namespace ingot::bindings {

// By its path, as a program's own search may lead to another library's libmpi_abi; and locally, so
// that nothing else binds to it.
inline void* LoadRuntime() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(LoadRuntime), &own);
  const char* slash = std::strrchr(own.dli_fname, '/');
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%.*s../../libmpi_abi.so.1",
                slash != nullptr ? static_cast<int>(slash + 1 - own.dli_fname) : 0, own.dli_fname);
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

[[gnu::noinline]] inline void* FindSymbol(const char* name) {
  static void* const runtime = LoadRuntime();
  void* symbol = runtime != nullptr ? dlsym(runtime, name) : nullptr;
  if (symbol != nullptr) return symbol;
  std::fprintf(stderr, "ingot: %s; keep the folders of Ingot's lib together\n", dlerror());
  std::_Exit(127);
}

template <class Function>
Function* Find(const char* name) {
  return reinterpret_cast<Function*>(FindSymbol(name));
}

}  // namespace ingot::bindings

#include "core/bindings/foreign/api.h"

namespace ingot::bindings {

// Ingot numbers the handles of every kind alike, and only requests by a way of their own.
template <class H>
H DynamicIn(int number) {
  return reinterpret_cast<H>(api::Comm_fromint(number));
}
inline int DynamicOut(void* handle) { return api::Comm_toint(static_cast<MPI_Comm>(handle)); }
inline int DynamicOut(MPI_Request request) { return api::Request_toint(request); }

inline bool IsPredefined(const void* handle) { return reinterpret_cast<uintptr_t>(handle) < 4096; }

}  // namespace ingot::bindings
