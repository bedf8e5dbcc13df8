// What glibc has gained since 2.28, and that the code in here, or the libraries that come with it,
// were compiled to call. These stay inside the sealed object, and the program sees none of them.
#include <unistd.h>

#ifdef __GLIBC__
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>

#include <cstdint>

namespace ingot::older_glibc {

int StatAt(int folder, const char* path, void* facts, int flags) asm("fstatat");
int StatAt(int folder, const char* path, void* facts, int flags) {
  return static_cast<int>(syscall(SYS_newfstatat, folder, path, facts, flags));
}

int Stat(const char* path, void* facts) asm("stat");
int Stat(const char* path, void* facts) { return StatAt(AT_FDCWD, path, facts, 0); }

int StatLink(const char* path, void* facts) asm("lstat");
int StatLink(const char* path, void* facts) {
  return StatAt(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW);
}

int StatOpen(int fd, void* facts) asm("fstat");
int StatOpen(int fd, void* facts) { return static_cast<int>(syscall(SYS_fstat, fd, facts)); }

decltype(Stat) Stat64 asm("stat64") __attribute__((alias("stat")));
decltype(StatLink) StatLink64 asm("lstat64") __attribute__((alias("lstat")));
decltype(StatOpen) StatOpen64 asm("fstat64") __attribute__((alias("fstat")));

void RandomBytes(void* bytes, size_t count) asm("arc4random_buf");
void RandomBytes(void* bytes, size_t count) {
  for (auto* at = static_cast<char*>(bytes); count > 0;) {
    const long got = syscall(SYS_getrandom, at, count, 0);
    if (got > 0) at += got, count -= got;
  }
}

uint32_t Random() asm("arc4random");
uint32_t Random() {
  uint32_t number = 0;
  RandomBytes(&number, sizeof number);
  return number;
}

// It would let the C++ library leave out atomic operations.
char single_threaded asm("__libc_single_threaded") = 0;

#ifdef DLFO_STRUCT_HAS_EH_DBASE
// For the unwinder, which asks only for the table of frames.
int FindObject(void* address, dl_find_object* result) asm("_dl_find_object");
int FindObject(void* address, dl_find_object* result) {
  *result = {.dlfo_map_start = address};
  const auto look = [](dl_phdr_info* object, size_t, void* given) {
    auto& found = *static_cast<dl_find_object*>(given);
    const uintptr_t offset = reinterpret_cast<uintptr_t>(found.dlfo_map_start) - object->dlpi_addr;
    bool has = false;
    found.dlfo_eh_frame = nullptr;
    for (const auto* each = object->dlpi_phdr; each != object->dlpi_phdr + object->dlpi_phnum;
         ++each) {
      has |= each->p_type == PT_LOAD && offset - each->p_vaddr < each->p_memsz;
      if (each->p_type == PT_GNU_EH_FRAME)
        found.dlfo_eh_frame = reinterpret_cast<void*>(object->dlpi_addr + each->p_vaddr);
    }
    return int{has};
  };
  return dl_iterate_phdr(look, result) != 0 ? 0 : -1;
}
#endif

}  // namespace ingot::older_glibc
#endif
