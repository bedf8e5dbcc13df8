#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <cpuid.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "core/base/bytes.h"
#include "core/checkpoint/process/registers.h"

namespace ingot::image {
namespace {

// XSAVE's components: x87, SSE, AVX, the three of AVX-512, and APX. Those of MPX and of protection
// keys are left out, as nothing else of those is restored.
constexpr uint64_t kCarried = 0b1110'0111 | 1 << 19;
constexpr int kFirstMovable = 2;
constexpr int kTileData = 18;
constexpr uint64_t kTiles = uint64_t{3} << (kTileData - 1);
constexpr int kGetPermitted = 0x1022;
constexpr int kAskPermission = 0x1023;

// Linux describes a frame in the end of FXSAVE's area, and the bits of those in use follow that.
constexpr size_t kDescriptionAt = 464;
constexpr size_t kInUseAt = 512;

const char* RegistersIn(const ucontext_t& frame) {
  return reinterpret_cast<const char*>(frame.uc_mcontext.fpregs);
}

_fpx_sw_bytes DescribeOwnFrame() {
  static _fpx_sw_bytes description;
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  action.sa_sigaction = [](int, siginfo_t*, void* frame) {
    description =
        Load<_fpx_sw_bytes>(RegistersIn(*static_cast<ucontext_t*>(frame)) + kDescriptionAt);
  };
  sigaction(SIGURG, &action, nullptr);
  sigaddset(&action.sa_mask, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
  raise(SIGURG);
  return description;
}

}  // namespace

RegisterLayout LayoutOfRegisters() {
  RegisterLayout layout{};
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);
  if ((features & bit_OSXSAVE) == 0) return layout;
  asm("xgetbv" : "=a"(layout.components) : "c"(0) : "edx");
  layout.components &= kCarried;
  for (size_t i = kFirstMovable; i < layout.places.size(); ++i) {
    auto& [offset, bytes] = layout.places[i];
    if ((layout.components >> i & 1) != 0)
      __get_cpuid_count(0xd, i, &bytes, &offset, &unused, &unused);
  }
  uint64_t permitted = 0;
  RawCall(SYS_arch_prctl, kGetPermitted, At(&permitted));
  layout.may_use_tiles = permitted >> kTileData & 1;
  return layout;
}

void NoteRegisters(const ucontext_t& frame, ThreadState& thread) {
  const char* registers = RegistersIn(frame);
  const bool extended = Load<uint32_t>(registers + kDescriptionAt) == FP_XSTATE_MAGIC1;
  thread.registers = extended ? At(registers) : 0;
  thread.registers_in_use = extended ? Load<uint64_t>(registers + kInUseAt) : 0;
}

bool CanCarryRegisters(const ThreadState& thread) {
  return (thread.registers_in_use & kTiles) == 0;
}

absl::Status Registers::Prepare(const RegisterLayout& saved) {
  saved_ = saved;
  here_ = LayoutOfRegisters();
  if ((saved.components & ~here_.components) != 0 ||
      (saved.may_use_tiles != 0 && RawCall(SYS_arch_prctl, kAskPermission, kTileData) != 0)) {
    return absl::FailedPreconditionError(
        "this processor lacks registers that the saved program may use; restart it on one like "
        "the first");
  }
  description_ = DescribeOwnFrame();
  return absl::OkStatus();
}

void Registers::Carry(const ThreadState& thread, Script& script) const {
  if (thread.registers == 0) return;
  std::string empty(description_.extended_size, '\0');
  const auto put = [&](size_t at, auto value) { std::memcpy(&empty[at], &value, sizeof value); };
  put(kDescriptionAt, description_);
  put(kInUseAt, thread.registers_in_use & saved_.components);
  put(description_.xstate_size, uint32_t{FP_XSTATE_MAGIC2});
  const uint64_t anew = script.Keep(empty.data(), empty.size());
  script.Copy(anew, thread.registers, kDescriptionAt);
  for (size_t i = kFirstMovable; i < saved_.places.size(); ++i) {
    const auto [offset, bytes] = saved_.places[i];
    if (bytes != 0) script.Copy(anew + here_.places[i].offset, thread.registers + offset, bytes);
  }
  script.Write(thread.frame + offsetof(ucontext_t, uc_mcontext.fpregs), &anew, sizeof anew);
}

}  // namespace ingot::image

#endif
