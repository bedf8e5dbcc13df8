#include "core/diagnostics/backtrace.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdint>

#include "absl/debugging/symbolize.h"
#include "absl/strings/string_view.h"
#include "platform/limits.h"

namespace ingot {
namespace {

struct FatalSignal {
  int number;
  const char* name;
};
constexpr FatalSignal kFatalSignals[] = {{SIGSEGV, "SIGSEGV"},
                                         {SIGBUS, "SIGBUS"},
                                         {SIGFPE, "SIGFPE"},
                                         {SIGILL, "SIGILL"},
                                         {SIGABRT, "SIGABRT"}};
constexpr int kMostFrames = 48;
constexpr size_t kHandlerStackBytes = 128 << 10;
constexpr unsigned kSecondsToReport = 5;

// Text that is built without the heap, which a crash may have left locked or broken.
template <size_t Capacity>
class FixedText {
 public:
  FixedText& operator<<(absl::string_view more) {
    size_ += more.copy(text_ + size_, Capacity - size_);
    return *this;
  }
  FixedText& Number(uintptr_t number, int base) {
    size_ = std::to_chars(text_ + size_, text_ + Capacity, number, base).ptr - text_;
    return *this;
  }
  absl::string_view view() const { return {text_, size_}; }

 private:
  char text_[Capacity] = {};
  size_t size_ = 0;
};

FixedText<320> own_name;
FixedText<64> stack_limit;
FixedText<128> memory_limits;
FixedText<16384> report;
std::atomic<int> first_signal;
std::atomic<pthread_t> reporter;

[[noreturn]] void PrintAndDie(int /*signal*/ = 0) {
  // Neither a closed pipe nor a full one may change how the process ends.
  for (const int other : {SIGPIPE, SIGXFSZ}) std::signal(other, SIG_IGN);
  static std::atomic_flag printed;
  for (absl::string_view rest = printed.test_and_set() ? "" : report.view(); !rest.empty();) {
    const ssize_t written = write(STDERR_FILENO, rest.data(), rest.size());
    if (written <= 0) break;
    rest.remove_prefix(written);
  }
  const int signal = first_signal;
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

// Whether the stack pointer has left the stack, or is about to.
bool StackOverflowed([[maybe_unused]] const ucontext_t& context) {
#if defined(__linux__) && defined(__x86_64__)
  const uintptr_t pointer = context.uc_mcontext.gregs[REG_RSP];
#elif defined(__linux__) && defined(__aarch64__)
  const uintptr_t pointer = context.uc_mcontext.sp;
#else
  const uintptr_t pointer = 0;
#endif
  // A system call reports an address that cannot be read, where reading it would fault again.
  return pointer != 0 && access(reinterpret_cast<const char*>(pointer - 512), F_OK) != 0 &&
         errno == EFAULT;
}

_Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* count) {
  int& frames = *static_cast<int*>(count);
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  // The handler's own frames come first.
  if ((frames == 0 && interrupted == 0) || address == 0) return _URC_NO_REASON;
  if (frames == kMostFrames) {
    report << "  ...\n";
    return _URC_END_OF_STACK;
  }
  // A return address may lie just past the end of its function.
  const uintptr_t inside = interrupted != 0 ? address : address - 1;
  char name[256];
  const bool named = absl::Symbolize(reinterpret_cast<void*>(inside), name, sizeof name);
  (report << "  #").Number(frames++, 10) << " 0x";
  report.Number(inside, 16) << " " << (named ? name : "?") << "\n";
  return _URC_NO_REASON;
}

void OnCrash(int signal, siginfo_t* info, void* context) {
  if (int none = 0; !first_signal.compare_exchange_strong(none, signal)) {
    // A broken stack can crash the unwinder. Any other thread waits for the report.
    if (pthread_equal(reporter, pthread_self()) == 0) sleep(kSecondsToReport);
    PrintAndDie();
  }
  reporter = pthread_self();
  // The unwinder takes locks, which the crashed code may hold.
  struct sigaction give_up {};
  give_up.sa_handler = PrintAndDie;
  give_up.sa_flags = SA_NODEFER;
  sigaction(SIGALRM, &give_up, nullptr);
  alarm(kSecondsToReport);

  report << "ingot: " << own_name.view() << ": "
         << std::ranges::find(kFatalSignals, signal, &FatalSignal::number)->name;
  const bool fault =
      (signal == SIGSEGV || signal == SIGBUS) && info != nullptr && info->si_code > 0;
  if (fault) (report << " at address 0x").Number(reinterpret_cast<uintptr_t>(info->si_addr), 16);
  if (fault && context != nullptr && StackOverflowed(*static_cast<ucontext_t*>(context)))
    report << ": the stack overflowed" << stack_limit.view();
  report << memory_limits.view() << "\n";
  int frames = 0;
  _Unwind_Backtrace(AddFrame, &frames);
  PrintAndDie();
}

// The handler needs a stack of its own when the thread's is used up. It is never freed, as only
// this thread could stop using it.
void ProvideHandlerStack() {
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {};
  stack.ss_size = kHandlerStackBytes;
  stack.ss_sp =
      mmap(nullptr, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

[[gnu::destructor]] void RemoveCrashHandlers() {
  for (const FatalSignal& signal : kFatalSignals) {
    struct sigaction action {};
    if (sigaction(signal.number, nullptr, &action) == 0 && action.sa_sigaction == OnCrash)
      std::signal(signal.number, SIG_DFL);
  }
}

}  // namespace

void InstallCrashHandlers(const std::string& rank_name) {
  using enum platform::Limit;
  (own_name = {}) << rank_name;
  (stack_limit = {}) << platform::DescribeLimits({kStack});
  (memory_limits = {}) << platform::DescribeLimits({kAddressSpace, kData});
  ProvideHandlerStack();
  for (const FatalSignal& signal : kFatalSignals) {
    struct sigaction action {};
    if (sigaction(signal.number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action = {};
    action.sa_sigaction = OnCrash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    sigaction(signal.number, &action, nullptr);
  }
}

}  // namespace ingot
