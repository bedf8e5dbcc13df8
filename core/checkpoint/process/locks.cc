#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <linux/futex.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "core/checkpoint/process/locks.h"

namespace ingot::image {
namespace {

// No function of glibc's locks is longer.
constexpr uint64_t kLongestFunction = 3 << 10;

// Of a mutex's kind. Robust ones, and those that inherit priority, have the id in their futex too.
constexpr int kTypeBits = 3;
constexpr int kIdInFutex = 16 | 32;
constexpr int kAllKinds = 1023;
constexpr unsigned kWriteLocked = 3;

bool IsHeldBy(const __pthread_mutex_s& mutex, int32_t id) {
  if ((mutex.__kind & ~kAllKinds) != 0 || mutex.__nusers == 0) return false;
  if ((mutex.__kind & kIdInFutex) != 0) return (mutex.__lock & FUTEX_TID_MASK) == id;
  const int type = mutex.__kind & kTypeBits;
  return (mutex.__lock == 1 || mutex.__lock == 2) && mutex.__spins == 0 &&
         mutex.__list.__prev == nullptr && mutex.__list.__next == nullptr &&
         type == (mutex.__count > 0 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_ERRORCHECK);
}

bool IsHeldForWriting(const __pthread_rwlock_arch_t& lock) {
  const auto is_set = [](unsigned futex) { return futex == 1 || futex == 3; };
  return (lock.__readers & kWriteLocked) == kWriteLocked && is_set(lock.__wrphase_futex) &&
         is_set(lock.__writers_futex) && lock.__pad3 == 0 && lock.__pad4 == 0 && lock.__pad2 == 0;
}

}  // namespace

bool IsTakingLock(const ucontext_t& frame, const ThreadState& thread) {
  const auto& registers = frame.uc_mcontext.gregs;
  const uint64_t at = registers[REG_RIP];
  const auto is_id = [&](greg_t each) { return each == thread.id; };
  if (!ProgramText().Contains(at) || !ProgramText().Contains(at - kLongestFunction) ||
      std::none_of(registers, registers + REG_RSP, is_id))
    return false;
  const std::string_view before(reinterpret_cast<const char*>(at - kLongestFunction),
                                kLongestFunction + 2);
  // One that is in a system call may stay there.
  if (before.substr(kLongestFunction - 2).find("\x0f\x05") != std::string_view::npos) return false;
  // This is how an instruction that reads the id ends.
  const uint64_t operand = 0x25 | (thread.id_address() - thread.thread_pointer) << 8;
  return before.find(reinterpret_cast<const char*>(&operand), 0, 5) != std::string_view::npos;
}

LockFinder::LockFinder(Writer& writer, int memory) : writer_(writer), memory_(memory) {
  const auto [lowest, highest] = std::ranges::minmax(writer.stopped, {}, &ThreadState::id);
  lowest_id_ = lowest.id;
  id_range_ = highest.id - lowest.id;
}

bool LockFinder::IsHeld(uint64_t owner_address, int32_t id) const {
  const auto fetch = [&](auto& lock, size_t owner_offset) {
    return pread(memory_, &lock, sizeof lock, static_cast<off_t>(owner_address - owner_offset)) ==
           sizeof lock;
  };
  return (fetch(writer_.mutex, offsetof(__pthread_mutex_s, __owner)) &&
          IsHeldBy(writer_.mutex, id)) ||
         (fetch(writer_.rwlock, offsetof(__pthread_rwlock_arch_t, __cur_writer)) &&
          IsHeldForWriting(writer_.rwlock));
}

void LockFinder::Examine(uint64_t address, const void* page) const {
  const auto word = [page](size_t at) {
    return Load<uint32_t>(static_cast<const char*>(page) + at);
  };
  // With no branch in it, this loop is compiled to vector instructions.
  uint32_t near = 0;
  for (size_t at = 0; at < kPage; at += 4) near += word(at) - lowest_id_ <= id_range_ ? 1 : 0;
  if (near == 0) return;
  for (size_t at = 0; at < kPage; at += 8) {
    const auto id = static_cast<int32_t>(word(at));
    // What follows an owner is a count of the mutex's users, or a flag.
    if (id - lowest_id_ > id_range_ || word(at + 4) > writer_.stopped.size() ||
        std::ranges::count(writer_.stopped, id, &ThreadState::id) == 0 || !IsHeld(address + at, id))
      continue;
    writer_.may_pass = !writer_.failed();
    return writer_.Fail(
        "its thread %d keeps holding a recursive, error-checking or robust mutex, or a write lock, "
        "at %#lx",
        id, address + at);
  }
}

}  // namespace ingot::image

#endif
