#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>

#include "core/checkpoint/crc32c.h"
#include "core/checkpoint/process/locks.h"
#include "core/checkpoint/process/writer.h"
#include "platform/handles.h"

namespace ingot::image {
namespace {

constexpr uint64_t kWriteBehind = 8 << 20;
constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;

struct MemoryFiles {
  platform::UniqueFd pages{open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)};
  platform::UniqueFd contents{open("/proc/self/mem", O_RDONLY | O_CLOEXEC)};
};

void WritePages(Writer& writer, const MemoryFiles& files, const MapEntry& entry, Range pages) {
  writer.Begin(Pages{pages.begin}, pages.size());
  const LockFinder locks(writer, files.contents.get());
  for (uint64_t at = pages.begin; at < pages.end && !writer.failed(); at += kPage) {
    const void* page = reinterpret_cast<const void*>(at);
    // The kernel reads what a load would fault on: protected pages, and those past a file's end.
    if (entry.inode != 0 || (entry.protection & PROT_READ) == 0) {
      writer.page = {};
      page = writer.page.data();
      if (pread(files.contents.get(), &writer.page, kPage, static_cast<off_t>(at)) < 0 &&
          errno != EIO)
        writer.Fail("cannot read /proc/self/mem: %m");
    }
    locks.Examine(at, page);
    writer.Append(page, kPage);
  }
}

// Anonymous pages that were never touched are zeros, and are left out.
void WriteContents(Writer& writer, const MemoryFiles& files, const MapEntry& entry, bool all) {
  auto& table = writer.page_table;
  for (uint64_t first = entry.range.begin; first < entry.range.end && !writer.failed();
       first += table.size() * kPage) {
    const size_t count = std::min(table.size(), (entry.range.end - first) / kPage);
    const auto bytes = static_cast<ssize_t>(count * sizeof table[0]);
    if (all || pread(files.pages.get(), table.data(), bytes,
                     static_cast<off_t>(first / kPage * sizeof table[0])) != bytes)
      table.fill(kPresentOrSwapped);
    for (size_t begin = 0, end = 0; begin < count; begin = end + 1) {
      for (end = begin; end < count && (table[end] & kPresentOrSwapped) != 0;) ++end;
      if (end > begin)
        WritePages(writer, files, entry, {first + begin * kPage, first + end * kPage});
    }
  }
}

void WriteShared(Writer& writer, const MapEntry& entry) {
  const std::string_view path = entry.path;
  if (path.starts_with("/memfd:ingot"))
    return writer.Fail("it has a window from MPI_Win_allocate_shared");
  if (!path.starts_with('/') || path.starts_with("/dev/") || path.ends_with(" (deleted)"))
    return writer.Fail("it maps shared or device memory (%.*s)", static_cast<int>(path.size()),
                       path.data());
  msync(reinterpret_cast<void*>(entry.range.begin), entry.range.size(), MS_SYNC);
  writer.Add(RegionState{entry.range, RegionState::kShared, entry.protection, entry.offset}, path);
}

}  // namespace

void Writer::Fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!failed()) vsnprintf(problem, sizeof problem, format, arguments);
  va_end(arguments);
}

std::string_view Writer::Read(const char* name) {
  const platform::UniqueFd source(open(name, O_RDONLY | O_CLOEXEC));
  size_t size = 0;
  for (ssize_t got = 0; (got = read(source.get(), &text[size], text.size() - 1 - size)) > 0;)
    size += got;
  return {text.data(), size};
}

void Writer::Append(const void* data, size_t bytes) {
  for (size_t done = 0; done < bytes && !failed();) {
    const size_t piece = std::min(bytes - done, buffer.size() - buffered);
    std::memcpy(&buffer[buffered], static_cast<const char*>(data) + done, piece);
    done += piece;
    buffered += piece;
    if (buffered == buffer.size()) Flush();
  }
}

void Writer::Flush() {
  crc = checkpoint::Crc32c(std::span(buffer).first(buffered), crc);
  for (size_t done = 0; done < buffered && !failed();) {
    const ssize_t put = write(file, &buffer[done], buffered - done);
    put > 0 ? void(done += put) : Fail("cannot write %s: %m", path);
  }
  written += std::exchange(buffered, 0);
  // The disk then works while the rest is being copied.
  if (written % kWriteBehind == 0)
    sync_file_range(file, static_cast<off_t>(written - kWriteBehind), kWriteBehind,
                    SYNC_FILE_RANGE_WRITE);
}

void Writer::WriteMemory() {
  const MemoryFiles files;
  const Range program = ProgramText();
  ForEachMapping(Read("/proc/self/maps"), [&](const MapEntry& entry) {
    const bool vdso = entry.path == "[vdso]";
    const bool first_stack = entry.range.Contains(origin.first_stack);
    // After a restart, the kernel's idea of the stack is the restorer's.
    if (entry.range.Contains(At(this)) || program.Contains(entry.range.begin) ||
        (!vdso && (entry.IsKernels() || origin.restorer.Contains(entry.range.begin))) ||
        (entry.path == "[stack]" && !first_stack))
      return;
    if (entry.shared || entry.path.starts_with("/dev/")) return WriteShared(*this, entry);
    Add(RegionState{entry.range,
                    vdso          ? RegionState::kVdso
                    : first_stack ? RegionState::kStack
                                  : RegionState::kPrivate,
                    entry.protection});
    WriteContents(*this, files, entry, vdso || entry.inode != 0);
  });
}

}  // namespace ingot::image

#endif
