// Reads an image, checks it, and writes the script that turns this process into the saved one.
#include "core/checkpoint/process/process.h"

#if INGOT_SAVES_PROCESSES

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/checkpoint/crc32c.h"
#include "core/checkpoint/process/descriptors.h"
#include "core/checkpoint/process/registers.h"
#include "core/checkpoint/process/script.h"
#include "platform/host.h"

namespace ingot::image {
namespace {

constexpr uint64_t kEndOfMemory = (uint64_t{1} << 47) - kPage;
// Far from where Linux puts anything by itself.
constexpr uint64_t kQuietPlace = uint64_t{1} << 44;
constexpr uint64_t kRoomToGrow = uint64_t{1} << 30;

struct Region {
  RegionState state;
  std::string tail;                               // For the vDSO, its contents.
  std::vector<std::pair<Range, uint64_t>> pages;  // With their offsets in the file.
  platform::UniqueFd file;
};

// The offset of each function of a vDSO, by its name.
std::map<std::string, uint64_t> FunctionsOf(const char* vdso) {
  std::map<std::string, uint64_t> functions;
  const auto header = Load<Elf64_Ehdr>(vdso);
  const auto section = [&](size_t i) {
    return Load<Elf64_Shdr>(vdso + header.e_shoff + i * header.e_shentsize);
  };
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_DYNSYM) continue;
    for (const auto& symbol : TakeAll<Elf64_Sym>({vdso + table.sh_offset, table.sh_size})) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        functions[vdso + section(table.sh_link).sh_offset + symbol.st_name] = symbol.st_value;
    }
  }
  return functions;
}

class Restoration {
 public:
  absl::Status Prepare(const std::string& path, int rank);
  absl::Status CutBackAppended() { return descriptors_.CutBackAppended(); }
  [[noreturn]] void Run();

 private:
  std::string Read(uint64_t bytes);
  template <class T>
  T Read() {
    return Load<T>(Read(sizeof(T)).data());
  }
  bool IsWhole(uint64_t end);
  void ReadSections(uint64_t end);
  absl::Status MapScript();
  bool IsTaken(Range range) const;
  void ClearMemory(Script& script);
  void MapRegion(Script& script, const Region& region) const;

  platform::UniqueFd file_;
  uint64_t offset_ = 0;
  ProcessState process_{};
  std::string directory_;
  std::vector<ThreadState> threads_;
  std::vector<Region> regions_;
  Descriptors descriptors_;
  Registers registers_;
  Range memory_;
  std::map<std::string, uint64_t> vdso_functions_;  // Their addresses.
};

std::string Restoration::Read(uint64_t bytes) {
  std::string text(bytes, '\0');
  if (pread(file_.get(), text.data(), bytes, static_cast<off_t>(offset_)) < 0)
    text.assign(bytes, '\0');
  offset_ += bytes;
  return text;
}

bool Restoration::IsWhole(uint64_t end) {
  uint32_t crc = 0;
  while (offset_ < end) {
    const std::string block = Read(std::min<uint64_t>(end - offset_, 1 << 16));
    crc = checkpoint::Crc32c(std::as_bytes(std::span(block)), crc);
  }
  return crc == Read<uint32_t>();
}

void Restoration::ReadSections(uint64_t end) {
  for (offset_ = sizeof(Header); offset_ < end;) {
    const auto [kind, tail] = Read<Section>();
    if (kind == Section::kProcess) {
      process_ = Read<ProcessState>();
      directory_ = Read(tail);
    } else if (kind == Section::kThread) {
      threads_.push_back(Read<ThreadState>());
    } else if (kind == Section::kDescriptor) {
      const auto state = Read<DescriptorState>();
      descriptors_.Add(state, Read(tail));
    } else if (kind == Section::kRegion) {
      regions_.push_back({Read<RegionState>(), Read(tail)});
    } else {
      const uint64_t address = Read<Pages>().address;
      Region& region = regions_.back();
      region.pages.emplace_back(Range{address, address + tail}, offset_);
      region.state.kind == RegionState::kVdso ? void(region.tail += Read(tail))
                                              : void(offset_ += tail);
    }
  }
}

