// Stops every thread in a signal's handler, where its registers lie on its own stack, and has the
// saving thread write the image from within its own.
#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/checkpoint/process/locks.h"
#include "core/checkpoint/process/registers.h"
#include "core/checkpoint/process/writer.h"
#include "platform/handles.h"
#include "platform/host.h"

asm(".pushsection .text\n"
    "ingot_return_from_signal: mov $15, %eax\n"
    "syscall\n"
    ".popsection");
void ReturnFromSignal() asm("ingot_return_from_signal");

namespace ingot::image {
namespace {

// glibc keeps this one for setuid, and so lets no program block it or handle it.
constexpr int kStopSignal = 33;
constexpr uint64_t kHasRestorer = 0x04000000;
constexpr int kMillisecondsToStop = 10000;
constexpr std::chrono::seconds kTimeToTry{2};

// It changes while the image is written, which a restored thread never notices: it goes straight
// back to where the signal found it.
struct Stop {
  Writer* writer;
  int saver;
  Range vdso;
  std::atomic<uint32_t> holding;
  std::atomic<uint32_t> entered;
  std::atomic<uint32_t> stopped;  // Those of `entered` that have noted their state, and not left.
} stop;

// The signal has cut a sleep short. Where the rest is known, the same call goes on with it.
void ResumeSleep(greg_t* registers) {
  constexpr std::string_view kCall("\xb8\xe6\0\0\0\x0f\x05", 7);  // clock_nanosleep
  if (registers[REG_RAX] != -EINTR || !ProgramText().Contains(registers[REG_RIP] - kCall.size()) ||
      std::string_view(reinterpret_cast<const char*>(registers[REG_RIP]) - kCall.size(),
                       kCall.size()) != kCall)
    return;
  if ((registers[REG_RSI] & TIMER_ABSTIME) != 0 || registers[REG_RDX] == registers[REG_R10])
    registers[REG_RIP] -= kCall.size();
}

ThreadState DescribeThread(const ucontext_t& context) {
  ThreadState thread{.frame = At(&context),
                     .thread_pointer = At(__builtin_thread_pointer()),
                     .id = static_cast<int32_t>(RawCall(SYS_gettid))};
  thread.is_first = thread.id == RawCall(SYS_getpid) ? 1 : 0;
  size_t unused = 0;
  RawCall(SYS_get_robust_list, 0, At(&thread.robust_list), At(&unused));
  NoteRegisters(context, thread);
  return thread;
}

void NoteThread(const ThreadState& thread) {
  const uint32_t index = stop.entered++;
  if (index < Writer::kMostThreads) stop.writer->threads[index] = thread;
  ++stop.stopped;
}

std::span<const ThreadState> NotedThreads(const Writer& writer) {
  return std::span(writer.threads).first(std::min<size_t>(stop.entered, Writer::kMostThreads));
}

// A thread may start another before it stops, so the list is read until it has no news.
void StopOtherThreads(Writer& writer) {
  for (int waited = 0;; ++waited) {
    int running = 0;
    const uint32_t stopped = stop.stopped;
    ForEachNumberIn("/proc/self/task", [&](int id) {
      if (std::ranges::count(NotedThreads(writer), id, &ThreadState::id) != 0) return;
      running = id;
      if (waited % 4 == 0) RawCall(SYS_tgkill, getpid(), id, kStopSignal);
    });
    if (running == 0 && stopped == stop.entered) return;
    if (waited == kMillisecondsToStop) return writer.Fail("its thread %d does not stop", running);
    usleep(1000);
  }
}

void WriteImage(Writer& writer) {
  StopOtherThreads(writer);
  writer.stopped = NotedThreads(writer);
  for (const ThreadState& thread : writer.stopped) {
    if (thread.robust_list == 0 ||
        *reinterpret_cast<const int32_t*>(thread.id_address()) != thread.id)
      writer.Fail("its thread %d was not made by glibc", thread.id);
    if (!CanCarryRegisters(thread)) writer.Fail("its thread %d is using AMX's tiles", thread.id);
    writer.Add(thread);
  }
  if (!writer.failed()) writer.WriteProcess();
  if (!writer.failed()) writer.WriteDescriptors();
  if (!writer.failed()) writer.WriteMemory();
  writer.Flush();
  const uint32_t crc = writer.crc;
  writer.Append(&crc, sizeof crc);
  writer.Flush();
}

void OnStopSignal(int, siginfo_t*, void* frame) {
  auto* context = static_cast<ucontext_t*>(frame);
  ResumeSleep(context->uc_mcontext.gregs);
  // The next kernel's vDSO may have other code there. The signal will come again.
  if (stop.holding == 0 || stop.vdso.Contains(context->uc_mcontext.gregs[REG_RIP])) return;
  const ThreadState thread = DescribeThread(*context);
  if (IsTakingLock(*context, thread)) return;
  NoteThread(thread);
  if (thread.id == stop.saver) {
    WriteImage(*stop.writer);
  } else {
    while (stop.holding != 0) RawCall(SYS_futex, At(&stop.holding), FUTEX_WAIT_PRIVATE, 1);
  }
  --stop.stopped;
}

void SetStopAction(const KernelSigaction& action, KernelSigaction* before = nullptr) {
  RawCall(SYS_rt_sigaction, kStopSignal, At(&action), At(before), sizeof action.mask);
}

// The process keeps its own variables, but for those that say how to run MPI.
void AdoptEnvironment(absl::string_view variables) {
  const auto is_ours = [](absl::string_view each) {
    return absl::StartsWith(each, "INGOT_") || absl::StartsWith(each, "PMI_");
  };
  std::vector<std::string> old;
  for (char** each = environ; *each != nullptr; ++each) {
    if (is_ours(*each)) old.emplace_back(*each, std::strcspn(*each, "="));
  }
  for (const std::string& name : old) unsetenv(name.c_str());
  for (const absl::string_view each : absl::StrSplit(variables, absl::ByChar('\0'))) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(each, absl::MaxSplits('=', 1));
    if (is_ours(each)) setenv(parts.first.c_str(), parts.second.c_str(), 1);
  }
}

absl::StatusOr<bool> TryToSave(const std::string& path, const Header& header, int launcher) {
  // It holds all that the program knows.
  platform::UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return platform::ErrnoStatus("cannot create " + path);
  // Being shared keeps the kernel from merging it with a neighbour.
  void* memory = mmap(nullptr, sizeof(Writer), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return platform::ErrnoStatus("cannot map memory for the save");
  Writer& writer = *static_cast<Writer*>(memory);
  writer.path = path.c_str();
  writer.file = file.get();
  writer.launcher = launcher;
  writer.Append(&header, sizeof header);
  ForEachMapping(writer.Read("/proc/self/maps"), [](const MapEntry& entry) {
    if (entry.path == "[vdso]") stop.vdso = entry.range;
  });
  stop.writer = &writer;
  stop.saver = static_cast<int>(RawCall(SYS_gettid));
  stop.entered = stop.stopped = 0;
  stop.holding = 1;
  origin.environment = {};

  KernelSigaction before{};
  SetStopAction({reinterpret_cast<uintptr_t>(OnStopSignal), SA_SIGINFO | SA_RESTART | kHasRestorer,
                 reinterpret_cast<uintptr_t>(ReturnFromSignal), ~uint64_t{0}},
                &before);
  RawCall(SYS_tgkill, getpid(), stop.saver, kStopSignal);
  SetStopAction({reinterpret_cast<uintptr_t>(SIG_IGN)});  // That discards those still pending.
  SetStopAction(before);
  stop.holding = 0;
  if (origin.environment.data() != nullptr) {
    file.Release();
    AdoptEnvironment({origin.environment.data(), origin.environment.size()});
    return true;
  }
  RawCall(SYS_futex, At(&stop.holding), FUTEX_WAKE_PRIVATE, INT_MAX);
  while (stop.stopped != 0) sched_yield();
  if (!writer.failed() && (fsync(file.get()) != 0 || close(file.Release()) != 0))
    writer.Fail("cannot write %s: %m", writer.path);
  const absl::Status problem = writer.may_pass ? absl::AbortedError(writer.problem)
                                               : absl::FailedPreconditionError(writer.problem);
  munmap(memory, sizeof(Writer));
  if (!problem.message().empty()) return problem;
  return false;
}

}  // namespace

void Writer::WriteProcess() {
  siginfo_t unused{};
  if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) Fail("it has a child process");
  if (!Read("/proc/self/timers").empty()) Fail("it has a timer from timer_create");
  ProcessState state{.features = ProcessorFeatures(),
                     .layout = LayoutOfRegisters(),
                     .program_break = static_cast<uint64_t>(RawCall(SYS_brk)),
                     .umask = umask(0)};
  umask(state.umask);
  for (size_t i = 0; i < state.timers.size(); ++i) RawCall(SYS_getitimer, i, At(&state.timers[i]));
  for (size_t i = 0; i < state.actions.size(); ++i)
    RawCall(SYS_rt_sigaction, i + 1, 0, At(&state.actions[i]), sizeof state.actions[i].mask);
  if (RawCall(SYS_getcwd, At(text.data()), PATH_MAX) < 0)
    Fail("its working directory has been removed");
  Add(state, failed() ? "" : text.data());
}

absl::StatusOr<bool> Save(const std::string& path, Header header, int launcher) {
  platform::ExecutablePath().copy(header.executable.data(), header.executable.size() - 1);
  if (absl::Status status = MeasureExecutable("/proc/self/exe", header); !status.ok())
    return status;
  const auto deadline = std::chrono::steady_clock::now() + kTimeToTry;
  while (true) {
    absl::StatusOr<bool> restored = TryToSave(path, header, launcher);
    if (!absl::IsAborted(restored.status()) || std::chrono::steady_clock::now() > deadline)
      return restored;
    usleep(1000);
  }
}

}  // namespace ingot::image

#endif
