// What the parts of the tool interface share.
#pragma once

#include <map>
#include <mutex>

#include "core/base/settings.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

struct Tools {
  // Tools may start before MPI, and so before the library lock is in use.
  std::mutex mutex;
  int initialisations = 0;
  std::vector<SettingInfo> settings = DescribeSettings();
  std::map<const void*, std::shared_ptr<void>> handles;
};

inline Tools& TheTools() {
  static auto* tools = new Tools;
  return *tools;
}

// The prologue of every MPI_T_ call. Errors are returned, and go to no handler.
template <class Body>
int AsTool(Body body, bool initialised = true) {
  const std::lock_guard lock(TheTools().mutex);
  if (initialised && TheTools().initialisations == 0) return MPI_T_ERR_NOT_INITIALIZED;
  try {
    body();
    return MPI_SUCCESS;
  } catch (const Error& error) {
    return error.code == MPI_ERR_ARG ? MPI_T_ERR_INVALID : error.code;
  } catch (const std::bad_alloc&) {
    return MPI_T_ERR_MEMORY;
  }
}

template <int kCode>
void FailWith(auto...) {
  Fail(kCode);
}

inline void CountZero(int* count) { Need(count, "count") = 0; }

template <class T, class Value>
void SetOptional(T* out, Value value) {
  if (out != nullptr) *out = value;
}

inline void SetOptionalString(const std::string& text, char* out, int* length) {
  if (length == nullptr) return;
  *length = 1 + (out != nullptr && *length > 0 ? CopyString(text, out, *length, "")
                                               : static_cast<int>(text.size()));
}

template <class T>
T* NewToolHandle(T value) {
  auto made = std::make_shared<T>(std::move(value));
  TheTools().handles[made.get()] = made;
  return made.get();
}

int CountPerformanceVariables();
// Those that have variables of their own. It is generated from the table.
std::vector<const char*> CountedFunctions();

}  // namespace ingot::mpi