absl::Status Restoration::Prepare(const std::string& path, int rank) {
  const absl::StatusOr<Header> header = ReadHeader(path, rank);
  if (!header.ok()) return header.status();
  file_ = platform::UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t end = lseek(file_.get(), -static_cast<off_t>(sizeof(uint32_t)), SEEK_END);
  if (end < 0 || !IsWhole(end)) return absl::DataLossError(path + " is damaged");
  if (absl::Status status = CheckExecutable("/proc/self/exe", *header); !status.ok()) return status;
  ReadSections(end);
  const Features features = ProcessorFeatures();
  for (size_t i = 0; i < features.size(); ++i) {
    if ((process_.features[i] & ~features[i]) == 0) continue;
    return absl::FailedPreconditionError(
        "this processor lacks instructions that the saved program may have chosen to use; restart "
        "it on one like the first");
  }
  if (absl::Status status = registers_.Prepare(process_.layout); !status.ok()) return status;
  if (absl::Status status = descriptors_.Open(); !status.ok()) return status;
  file_ = descriptors_.OutOfTheWay(file_.get());
  for (Region& region : regions_) {
    if (region.state.kind != RegionState::kShared) continue;
    const int access = (region.state.protection & PROT_WRITE) != 0 ? O_RDWR : O_RDONLY;
    region.file =
        descriptors_.OutOfTheWay(platform::UniqueFd(open(region.tail.c_str(), access)).get());
    if (!region.file)
      return platform::ErrnoStatus("cannot open " + region.tail + ", which was mapped at the save");
  }
  if (chdir(directory_.c_str()) != 0) return platform::ErrnoStatus("cannot enter " + directory_);
  return MapScript();
}

bool Restoration::IsTaken(Range range) const {
  return std::ranges::any_of(regions_, [&](const Region& each) {
    const Range taken = each.state.range;
    return range.Overlaps(
        {taken.begin - (each.state.kind == RegionState::kStack ? kRoomToGrow : 0), taken.end});
  });
}

absl::Status Restoration::MapScript() {
  size_t steps = 256 + threads_.size() * Registers::kMostSteps;
  for (const Region& region : regions_) steps += 4 + region.pages.size();
  size_t data = sizeof process_ + sizeof origin + threads_.size() * Registers::kMostBytes;
  for (char** each = environ; *each != nullptr; ++each) data += std::strlen(*each) + 1;
  const uint64_t bytes = Script::BytesFor(steps, threads_.size(), data);
  // The vDSO may have to move to just above it.
  for (memory_.begin = kQuietPlace; IsTaken({memory_.begin, memory_.begin + kRoomToGrow});)
    memory_.begin += kRoomToGrow;
  memory_.end = memory_.begin + bytes;
  void* wanted = reinterpret_cast<void*>(memory_.begin);
  if (mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == wanted)
    return absl::OkStatus();
  return platform::ErrnoStatus("cannot map memory for the restoration");
}

// The kernel's own pages stay, and so does its stack if it can, as `ps` reads the command there.
void Restoration::ClearMemory(Script& script) {
  std::vector<Range> kept = {ProgramText(), memory_};
  std::vector<MapEntry> kernels;
  const std::string maps = platform::ReadFile("/proc/self/maps").value_or("");
  ForEachMapping(maps, [&](const MapEntry& entry) {
    if (entry.IsKernels()) kernels.push_back(entry);
    if (entry.path == "[stack]" && !IsTaken(entry.range)) kept.push_back(entry.range);
  });
  const bool moves =
      std::ranges::any_of(kernels, [&](const MapEntry& each) { return IsTaken(each.range); });
  for (const MapEntry& each : kernels) {
    const auto [from, bytes] = std::pair(each.range.begin, each.range.size());
    const uint64_t to = moves ? memory_.end + kPage + (from - kernels.front().range.begin) : from;
    if (moves) script.Call(SYS_mremap, {from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to});
    kept.push_back({to, to + bytes});
    if (each.path != "[vdso]") continue;
    vdso_functions_ = FunctionsOf(reinterpret_cast<const char*>(from));
    for (auto& [name, address] : vdso_functions_) address += to;
  }
  kept.push_back({kEndOfMemory, kEndOfMemory});
  std::ranges::sort(kept, {}, &Range::begin);
  const auto unmap_the_rest = [&] {
    for (size_t i = 1; i < kept.size(); ++i) {
      if (kept[i].begin > kept[i - 1].end)
        script.Call(SYS_munmap, {kept[i - 1].end, kept[i].begin - kept[i - 1].end});
    }
  };
  unmap_the_rest();
  script.RaiseBreak(process_.program_break);
  unmap_the_rest();
}

