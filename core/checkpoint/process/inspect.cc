// What the kernel, the linker and the processor say about this process.
#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <cpuid.h>
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "core/checkpoint/process/sections.h"
#include "platform/handles.h"

namespace ingot::image {
namespace {

std::span<const Elf64_Phdr> Segments() {
  return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
}

}  // namespace

bool Origin::Inherited(const struct stat& file) const {
  return std::ranges::count(std::span(inherited).first(inherited_count),
                            std::pair(file.st_dev, file.st_ino)) != 0;
}

void NoteStart() {
  origin.first_stack = At(__builtin_frame_address(0));
  ForEachNumberIn("/proc/self/fd", [](int fd) {
    struct stat file {};
    if (origin.inherited_count < origin.inherited.size() && fstat(fd, &file) == 0)
      origin.inherited[origin.inherited_count++] = {file.st_dev, file.st_ino};
  });
}

absl::Status CheckProgram() {
  if (std::ranges::count(Segments(), uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type) == 0)
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      "it is a dynamic or position-independent executable; link it with mpicc -static");
}

Range ProgramText() {
  Range text{UINT64_MAX, UINT64_MAX};
  for (const Elf64_Phdr& segment : Segments()) {
    if (segment.p_type != PT_LOAD) continue;
    uint64_t& bound = (segment.p_flags & PF_W) != 0 ? text.end : text.begin;
    bound = std::min(bound, segment.p_vaddr / kPage * kPage);
  }
  return text;
}

// Only those that choose instructions, as a host may differ in others with no harm.
Features ProcessorFeatures() {
  std::array<unsigned, 4> first{};
  std::array<unsigned, 4> seventh{};
  __get_cpuid(1, first.data(), &first[1], &first[2], &first[3]);
  __get_cpuid_count(7, 0, seventh.data(), &seventh[1], &seventh[2], &seventh[3]);
  return {first[2] & (bit_SSSE3 | bit_FMA | bit_SSE4_1 | bit_SSE4_2 | bit_MOVBE | bit_AVX |
                      bit_F16C | bit_XSAVE),
          seventh[1] & (bit_BMI | bit_AVX2 | bit_BMI2 | bit_RTM | bit_AVX512F | bit_AVX512DQ |
                        bit_AVX512BW | bit_AVX512VL),
          seventh[2] & (bit_AVX512VBMI | bit_AVX512VBMI2)};
}

void ForEachMapping(std::string_view maps, absl::FunctionRef<void(const MapEntry&)> visit) {
  while (!maps.empty()) {
    std::string_view line = maps.substr(0, maps.find('\n'));
    maps.remove_prefix(std::min(line.size() + 1, maps.size()));
    const auto word = [&](char end) {
      const std::string_view first = line.substr(0, line.find(end));
      line.remove_prefix(std::min(first.size() + 1, line.size()));
      return first;
    };
    const auto number = [&](char end, int base) {
      const std::string_view digits = word(end);
      uint64_t value = 0;
      std::from_chars(digits.begin(), digits.end(), value, base);
      return value;
    };
    MapEntry entry{.range = {number('-', 16), number(' ', 16)}};
    const std::string_view mode = word(' ');
    entry.protection = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
                       (mode[2] == 'x' ? PROT_EXEC : 0);
    entry.shared = mode[3] == 's';
    entry.offset = number(' ', 16);
    word(' ');
    entry.inode = number(' ', 10);
    entry.path = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (entry.path != "[vsyscall]") visit(entry);
  }
}

// In a listing of descriptors, it leaves out its own.
void ForEachNumberIn(const char* folder, absl::FunctionRef<void(int)> visit) {
  const platform::UniqueFd listing(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const int own = std::string_view(folder).ends_with("/fd") ? listing.get() : -1;
  alignas(dirent64) char block[1024];
  for (int64_t got = 0;
       (got = RawCall(SYS_getdents64, listing.get(), At(block), sizeof block)) > 0;) {
    for (int64_t at = 0; at < got;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(block + at);
      const std::string_view name = entry.d_name;
      int number = 0;
      if (std::from_chars(name.begin(), name.end(), number).ec == std::errc() && number != own)
        visit(number);
      at += entry.d_reclen;
    }
  }
}

}  // namespace ingot::image

#endif
