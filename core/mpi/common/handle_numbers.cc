#include "core/mpi/common/handle_numbers.h"

#include <vector>

#include "absl/container/flat_hash_map.h"

namespace ingot::mpi {

int NumberOf(void* handle) {
  static auto* number_of = new absl::flat_hash_map<void*, unsigned>;
  static auto* tables = new std::vector<std::vector<void*>>(1);
  const LibraryLock::Held held;
  const auto [entry, is_new] = number_of->try_emplace(handle, number_of->size());
  const unsigned index = entry->second;
  if (is_new) {
    if (index == tables->back().size()) {
      std::vector<void*> larger = tables->back();
      larger.resize(2 * size_t{index} + 64);
      numbered_handles.table = tables->emplace_back(std::move(larger)).data();
    }
    tables->back()[index] = handle;
    numbered_handles.count = index + 1;
  }
  return static_cast<int>(kFirstHandleNumber + index);
}

}  // namespace ingot::mpi
