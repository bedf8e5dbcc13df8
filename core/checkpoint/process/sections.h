// The sections of an image, and what the code that writes them shares with the code that reads.
#pragma once

#include <sys/stat.h>
#include <sys/time.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace ingot::image {

inline constexpr uint64_t kPage = 4096;

struct Range {
  bool Contains(uint64_t address) const { return begin <= address && address < end; }
  bool Overlaps(Range other) const { return begin < other.end && other.begin < end; }
  uint64_t size() const { return end - begin; }

  uint64_t begin = 0;
  uint64_t end = 0;
};

// One of the structures below follows, and then `tail` more bytes.
struct Section {
  enum Kind : uint32_t { kProcess = 1, kThread, kDescriptor, kRegion, kPages };

  Kind kind;
  uint32_t tail;
};

struct KernelSigaction {
  uint64_t handler;
  uint64_t flags;
  uint64_t restorer;
  uint64_t mask;
};

using Features = std::array<uint32_t, 3>;

// Where a processor's XSAVE puts each set of registers.
struct RegisterLayout {
  struct Place {
    uint32_t offset;
    uint32_t bytes;
  };

  uint32_t components;
  uint32_t may_use_tiles;
  std::array<Place, 32> places;
};

// Its tail is the working directory.
struct ProcessState {
  static constexpr auto kKind = Section::kProcess;

  Features features;
  RegisterLayout layout;
  uint64_t program_break;
  uint64_t umask;
  std::array<itimerval, 3> timers;
  std::array<KernelSigaction, 64> actions;
};

// Its registers and its signal mask are in the frame of the signal that stopped it.
struct ThreadState {
  static constexpr auto kKind = Section::kThread;

  // glibc keeps a thread's id in its descriptor, just ahead of this list.
  uint64_t id_address() const { return robust_list - 16; }

  uint64_t frame;
  uint64_t registers;  // The address of what XSAVE has written, or 0.
  uint64_t registers_in_use;
  uint64_t thread_pointer;
  uint64_t robust_list;
  int32_t id;
  uint32_t is_first;
};

// Its tail is a path, or what a pipe holds.
struct DescriptorState {
  static constexpr auto kKind = Section::kDescriptor;
  enum Kind : uint32_t { kFile, kDuplicate, kPipe };

  Kind kind;
  int32_t fd;
  int32_t flags;  // As open takes them.
  int32_t first;  // The lowest descriptor of the same pipe, or of the same open file.
  int64_t offset;
  int64_t size;  // -1 unless it is a regular file.
};

// The tail of a shared one is its file's path.
struct RegionState {
  static constexpr auto kKind = Section::kRegion;
  enum Kind : uint32_t { kPrivate, kStack, kVdso, kShared };

  Range range;
  Kind kind;
  int32_t protection;
  uint64_t offset;
};

// Its tail is the contents, for the last region.
struct Pages {
  static constexpr auto kKind = Section::kPages;

  uint64_t address;
};

// What a process knows of its own start. The one that restores writes it over the saved one.
struct Origin {
  bool Inherited(const struct stat& file) const;

  uint64_t first_stack = 0;  // An address in the stack of main, in the process that first ran it.
  Range restorer;            // It holds the environment, and after that is left alone.
  std::string_view environment;
  size_t inherited_count = 0;
  std::array<std::pair<dev_t, ino_t>, 64> inherited;
};
inline Origin origin;

// A line of /proc/self/maps.
struct MapEntry {
  bool IsKernels() const { return path.starts_with("[v"); }

  Range range;
  int protection;
  bool shared;
  uint64_t offset;
  uint64_t inode;
  std::string_view path;
};

// None of these allocates.
void ForEachMapping(std::string_view maps, absl::FunctionRef<void(const MapEntry&)> visit);
void ForEachNumberIn(const char* folder, absl::FunctionRef<void(int)> visit);
// The part of the executable that is never written, and so is neither saved nor replaced.
Range ProgramText();
Features ProcessorFeatures();

// It leaves errno alone, and needs no thread pointer.
[[gnu::always_inline]] inline int64_t RawCall(uint64_t number, uint64_t a = 0, uint64_t b = 0,
                                              uint64_t c = 0, uint64_t d = 0, uint64_t e = 0,
                                              uint64_t f = 0) {
  register uint64_t r10 asm("r10") = d;
  register uint64_t r8 asm("r8") = e;
  register uint64_t r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return static_cast<int64_t>(number);
}

[[gnu::always_inline]] inline uint64_t At(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace ingot::image
