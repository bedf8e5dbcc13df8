#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <asm/prctl.h>
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "core/checkpoint/process/script.h"

extern "C" void* __curbrk;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace ingot::image {
namespace {

// These stand for a step that is no system call.
constexpr uint64_t kCopy = -1;
constexpr uint64_t kRaiseBreak = -2;
constexpr uint64_t kStoreBreak = -3;

constexpr uint64_t kStackBytes = 8192;
constexpr uint64_t kRseqSignature = 0x53053053;
constexpr uint64_t kRobustListBytes = 24;
constexpr uint64_t kLikePthread =
    CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;

struct Plan;

struct Thread {
  ThreadState state;
  uint64_t stack;
  Plan* plan;
};

struct Plan {
  const Script::Step* steps;
  size_t step_count;
  Thread* threads;  // The first is this one.
  size_t thread_count;
  size_t ready;
  int64_t rseq_offset;
  uint64_t rseq_bytes;  // 0 if glibc registers none.
};

// From here to Run, nothing may call the C library, or use the thread pointer.

[[noreturn]] __attribute__((no_stack_protector)) void GiveUp() {
  static constexpr char kMessage[] =
      "ingot: cannot restore this rank: the system refuses its memory or its threads; see ulimit\n";
  RawCall(SYS_write, 2, At(kMessage), sizeof kMessage - 1);
  while (true) RawCall(SYS_exit_group, 1);
}

[[noreturn]] __attribute__((no_stack_protector)) void ResumeThread(const Thread* thread) {
  const ThreadState& state = thread->state;
  Plan& plan = *thread->plan;
  RawCall(SYS_arch_prctl, ARCH_SET_FS, state.thread_pointer);
  *reinterpret_cast<volatile int32_t*>(state.id_address()) =
      static_cast<int32_t>(RawCall(SYS_set_tid_address, state.id_address()));
  RawCall(SYS_set_robust_list, state.robust_list, kRobustListBytes);
  if (plan.rseq_bytes != 0)
    RawCall(SYS_rseq, state.thread_pointer + plan.rseq_offset, plan.rseq_bytes, 0, kRseqSignature);
  // None may run until all have their new ids.
  __atomic_add_fetch(&plan.ready, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&plan.ready, __ATOMIC_SEQ_CST) != plan.thread_count)
    RawCall(SYS_sched_yield);
  asm volatile("mov %0, %%rsp; syscall" : : "r"(state.frame), "a"(SYS_rt_sigreturn) : "memory");
  __builtin_unreachable();
}

__attribute__((no_stack_protector)) void StartThread(const Thread* thread) {
  int64_t result = SYS_clone;
  asm volatile(
      "syscall; test %%eax, %%eax; jnz 1f\n"
      "mov %%rbx, %%rdi; call *%%rdx\n"
      "1:"
      : "+a"(result)
      : "D"(kLikePthread), "S"(thread->stack), "d"(ResumeThread), "b"(thread)
      : "rcx", "r11", "memory");
  if (result < 0) GiveUp();
}

[[noreturn]] __attribute__((no_stack_protector)) void Interpret(const Plan* plan) {
  for (const Script::Step* step = plan->steps; step != plan->steps + plan->step_count; ++step) {
    const auto* arguments = reinterpret_cast<const uint64_t*>(&step->arguments);
    uint64_t a = arguments[0];
    uint64_t b = arguments[1];
    uint64_t c = arguments[2];
    if (step->number == kCopy) {
      asm volatile("rep movsb" : "+D"(a), "+S"(b), "+c"(c) : : "memory");
    } else if (step->number == kStoreBreak) {
      *reinterpret_cast<volatile int64_t*>(a) = RawCall(SYS_brk);
    } else if (step->number == kRaiseBreak) {
      if (RawCall(SYS_brk) < step->least && RawCall(SYS_brk, step->least) < step->least) GiveUp();
    } else if (RawCall(step->number, a, b, c, arguments[3], arguments[4], arguments[5]) <
               step->least) {
      GiveUp();
    }
  }
  for (size_t i = 1; i < plan->thread_count; ++i) StartThread(plan->threads + i);
  ResumeThread(plan->threads);
}

// The kernel would go on writing to this thread's area, which is about to be something else. The
// symbols that say where it is would tie every dynamic program to glibc 2.35, but the kernel takes
// only the right place and size.
void UnregisterRseq(Plan& plan) {
  for (uint64_t bytes = 32; bytes <= 64; ++bytes) {
    for (int64_t offset = -(1 << 15); offset < 1 << 12; offset += 32) {
      const int64_t result =
          RawCall(SYS_rseq, At(__builtin_thread_pointer()) + offset, bytes, 1, kRseqSignature);
      if (result == 0) std::tie(plan.rseq_offset, plan.rseq_bytes) = std::pair(offset, bytes);
      if (result != -EINVAL) return;
    }
  }
}

}  // namespace

uint64_t Script::BytesFor(size_t steps, size_t threads, size_t data_bytes) {
  return (steps * 2 * sizeof(Step) + threads * (kStackBytes + 2 * sizeof(Thread)) + data_bytes +
          (1 << 16)) /
         kPage * kPage;
}

uint64_t Script::Keep(const void* data, size_t bytes) {
  std::memcpy(reinterpret_cast<void*>(free_.begin), data, bytes);
  return std::exchange(free_.begin, free_.begin + (bytes + 63) / 64 * 64);
}

void Script::Copy(uint64_t to, uint64_t from, size_t bytes) { Call(kCopy, {to, from, bytes}); }

void Script::Write(uint64_t address, const void* data, size_t bytes) {
  Copy(address, Keep(data, bytes), bytes);
}

void Script::RaiseBreak(uint64_t least) { Call(kRaiseBreak, {}, static_cast<int64_t>(least)); }

void Script::TellMallocOfBreak() { Call(kStoreBreak, {At(&__curbrk)}); }

void Script::Run(const std::vector<ThreadState>& states) {
  const Plan empty{};
  auto* plan = reinterpret_cast<Plan*>(Keep(&empty, sizeof empty));
  std::vector<Thread> threads;
  for (const ThreadState& state : states) {
    threads.push_back({state, std::exchange(free_.end, free_.end - kStackBytes), plan});
    if (state.is_first != 0) std::swap(threads.front(), threads.back());
  }
  *plan = {
      .steps = reinterpret_cast<Step*>(Keep(steps_.data(), steps_.size() * sizeof(Step))),
      .step_count = steps_.size(),
      .threads = reinterpret_cast<Thread*>(Keep(threads.data(), threads.size() * sizeof(Thread))),
      .thread_count = threads.size()};
  const uint64_t all = ~uint64_t{0};
  RawCall(SYS_rt_sigprocmask, SIG_SETMASK, At(&all), 0, sizeof all);
  UnregisterRseq(*plan);
  asm volatile("mov %0, %%rsp; call *%1"
               :
               : "r"(threads.front().stack), "r"(Interpret), "D"(plan)
               : "memory");
  __builtin_unreachable();
}

}  // namespace ingot::image

#endif
