// Functions that Ingot calls in place of the program's, and that call those in their own
// convention.
#pragma once

#include <array>
#include <atomic>
#include <cstdio>
#include <utility>

#include "core/bindings/attributes.h"

namespace ingot::bindings {

template <class Result = void, class... Arguments>
Result Call(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// Calls a function that reports an error, and whose scalars are given by value here.
template <class L, class... Arguments>
int CallChecked(void* function, Arguments... arguments) {
  if (function == nullptr) return MPI_SUCCESS;
  int code = 0;
  if constexpr (L::kByReference) {
    const auto refer = [](auto& each) {
      if constexpr (std::is_pointer_v<std::remove_reference_t<decltype(each)>>) {
        return each;
      } else {
        return &each;
      }
    };
    Call(function, refer(arguments)..., &code);
  } else {
    code = Call<int>(function, arguments...);
  }
  return FromAbi<Kind::kError>(code);
}

// The program's functions and its own extra state, which Ingot keeps as the extra state.
struct Closure {
  using Functions = std::array<void*, 3>;

  static void* New(intptr_t state, Functions functions) { return new Closure{state, functions}; }
  static void* Interned(intptr_t state, Functions functions) {
    return const_cast<Closure*>(Intern(Closure{state, functions}));
  }
  static Closure& Of(void* state) { return *static_cast<Closure*>(state); }

  auto operator<=>(const Closure&) const = default;

  intptr_t state;
  Functions functions;
};

// `Value` is the type of Fortran's attributes. In C a pointer is passed as this integer would be.
template <class L, class H, class Value>
struct Keyval {
  using Own = std::conditional_t<L::kByReference, Value, intptr_t>;

  static Own OwnValue(void* attribute) {
    return L::kByReference ? Unbox(attribute) : reinterpret_cast<intptr_t>(attribute);
  }

  static int Copy(H owner, int key, void* state, void* attribute, void* copy, int* flag) {
    const auto& [own_state, functions] = Closure::Of(state);
    const Own value = OwnValue(attribute);
    Own copied = value;
    *flag = 0;
    const int code =
        CallChecked<L>(functions[0], L::Out(owner), key, Own(own_state), value, &copied, flag);
    *static_cast<void**>(copy) = copied == value   ? attribute
                                 : L::kByReference ? Box(copied)
                                                   : reinterpret_cast<void*>(intptr_t{copied});
    return code;
  }

  static int Delete(H owner, int key, void* attribute, void* state) {
    const auto& [own_state, functions] = Closure::Of(state);
    return CallChecked<L>(functions[1], L::Out(owner), key, OwnValue(attribute), Own(own_state));
  }
};

template <class L>
struct Grequest {
  static void* StateOf(void* state) { return reinterpret_cast<void*>(Closure::Of(state).state); }

  static int Query(void* state, MPI_Status* status) {
    AbiStatus own{};
    Encode(*status, own);
    const int code = CallChecked<L>(Closure::Of(state).functions[0], StateOf(state), &own);
    const int error = status->MPI_ERROR;
    *status = Decode(own);
    status->MPI_ERROR = error;
    return code;
  }
  static int Free(void* state) {
    const std::unique_ptr<Closure> closure(&Closure::Of(state));
    return CallChecked<L>(closure->functions[1], StateOf(state));
  }
  static int Cancel(void* state, int complete) {
    return CallChecked<L>(Closure::Of(state).functions[2], StateOf(state), complete);
  }
};

template <class L>
int DatarepExtent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  const auto& [own_state, functions] = Closure::Of(state);
  return CallChecked<L>(functions[2], L::Out(type), extent, own_state);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" INGOT_BINDING void mpi_conversion_fn_null_();

template <class L, class Count, int kPlace>
auto DatarepConversion(void* function) {
  const auto convert = [](void* memory, MPI_Datatype type, Count count, void* file,
                          MPI_Offset position, void* state) {
    const auto& [own_state, functions] = Closure::Of(state);
    return CallChecked<L>(functions[kPlace], memory, L::Out(type), count, file, position,
                          own_state);
  };
  return function != nullptr && function != reinterpret_cast<void*>(mpi_conversion_fn_null_)
             ? +convert
             : nullptr;
}

// Operations and error handlers have no extra state, so each of the program's functions gets an
// entry point of its own, which calls `kEnter(function, arguments...)`.
template <auto kEnter, size_t kCount, class... Arguments>
class EntryPoints {
 public:
  using Entry = void (*)(Arguments...);

  static Entry For(void* function, const char* kind) {
    static constexpr auto kEntries = []<size_t... kSlots>(std::index_sequence<kSlots...>) {
      return std::array<Entry, kCount>{Enter<kSlots>...};
    }(std::make_index_sequence<kCount>());
    if (function == nullptr) return nullptr;
    for (size_t slot = 0; slot < kCount; ++slot) {
      void* found = nullptr;
      if (functions_[slot].compare_exchange_strong(found, function) || found == function)
        return kEntries[slot];
    }
    std::fprintf(stderr, "ingot: a program may have at most %zu different functions as %s\n",
                 kCount, kind);
    return nullptr;
  }

 private:
  template <size_t kSlot>
  static void Enter(Arguments... arguments) {
    kEnter(functions_[kSlot].load(), arguments...);
  }

  static inline std::atomic<void*> functions_[kCount];
};

template <class L, class Count>
[[gnu::noinline]] void EnterUserFunction(void* function, void* in, void* inout, Count* count,
                                         MPI_Datatype* type) {
  auto own = L::Out(*type);
  Call(function, in, inout, count, &own);
}

template <class L, class Count>
auto UserFunction(void* function) {
  return EntryPoints<EnterUserFunction<L, Count>, 128, void*, void*, Count*, MPI_Datatype*>::For(
      function, "reduction operations");
}

template <class L, class H>
[[gnu::noinline]] void EnterErrhandler(void* function, H* handle, int* code) {
  auto own = L::Out(*handle);
  int own_code = ToAbi<Kind::kError>(*code);
  Call(function, &own, &own_code);
  *code = FromAbi<Kind::kError>(own_code);
}

template <class L, class H>
auto ErrhandlerFunction(void* function) {
  const auto entry =
      EntryPoints<EnterErrhandler<L, H>, 32, H*, int*>::For(function, "error handlers");
  return reinterpret_cast<void (*)(H*, int*, ...)>(reinterpret_cast<void*>(entry));
}

}  // namespace ingot::bindings
