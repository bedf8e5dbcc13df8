// The shared library has a private copy of the unwinder, which sets itself up only when it starts
// an unwinding. An exception from the program's callback is started by another copy, and this one
// would abort on resuming it.
#include <unwind.h>

namespace ingot {
namespace {

[[gnu::constructor]] void PrepareUnwinder() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

}  // namespace
}  // namespace ingot
