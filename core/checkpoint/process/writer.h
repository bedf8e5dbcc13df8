// Writes an image while the other threads are stopped. One of them may hold the heap's lock, so
// nothing here uses the heap, or throws.
#pragma once

#include <pthread.h>

#include <span>

#include "core/checkpoint/process/image_format.h"
#include "core/checkpoint/process/sections.h"

namespace ingot::image {

// It lies in a mapping of its own, which the image leaves out. Only what is used takes memory.
struct Writer {
  static constexpr size_t kMostThreads = 1 << 14;

  bool failed() const { return problem[0] != '\0'; }
  // Only the first counts.
  [[gnu::format(printf, 2, 3)]] void Fail(const char* format, ...);
  // Valid until the next call.
  std::string_view Read(const char* path);

  void Append(const void* data, size_t bytes);
  template <class State>
  void Begin(const State& state, size_t tail) {
    const Section section{State::kKind, static_cast<uint32_t>(tail)};
    Append(&section, sizeof section);
    Append(&state, sizeof state);
  }
  template <class State>
  void Add(const State& state, std::string_view tail = {}) {
    Begin(state, tail.size());
    Append(tail.data(), tail.size());
  }
  void Flush();

  // The first is in save.cc, and the second in descriptors.cc.
  void WriteProcess();
  void WriteDescriptors();
  void WriteMemory();

  const char* path;
  int file;
  int launcher;
  uint32_t crc;
  uint64_t written;
  size_t buffered;
  char problem[1024];
  bool may_pass;  // Another try may not have that problem.
  std::array<ThreadState, kMostThreads> threads;
  std::span<const ThreadState> stopped;
  // A copy of a held lock that was left on the stack would be found at every later try.
  std::array<char, kPage> page;
  __pthread_mutex_s mutex;
  __pthread_rwlock_arch_t rwlock;
  std::array<uint64_t, 4096> page_table;
  // Memory is copied here before it is summed, as this thread's own stack changes meanwhile.
  std::array<std::byte, 512 << 10> buffer;
  std::array<char, 16 << 20> text;
  std::array<std::pair<int, struct stat>, 1 << 16> descriptors;
};

}  // namespace ingot::image
