#include "core/mpi/common/error_texts.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "mpi.h"

namespace ingot::mpi {
namespace {

struct Words {
  const char* name;
  const char* meaning;
};

// In the order of their values.
constexpr Words kClasses[] = {
    {"MPI_SUCCESS", "no error"},
    {"MPI_ERR_BUFFER", "invalid buffer"},
    {"MPI_ERR_COUNT", "invalid count"},
    {"MPI_ERR_TYPE", "invalid datatype"},
    {"MPI_ERR_TAG", "invalid tag"},
    {"MPI_ERR_COMM", "invalid communicator"},
    {"MPI_ERR_RANK", "invalid rank"},
    {"MPI_ERR_REQUEST", "invalid request"},
    {"MPI_ERR_ROOT", "invalid root"},
    {"MPI_ERR_GROUP", "invalid group"},
    {"MPI_ERR_OP", "invalid reduction operation"},
    {"MPI_ERR_TOPOLOGY", "invalid topology"},
    {"MPI_ERR_DIMS", "invalid dimensions"},
    {"MPI_ERR_ARG", "invalid argument"},
    {"MPI_ERR_UNKNOWN", "unknown error"},
    {"MPI_ERR_TRUNCATE", "message truncated"},
    {"MPI_ERR_OTHER", "error of no other class"},
    {"MPI_ERR_INTERN", "internal error"},
    {"MPI_ERR_PENDING", "request still pending"},
    {"MPI_ERR_IN_STATUS", "the error is in a status"},
    {"MPI_ERR_ACCESS", "permission denied"},
    {"MPI_ERR_AMODE", "invalid access mode"},
    {"MPI_ERR_ASSERT", "invalid assertion"},
    {"MPI_ERR_BAD_FILE", "invalid file name"},
    {"MPI_ERR_BASE", "invalid base address"},
    {"MPI_ERR_CONVERSION", "data conversion failed"},
    {"MPI_ERR_DISP", "invalid displacement"},
    {"MPI_ERR_DUP_DATAREP", "data representation already defined"},
    {"MPI_ERR_FILE_EXISTS", "file exists"},
    {"MPI_ERR_FILE_IN_USE", "file in use"},
    {"MPI_ERR_FILE", "invalid file handle"},
    {"MPI_ERR_INFO_KEY", "invalid info key"},
    {"MPI_ERR_INFO_NOKEY", "no such info key"},
    {"MPI_ERR_INFO_VALUE", "invalid info value"},
    {"MPI_ERR_INFO", "invalid info object"},
    {"MPI_ERR_IO", "input or output failed"},
    {"MPI_ERR_KEYVAL", "invalid attribute key"},
    {"MPI_ERR_LOCKTYPE", "invalid lock type"},
    {"MPI_ERR_NAME", "no such service name"},
    {"MPI_ERR_NO_MEM", "out of memory"},
    {"MPI_ERR_NOT_SAME", "arguments differ between ranks"},
    {"MPI_ERR_NO_SPACE", "no space left"},
    {"MPI_ERR_NO_SUCH_FILE", "no such file"},
    {"MPI_ERR_PORT", "invalid port name"},
    {"MPI_ERR_QUOTA", "quota exceeded"},
    {"MPI_ERR_READ_ONLY", "read-only file"},
    {"MPI_ERR_RMA_ATTACH", "memory cannot be attached"},
    {"MPI_ERR_RMA_CONFLICT", "conflicting accesses to a window"},
    {"MPI_ERR_RMA_RANGE", "access outside the window"},
    {"MPI_ERR_RMA_SHARED", "memory cannot be shared"},
    {"MPI_ERR_RMA_SYNC", "wrong synchronisation of a window"},
    {"MPI_ERR_SERVICE", "invalid service"},
    {"MPI_ERR_SIZE", "invalid size"},
    {"MPI_ERR_SPAWN", "cannot start processes"},
    {"MPI_ERR_UNSUPPORTED_DATAREP", "unsupported data representation"},
    {"MPI_ERR_UNSUPPORTED_OPERATION", "unsupported operation"},
    {"MPI_ERR_WIN", "invalid window"},
    {"MPI_ERR_RMA_FLAVOR", "wrong kind of window"},
    {"MPI_ERR_PROC_ABORTED", "a peer has aborted"},
    {"MPI_ERR_VALUE_TOO_LARGE", "value too large"},
    {"MPI_ERR_SESSION", "invalid session"},
    {"MPI_ERR_ERRHANDLER", "invalid error handler"},
    {"MPI_ERR_ABI", "ABI mismatch"},
};
static_assert(std::size(kClasses) == MPI_ERR_ABI + 1);

constexpr const char* kToolClasses[] = {
    "CANNOT_INIT",   "NOT_ACCESSIBLE",    "NOT_INITIALIZED", "NOT_SUPPORTED",    "MEMORY",
    "INVALID",       "INVALID_INDEX",     "INVALID_ITEM",    "INVALID_SESSION",  "INVALID_HANDLE",
    "INVALID_NAME",  "OUT_OF_HANDLES",    "OUT_OF_SESSIONS", "CVAR_SET_NOT_NOW", "CVAR_SET_NEVER",
    "PVAR_NO_WRITE", "PVAR_NO_STARTSTOP", "PVAR_NO_ATOMIC"};
static_assert(std::size(kToolClasses) == MPI_T_ERR_PVAR_NO_ATOMIC - MPI_T_ERR_CANNOT_INIT + 1);

constexpr Words kFaultClasses[] = {
    {"MPIX_ERR_PROC_FAILED", "a process has failed"},
    {"MPIX_ERR_PROC_FAILED_PENDING", "a process has failed, and the request is still pending"},
    {"MPIX_ERR_REVOKED", "communicator revoked"},
};

const Words* WordsFor(int code) {
  if (code >= MPIX_ERR_PROC_FAILED && code <= MPIX_ERR_REVOKED)
    return &kFaultClasses[code - MPIX_ERR_PROC_FAILED];
  return code >= 0 && code < std::ssize(kClasses) ? &kClasses[code] : nullptr;
}

bool IsToolClass(int code) {
  return code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC;
}

}  // namespace

bool IsErrorClass(int code) { return WordsFor(code) != nullptr || IsToolClass(code); }

std::string ErrorName(int code) {
  if (IsToolClass(code))
    return absl::StrCat("MPI_T_ERR_", kToolClasses[code - MPI_T_ERR_CANNOT_INIT]);
  return IsErrorClass(code) ? WordsFor(code)->name : absl::StrCat("error code ", code);
}

std::string ErrorText(int error_class) {
  return absl::StrCat(
      ErrorName(error_class), ": ",
      IsToolClass(error_class) ? "an error of the tool interface" : WordsFor(error_class)->meaning);
}

}  // namespace ingot::mpi
