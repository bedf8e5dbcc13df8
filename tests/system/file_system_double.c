/* Linked into a program with --wrap, it makes files seem to be on another file system, and logs
 * the calls on those named *.data to calls.PID.
 *
 * MAGIC is what fstatfs gives, and OPTIONS are the mount's. With NO_LOCKS, locks fail. With
 * DEADLOCK, every other wait for one does. With UNSEEN, an open without O_CREAT finds nothing. */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

int __real_open(const char* path, int flags, ...);
int __real_fcntl(int fd, int command, ...);
int __real_ioctl(int fd, unsigned long request, ...);
int __real_fstatfs(int fd, struct statfs* facts);
ssize_t __real_pread(int fd, void* to, size_t bytes, off_t at);
ssize_t __real_pwrite(int fd, const void* from, size_t bytes, off_t at);

static int data = -1;
static int awaits_layout;
static struct Layout {
  uint32_t magic, pattern;
  uint64_t object[2];
  uint32_t stripe_size;
  uint16_t stripe_count, stripe_offset;
  struct {
    uint64_t object[2];
    uint32_t generation, server;
  } first;
} layout = {.magic = 0x0bd10bd0, .stripe_size = 1 << 20, .stripe_count = 1};

static void note(const char* call, long first, long second) {
  char name[32];
  snprintf(name, sizeof name, "calls.%d", getpid());
  FILE* log = fopen(name, "a");
  fprintf(log, "%s %ld %ld\n", call, first, second);
  fclose(log);
}

static int fail(int error) {
  errno = error;
  return -1;
}

int __wrap_open(const char* path, int flags, int permissions) {
  if (strcmp(path, "/proc/self/mountinfo") == 0 && getenv("OPTIONS")) {
    struct stat here;
    stat(".", &here);
    const int fd = memfd_create("mountinfo", 0);
    dprintf(fd, "1 0 0:0 / /other rw - nfs other:/ rw,nolock\n2 0 %u:%u / / rw - nfs here:/ %s\n",
            major(here.st_dev), minor(here.st_dev), getenv("OPTIONS"));
    lseek(fd, 0, SEEK_SET);
    return fd;
  }
  if (!strstr(path, ".data")) return __real_open(path, flags, permissions);
  note(flags & O_CREAT ? "create" : "open", 0, 0);
  if (getenv("UNSEEN") && !(flags & O_CREAT)) return fail(ENOENT);
  awaits_layout = (flags & O_NOCTTY) && (flags & O_ASYNC) && access(path, F_OK) != 0;
  return data = __real_open(path, flags, permissions);
}

int __wrap_fstatfs(int fd, struct statfs* facts) {
  const int result = __real_fstatfs(fd, facts);
  if (fd == data) facts->f_type = strtol(getenv("MAGIC"), NULL, 0);
  return result;
}

int __wrap_fcntl(int fd, int command, struct flock* lock) {
  static int waits;
  if (fd == data && (command == F_SETLK || command == F_SETLKW)) {
    if (getenv("NO_LOCKS")) return fail(ENOLCK);
    if (getenv("DEADLOCK") && command == F_SETLKW && ++waits % 2) return fail(EDEADLK);
    note(lock->l_type == F_UNLCK ? "unlock" : "lock", lock->l_start, lock->l_len);
  }
  return __real_fcntl(fd, command, lock);
}

int __wrap_ioctl(int fd, unsigned long request, struct Layout* given) {
  if (fd != data) return __real_ioctl(fd, request, given);
  if (given->magic != layout.magic) return fail(EINVAL);
  if (request == _IOW('f', 155, long)) {
    *given = layout;
    return 0;
  }
  if (request != _IOW('f', 154, long)) return fail(ENOTTY);
  if (!awaits_layout) return fail(EEXIST);
  if (given->stripe_size) layout.stripe_size = given->stripe_size;
  if (given->stripe_count) layout.stripe_count = given->stripe_count;
  if (given->stripe_offset != UINT16_MAX) layout.first.server = given->stripe_offset;
  return 0;
}

ssize_t __wrap_pread(int fd, void* to, size_t bytes, off_t at) {
  if (fd == data) note("read", at, (long)bytes);
  return __real_pread(fd, to, bytes, at);
}

ssize_t __wrap_pwrite(int fd, const void* from, size_t bytes, off_t at) {
  if (fd == data) note("write", at, (long)bytes);
  return __real_pwrite(fd, from, bytes, at);
}
// NOLINTEND(bugprone-reserved-identifier)