void Restoration::MapRegion(Script& script, const Region& region) const {
  const auto& [range, kind, protection, offset] = region.state;
  const auto final_protection = static_cast<uint64_t>(protection);
  if (kind == RegionState::kShared) {
    const auto fd = static_cast<uint64_t>(region.file.get());
    script.Call(SYS_mmap,
                {range.begin, range.size(), final_protection, MAP_SHARED | MAP_FIXED, fd, offset});
    return script.Call(SYS_close, {fd});
  }
  const uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE |
                         (kind == RegionState::kStack ? MAP_GROWSDOWN : 0);
  script.Call(SYS_mmap, {range.begin, range.size(),
                         region.pages.empty() ? final_protection : PROT_READ | PROT_WRITE, flags,
                         ~uint64_t{0}});
  for (const auto& [pages, place] : region.pages) {
    script.Call(SYS_pread64, {static_cast<uint64_t>(file_.get()), pages.begin, pages.size(), place},
                static_cast<int64_t>(pages.size()));
  }
  if (kind == RegionState::kVdso) {
    // glibc has kept the old addresses, so each now jumps to this kernel's function, or fails.
    for (const auto& [name, entry] : FunctionsOf(region.tail.data())) {
      const auto found = vdso_functions_.find(name);
      const std::string code =
          found != vdso_functions_.end()
              ? absl::StrCat("\x48\xb8", AsBytes(found->second), "\xff\xe0")  // Through rax.
              : absl::StrCat("\x48\xb8", AsBytes(int64_t{-ENOSYS}), "\xc3");
      script.Write(range.begin + entry, code.data(), code.size());
    }
  }
  script.Call(SYS_mprotect, {range.begin, range.size(), final_protection});
}

void Restoration::Run() {
  descriptors_.PutInPlace();
  umask(process_.umask);
  Script script(memory_);
  ClearMemory(script);
  for (const Region& region : regions_) MapRegion(script, region);
  script.Call(SYS_close, {static_cast<uint64_t>(file_.get())});
  script.TellMallocOfBreak();
  for (const ThreadState& thread : threads_) registers_.Carry(thread, script);
  for (uint64_t signal = 1; signal <= process_.actions.size(); ++signal) {
    const KernelSigaction& action = process_.actions[signal - 1];
    if (signal != SIGKILL && signal != SIGSTOP)
      script.Call(SYS_rt_sigaction,
                  {signal, script.Keep(&action, sizeof action), 0, sizeof action.mask});
  }
  for (uint64_t i = 0; i < process_.timers.size(); ++i)
    script.Call(SYS_setitimer, {i, script.Keep(&process_.timers[i], sizeof(itimerval))});

  std::string variables;
  for (char** each = environ; *each != nullptr; ++each) variables.append(*each).push_back('\0');
  origin.restorer = memory_;
  origin.environment = {
      reinterpret_cast<const char*>(script.Keep(variables.data(), variables.size())),
      variables.size()};
  // All but the first stack, which is the saved one's.
  constexpr size_t kFrom = offsetof(Origin, restorer);
  script.Write(At(&origin) + kFrom, &origin.restorer, sizeof origin - kFrom);
  script.Run(threads_);
}

}  // namespace

absl::Status Restore(const std::string& path, int rank,
                     absl::FunctionRef<absl::Status(absl::Status)> agree) {
  Restoration restoration;
  absl::Status status = agree(restoration.Prepare(path, rank));
  if (status.ok()) status = agree(restoration.CutBackAppended());
  if (status.ok()) restoration.Run();
  return status;
}

}  // namespace ingot::image

#endif
