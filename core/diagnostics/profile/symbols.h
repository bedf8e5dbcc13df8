// Names an address in the code of this process. Abseil's symbolizer reads a symbol table a few
// entries to a system call, which would cost a millisecond at each call site.
#pragma once

#include <cstdint>
#include <string>

namespace ingot::profile {

struct Symbol {
  std::string function;  // Empty if its object is stripped.
  uint64_t address = 0;  // As addr2line takes it, and the same in every process.
};

Symbol SymbolAt(const void* address);

}  // namespace ingot::profile
