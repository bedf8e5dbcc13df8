// Interprets the part of PTX that Ingot's kernels use, so that the tests run their real text.
// Anything else is refused as invalid.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sstream>
#include <vector>

#include "tests/cuda/double/driver.h"

namespace ingot::cuda_double {
namespace {

using Words = std::vector<std::string>;
using Registers = std::vector<uint64_t>;
using Formula = uint64_t (*)(uint64_t, uint64_t, uint64_t);

struct Instruction {
  enum Action : uint8_t { kCompute, kLoad, kStore, kJump, kReturn };

  Action action = kCompute;
  int guard = -1;
  std::array<size_t, 4> operands{};  // Registers. Constants and parameters have their own.
  Formula formula = nullptr;
  size_t bytes = 0;
  bool is_signed = false;
};

Words Split(std::string text, const std::string& separators) {
  std::ranges::replace_if(
      text, [&](char each) { return separators.find(each) != std::string::npos; }, ' ');
  std::istringstream in(text);
  Words words;
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

template <class T>
T As(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
uint64_t BitsOf(T value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
Formula FormulaFor(const std::string& name) {
  using U = uint64_t;
  if (name == "mov" || name == "ld.param" || name == "cvt.u64")
    return [](U a, U, U) { return BitsOf(As<T>(a)); };
  if (name == "selp") return [](U a, U b, U c) { return BitsOf(As<T>(c != 0 ? a : b)); };
  if (name == "setp.lt") return [](U a, U b, U) -> U { return As<T>(a) < As<T>(b); };
  if (name == "setp.gt") return [](U a, U b, U) -> U { return As<T>(a) > As<T>(b); };
  if (name == "setp.ge") return [](U a, U b, U) -> U { return As<T>(a) >= As<T>(b); };
  if constexpr (std::is_floating_point_v<T>) {
    if (name == "add.rn") return [](U a, U b, U) { return BitsOf(As<T>(a) + As<T>(b)); };
    if (name == "mul.rn") return [](U a, U b, U) { return BitsOf(As<T>(a) * As<T>(b)); };
  } else {
    if (name == "setp.ne") return [](U a, U b, U) -> U { return As<T>(a) != As<T>(b); };
    if (name == "add") return [](U a, U b, U) { return BitsOf(As<T>(a + b)); };
    if (name == "mul.lo" || name == "mad.lo")
      return [](U a, U b, U c) { return BitsOf(As<T>(a * b + c)); };
    if (name == "mul.wide" || name == "mad.wide")
      return [](U a, U b, U c) { return U(As<T>(a)) * U(As<T>(b)) + c; };
    if (name == "div") return [](U a, U b, U) { return BitsOf(As<T>(a) / As<T>(b)); };
    if (name == "rem") return [](U a, U b, U) { return BitsOf(As<T>(a) % As<T>(b)); };
    if (name == "and") return [](U a, U b, U) { return BitsOf(As<T>(a & b)); };
    if (name == "or") return [](U a, U b, U) { return BitsOf(As<T>(a | b)); };
    if (name == "xor") return [](U a, U b, U) { return BitsOf(As<T>(a ^ b)); };
  }
  return nullptr;
}

Formula FormulaFor(const std::string& name, const std::string& type) {
  if (type == "f32") return FormulaFor<float>(name);
  if (type == "f64") return FormulaFor<double>(name);
  if (type == "s32") return FormulaFor<int32_t>(name);
  if (type == "s64") return FormulaFor<int64_t>(name);
  if (type == "u64" || type == "b64") return FormulaFor<uint64_t>(name);
  return type == "u32" || type == "b32" || type == "pred" ? FormulaFor<uint32_t>(name) : nullptr;
}

}  // namespace
}  // namespace ingot::cuda_double

using namespace ingot::cuda_double;

struct CUfunc_st {
  enum Special : size_t { kZero, kThread, kThreads, kBlockX, kBlockY, kBlocks, kFirstParameter };

  explicit CUfunc_st(const std::string& ptx) : context_id(Current()->id) {
    for (const char* name : {"0", "%tid.x", "%ntid.x", "%ctaid.x", "%ctaid.y", "%nctaid.x"})
      Declare(name);
    const size_t open = ptx.find('(');
    for (const std::string& word : Split(ptx.substr(open, ptx.find(')') - open), "(,")) {
      if (word[0] != '.') Declare(word);
    }
    parameters = names.size() - kFirstParameter;
    std::istringstream body(ptx.substr(ptx.find('{') + 1, ptx.find('}') - ptx.find('{') - 1));
    for (std::string statement; std::getline(body, statement, ';');)
      Compile(Split(statement, ",[]+"), statement);
  }

  size_t Declare(const std::string& name, uint64_t value = 0xbad0bad0bad0bad0) {
    names.push_back(name);
    initial.push_back(name == "0" ? 0 : value);
    return names.size() - 1;
  }

  size_t Operand(const std::string& word) {
    const auto found = std::ranges::find(names, word);
    if (found != names.end()) return found - names.begin();
    Demand(std::isdigit(word[0]) != 0, CUDA_ERROR_INVALID_PTX);
    return Declare(word, std::stoull(word));
  }

  void Compile(Words words, const std::string& statement) {
    if (words.empty()) return;
    if (words[0] == ".reg") {
      for (size_t i = 2; i < words.size(); ++i) Declare(words[i]);
      return;
    }
    if (words[0].ends_with(':')) {
      Declare(words[0].substr(0, words[0].size() - 1), program.size());
      words.erase(words.begin());
    }
    Instruction made;
    if (words[0].starts_with('@')) {
      made.guard = static_cast<int>(Operand(words[0].substr(1)));
      words.erase(words.begin());
    }
    Demand(words.size() <= made.operands.size() + 1, CUDA_ERROR_INVALID_PTX);
    for (size_t i = 1; i < words.size(); ++i) made.operands[i - 1] = Operand(words[i]);
    const std::string name = words[0].substr(0, words[0].rfind('.'));
    const std::string type = words[0].substr(words[0].rfind('.') + 1);
    if (name == "ret" || name == "bra") {
      made.action = name == "ret" ? Instruction::kReturn : Instruction::kJump;
    } else if (name == "ld.global" || name == "st.global") {
      made.action = name == "ld.global" ? Instruction::kLoad : Instruction::kStore;
      made.bytes = std::stoi(type.substr(1)) / 8;
      made.is_signed = type[0] == 's';
      Demand(name == "ld.global" || statement.find('+') == std::string::npos,
             CUDA_ERROR_INVALID_PTX);
    } else {
      Demand((made.formula = FormulaFor(name, type)) != nullptr, CUDA_ERROR_INVALID_PTX);
    }
    program.push_back(made);
  }

  // A kernel reaches its own device's memory, pinned memory, and what was mapped for it.
  static std::byte* Reach(CUcontext context, CUdeviceptr address, size_t bytes) {
    const Allocation* in = Find(address);
    if (in == nullptr || address + bytes > in->base + in->size ||
        (in->context != context && in->origin != Origin::kPinned &&
         in->origin != Origin::kManaged)) {
      throw context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (address % bytes != 0) throw context->fault = CUDA_ERROR_MISALIGNED_ADDRESS;
    return in->bytes + (address - in->base);
  }

  void RunThread(CUcontext context, Registers& r) const {
    for (size_t next = 0; next < program.size();) {
      const Instruction& now = program[next++];
      const auto [d, a, b, c] = now.operands;
      if (now.guard >= 0 && r[now.guard] == 0) continue;
      switch (now.action) {
        case Instruction::kCompute:
          r[d] = now.formula(r[a], r[b], r[c]);
          break;
        case Instruction::kLoad: {
          uint64_t bits = 0;
          std::memcpy(&bits, Reach(context, r[a] + r[b], now.bytes), now.bytes);
          const size_t spare = 64 - 8 * now.bytes;
          r[d] = now.is_signed ? static_cast<int64_t>(bits << spare) >> spare : bits;
          break;
        }
        case Instruction::kStore:
          std::memcpy(Reach(context, r[d], now.bytes), &r[a], now.bytes);
          break;
        case Instruction::kJump:
          next = r[d];
          break;
        case Instruction::kReturn:
          return;
      }
    }
  }

  unsigned long long context_id;
  size_t parameters = 0;
  Words names;
  Registers initial;
  std::vector<Instruction> program;
};

extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call(__func__, [&] {
    static auto* kernels = new std::deque<CUfunc_st>;
    *module = reinterpret_cast<CUmodule>(&kernels->emplace_back(static_cast<const char*>(image)));
  });
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char*) {
  return Call(__func__, [&] { *kernel = reinterpret_cast<CUfunction>(module); });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned columns, unsigned rows, unsigned layers,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned,
                        CUstream stream, void** arguments, void**) {
  return Call(__func__, [&] {
    CUcontext context = Current();
    Demand(kernel->context_id == context->id, CUDA_ERROR_INVALID_HANDLE);
    Demand(columns > 0 && rows > 0 && rows <= 65535 && threads > 0 && threads <= 1024 &&
           layers * threads_y * threads_z == 1);
    Registers r = kernel->initial;
    for (size_t i = 0; i < kernel->parameters; ++i)
      std::memcpy(&r[CUfunc_st::kFirstParameter + i], arguments[i], 8);
    r[CUfunc_st::kThreads] = threads;
    r[CUfunc_st::kBlocks] = columns;
    Checked(stream)->queue.emplace_back([=]() mutable {
      // Backwards, as nothing promises an order.
      for (uint64_t i = uint64_t{columns} * rows * threads; i-- > 0;) {
        r[CUfunc_st::kThread] = i % threads;
        r[CUfunc_st::kBlockX] = i / threads % columns;
        r[CUfunc_st::kBlockY] = i / threads / columns;
        kernel->RunThread(context, r);
      }
    });
  });
}

}  // extern "C"
