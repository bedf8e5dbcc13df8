#include "accel/cuda/ptx.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace ingot::accel {
namespace {

// Runs $BODY for each %i below %n, spread over the grid's x dimension.
constexpr const char* kLoop = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry run($PARAMETERS)
{
  .reg .pred %p, %q;
  .reg .u32 %block, %threads, %thread;
  .reg .u64 %i, %n, %step, %at, %left, %right, %out, %width, %row, %column, %down, %up;
  .reg .$REGISTER %x, %y;
  $START
  mov.u32 %threads, %ntid.x;
  mov.u32 %block, %nctaid.x;
  mul.wide.u32 %step, %block, %threads;
  mov.u32 %block, %ctaid.x;
  mul.wide.u32 %i, %block, %threads;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %at, %thread;
  add.u64 %i, %i, %at;
AGAIN:
  setp.ge.u64 %p, %i, %n;
  @%p ret;
  $BODY
  add.u64 %i, %i, %step;
  bra AGAIN;
}
)";

constexpr const char* kReductionStart = R"(
  ld.param.u64 %left, [left];
  ld.param.u64 %right, [right];
  ld.param.u64 %out, [out];
  ld.param.u64 %n, [count];
)";

constexpr const char* kReductionBody = R"(
  mad.lo.u64 %at, %i, $BYTES, %left;
  ld.global.$MEMORY %x, [%at];
  mad.lo.u64 %at, %i, $BYTES, %right;
  ld.global.$MEMORY %y, [%at];
  $COMBINE
  mad.lo.u64 %at, %i, $BYTES, %out;
  st.global.$MEMORY [%at], %x;
)";

static_assert(sizeof(Rows) == 48, "the kernel indexes the table");
constexpr const char* kCopyStart = R"(
  ld.param.u64 %at, [table];
  mov.u32 %block, %ctaid.y;
  mad.wide.u32 %at, %block, 48, %at;
  ld.global.u64 %left, [%at];
  ld.global.u64 %out, [%at+8];
  ld.global.u64 %width, [%at+16];
  ld.global.u64 %n, [%at+24];
  ld.global.u64 %down, [%at+32];
  ld.global.u64 %up, [%at+40];
)";

constexpr const char* kCopyBody = R"(
  div.u64 %row, %i, %width;
  rem.u64 %column, %i, %width;
  mad.lo.u64 %at, %row, %down, %left;
  mad.lo.u64 %at, %column, $BYTES, %at;
  ld.global.$MEMORY %x, [%at];
  mad.lo.u64 %at, %row, %up, %out;
  mad.lo.u64 %at, %column, $BYTES, %at;
  st.global.$MEMORY [%at], %x;
)";

// Narrow integers are widened as they are loaded.
std::string Specialise(const std::string& ptx, Number number) {
  const std::string kind(1, number.kind);
  const int bits = number.bytes == 8 ? 64 : 32;
  return absl::StrReplaceAll(ptx, {{"$REGISTER", absl::StrCat(kind, bits)},
                                   {"$BITS", absl::StrCat("b", bits)},
                                   {"$MEMORY", absl::StrCat(kind, 8 * number.bytes)},
                                   {"$BYTES", absl::StrCat(number.bytes)}});
}

std::string Loop(const char* parameters, const char* start, const std::string& body) {
  return absl::StrReplaceAll(kLoop,
                             {{"$PARAMETERS", parameters}, {"$START", start}, {"$BODY", body}});
}

// %x = %x OP %y. The minimum and maximum compare as the host does, which matters for NaN and -0.
std::string Combine(MPI_Op op, bool real) {
  const auto binary = [](const char* name) { return absl::StrCat(name, " %x, %x, %y;"); };
  const auto choose = [](const char* relation) {
    return absl::StrCat("setp.", relation, ".$REGISTER %p, %y, %x; selp.$REGISTER %x, %y, %x, %p;");
  };
  const auto logical = [](const char* name) {
    return absl::StrCat("setp.ne.$REGISTER %p, %x, 0; setp.ne.$REGISTER %q, %y, 0; ", name,
                        ".pred %p, %p, %q; selp.$REGISTER %x, 1, 0, %p;");
  };
  if (op == MPI_SUM) return binary(real ? "add.rn.$REGISTER" : "add.$REGISTER");
  if (op == MPI_PROD) return binary(real ? "mul.rn.$REGISTER" : "mul.lo.$REGISTER");
  if (op == MPI_MIN) return choose("lt");
  if (op == MPI_MAX) return choose("gt");
  if (real) return "";
  if (op == MPI_BAND) return binary("and.$BITS");
  if (op == MPI_BOR) return binary("or.$BITS");
  if (op == MPI_BXOR) return binary("xor.$BITS");
  if (op == MPI_LAND) return logical("and");
  if (op == MPI_LOR) return logical("or");
  return op == MPI_LXOR ? logical("xor") : "";
}

}  // namespace

std::string ReductionPtx(MPI_Op op, Number number) {
  const std::string combine = Combine(op, number.kind == Number::kFloat);
  if (combine.empty()) return "";
  return Specialise(
      Loop(".param .u64 left, .param .u64 right, .param .u64 out, .param .u64 count",
           kReductionStart, absl::StrReplaceAll(kReductionBody, {{"$COMBINE", combine}})),
      number);
}

std::string CopyPtx(int unit) {
  return Specialise(Loop(".param .u64 table", kCopyStart, kCopyBody), {Number::kUnsigned, unit});
}

}  // namespace ingot::accel
