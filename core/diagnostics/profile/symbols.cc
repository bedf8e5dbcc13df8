#include "core/diagnostics/profile/symbols.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <span>

#include "absl/strings/str_replace.h"
#include "platform/handles.h"
#include "platform/host.h"

namespace ingot::profile {
namespace {

// Empty unless all of it lies within the file.
template <class T>
std::span<const T> TableIn(std::string_view file, uint64_t offset, uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset) return {};
  return {reinterpret_cast<const T*>(file.data() + offset), bytes / sizeof(T)};
}

std::string NameIn(std::string_view file, uint64_t address) {
  const auto header = TableIn<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty()) return "";
  const auto sections =
      TableIn<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if ((section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) ||
        section.sh_link >= sections.size())
      continue;
    for (const Elf64_Sym& symbol : TableIn<Elf64_Sym>(file, section.sh_offset, section.sh_size)) {
      if (address - symbol.st_value >= symbol.st_size || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
        continue;
      const std::string_view rest = file.substr(
          std::min<uint64_t>(sections[section.sh_link].sh_offset + symbol.st_name, file.size()));
      return std::string(rest.substr(0, rest.find('\0')));
    }
  }
  return "";
}

// Without its parameters, or the suffix of a copy that the compiler has made.
std::string Readable(const std::string& symbol) {
  const std::string whole = symbol.substr(0, symbol.find('.'));
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      whole.starts_with("_Z") ? abi::__cxa_demangle(whole.c_str(), nullptr, nullptr, nullptr)
                              : nullptr,
      std::free);
  const std::string name =
      demangled ? absl::StrReplaceAll(demangled.get(), {{"(anonymous namespace)::", ""}}) : whole;
  return name.substr(0, name.find('('));
}

}  // namespace

Symbol SymbolAt(const void* address) {
  struct Place {
    uintptr_t address;
    std::string path;
  } place{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* state) {
        Place& own = *static_cast<Place*>(state);
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD ||
              own.address - object->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
            continue;
          own = {own.address - object->dlpi_addr,
                 *object->dlpi_name != 0 ? object->dlpi_name : platform::ExecutablePath()};
          return 1;
        }
        return 0;
      },
      &place);
  const platform::UniqueFd file(open(place.path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto bytes = static_cast<size_t>(lseek(file.get(), 0, SEEK_END));
  void* mapped = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (mapped == MAP_FAILED) return {"", place.address};
  const std::string name = NameIn({static_cast<const char*>(mapped), bytes}, place.address);
  munmap(mapped, bytes);
  return {Readable(name), place.address};
}

}  // namespace ingot::profile
