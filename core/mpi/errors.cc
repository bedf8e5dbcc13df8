// Error classes, codes and handlers.
#include "core/mpi/errors.h"

#include <cstdlib>
#include <map>
#include <new>
#include <stdexcept>

#include "core/base/text.h"
#include "core/mpi/arguments.h"
#include "core/mpi/error_texts.h"
#include "core/mpi/windows.h"

namespace ingot::mpi {
namespace {

struct UserCode {
  int error_class;
  std::string text;
};

std::map<int, UserCode>& UserCodes() {
  static auto* codes = new std::map<int, UserCode>;
  return *codes;
}

int last_code = MPI_ERR_LASTCODE;
int last_class = MPI_ERR_LASTCODE;

UserCode& UserCodeOf(int code) {
  const auto found = UserCodes().find(code);
  Require(found != UserCodes().end(), MPI_ERR_ARG, "errorcode ", code,
          " is not one that the program has added");
  return found->second;
}

// A predefined handler is wrapped too, so that each owner has just one field for it.
Ref<Errhandler> ErrhandlerOf(MPI_Errhandler handle) {
  if (handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT || handle == MPI_ERRORS_RETURN) {
    Ref<Errhandler> wrapped = Make<Errhandler>();
    wrapped->predefined = handle;
    return wrapped;
  }
  auto* handler = Pointee<Errhandler>(handle);
  Require(handler != nullptr, MPI_ERR_ERRHANDLER, "errhandler is not an error handler");
  return handler;
}

MPI_Errhandler IssueErrhandler(const Ref<Errhandler>& handler) {
  if (!handler) return MPI_ERRORS_ARE_FATAL;
  return handler->predefined != MPI_ERRHANDLER_NULL ? handler->predefined
                                                    : Issue<MPI_Errhandler>(handler);
}

[[noreturn]] void EndJob(const char* call, const Error& error) {
  const std::string line =
      absl::StrCat(call, ": ", error.message, " (", ErrorName(error.code), ")");
  const int exit_code = error.code > 0 && error.code < 126 ? error.code : 1;
  if (Engine* engine = Engine::Current()) engine->Abort(exit_code, line);
  const char* rank = std::getenv("PMI_RANK");
  Say(absl::StrCat("rank ", rank != nullptr ? rank : "0", ": ", line));
  std::exit(exit_code);
}

// An error that belongs to no object goes to MPI_COMM_SELF. Before MPI 4 it went to
// MPI_COMM_WORLD, which is the only handler that programs of that age set.
MPI_Comm HomeOfStrayErrors() {
  const Communicator* self = FindComm(MPI_COMM_SELF);
  return self != nullptr && self->annotations.errhandler ? MPI_COMM_SELF : MPI_COMM_WORLD;
}

void Dispatch(const char* call, Culprit culprit, const Error& error) {
  const Window* window = Pointee<Window>(culprit.window);
  const Communicator* comm = Engine::Current() != nullptr ? FindComm(culprit.comm) : nullptr;
  if (comm == nullptr) comm = FindComm(culprit.comm = HomeOfStrayErrors());
  Ref<Errhandler> handler;
  if (window != nullptr || comm != nullptr)
    handler = (window != nullptr ? window->annotations : comm->annotations).errhandler;
  if (handler && handler->predefined == MPI_ERRORS_RETURN) return;
  if (!handler || handler->predefined != MPI_ERRHANDLER_NULL) EndJob(call, error);
  int code = error.code;
  const LibraryLock::Released released;
  window != nullptr ? handler->on_window(&culprit.window, &code)
                    : handler->on_communicator(&culprit.comm, &code);
}

// The program's own exceptions, from its callbacks, pass on.
ErrorOn Caught() {
  try {
    throw;
  } catch (const ErrorOn& error) {
    return error;
  } catch (const Error& error) {
    return {error};
  } catch (const std::bad_alloc&) {
    return {{MPI_ERR_NO_MEM, "out of memory"}};
  } catch (const std::length_error&) {
    return {{MPI_ERR_NO_MEM, "out of memory"}};
  }
}

}  // namespace

int* LastUsedErrorCode() { return &last_class; }

int Raise(const char* call, Culprit culprit) {
  const ErrorOn error = Caught();
  if (error.comm) culprit.comm = HandleOf(*error.comm);
  Dispatch(call, culprit, error);
  return error.code;
}

void Error_class(int errorcode, int* errorclass) {
  Need(errorclass, "errorclass") =
      IsErrorClass(errorcode) ? errorcode : UserCodeOf(errorcode).error_class;
}
INGOT_EXPORT(Error_class, 2);

void Error_string(int errorcode, char* string, int* resultlen) {
  Need(resultlen, "resultlen") =
      CopyString(IsErrorClass(errorcode) ? ErrorText(errorcode) : UserCodeOf(errorcode).text,
                 string, MPI_MAX_ERROR_STRING, "string");
}
INGOT_EXPORT(Error_string, 3);

void Add_error_class(int* errorclass) {
  Need(errorclass, "errorclass") = last_class = ++last_code;
  UserCodes()[last_code] = {last_code};
}
INGOT_EXPORT(Add_error_class, 1);

void Add_error_code(int errorclass, int* errorcode) {
  Require(IsErrorClass(errorclass) || UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG,
          "errorclass ", errorclass, " is a code, not a class");
  Need(errorcode, "errorcode") = ++last_code;
  UserCodes()[last_code] = {errorclass};
}
INGOT_EXPORT(Add_error_code, 2);

void Add_error_string(int errorcode, const char* string) {
  UserCodeOf(errorcode).text = &Need(string, "string");
}
INGOT_EXPORT(Add_error_string, 2);

void Remove_error_string(int errorcode) { UserCodeOf(errorcode).text.clear(); }
INGOT_EXPORT(Remove_error_string, 1);

void Remove_error_code(int errorcode) {
  Require(UserCodeOf(errorcode).error_class != errorcode, MPI_ERR_ARG, "errorcode ", errorcode,
          " is a class");
  UserCodes().erase(errorcode);
}
INGOT_EXPORT(Remove_error_code, 1);

void Remove_error_class(int errorclass) {
  Require(UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG, "errorclass ", errorclass,
          " is a code");
  int largest_other = MPI_ERR_LASTCODE;
  for (const auto& [code, entry] : UserCodes()) {
    if (code == errorclass) continue;
    Require(entry.error_class != errorclass, MPI_ERR_ARG, "errorclass ", errorclass,
            " still has code ", code);
    if (entry.error_class == code) largest_other = code;
  }
  UserCodes().erase(errorclass);
  last_class = largest_other;
}
INGOT_EXPORT(Remove_error_class, 1);

void Comm_create_errhandler(MPI_Comm_errhandler_function* function, MPI_Errhandler* errhandler) {
  Ref<Errhandler> handler = Make<Errhandler>();
  handler->on_communicator = &Need(function, "function");
  Need(errhandler, "errhandler") = IssueErrhandler(handler);
}
INGOT_EXPORT(Comm_create_errhandler, 2);

void Win_create_errhandler(MPI_Win_errhandler_function* function, MPI_Errhandler* errhandler) {
  Ref<Errhandler> handler = Make<Errhandler>();
  handler->on_window = &Need(function, "function");
  Need(errhandler, "errhandler") = IssueErrhandler(handler);
}
INGOT_EXPORT(Win_create_errhandler, 2);

void Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler) {
  const Ref<Errhandler> handler = ErrhandlerOf(errhandler);
  Require(handler->on_window == nullptr, MPI_ERR_ERRHANDLER, "errhandler was made for windows");
  CommOf(comm).annotations.errhandler = handler;
}
INGOT_EXPORT(Comm_set_errhandler, 2);

void Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler) {
  const Ref<Errhandler> handler = ErrhandlerOf(errhandler);
  Require(handler->on_communicator == nullptr, MPI_ERR_ERRHANDLER,
          "errhandler was made for communicators");
  WindowOf(win).annotations.errhandler = handler;
}
INGOT_EXPORT(Win_set_errhandler, 2);

void Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* errhandler) {
  Need(errhandler, "errhandler") = IssueErrhandler(CommOf(comm).annotations.errhandler);
}
INGOT_EXPORT(Comm_get_errhandler, 2);

void Win_get_errhandler(MPI_Win win, MPI_Errhandler* errhandler) {
  Need(errhandler, "errhandler") = IssueErrhandler(WindowOf(win).annotations.errhandler);
}
INGOT_EXPORT(Win_get_errhandler, 2);

void Comm_call_errhandler(MPI_Comm comm, int errorcode) {
  CommOf(comm);
  Dispatch("MPI_Comm_call_errhandler", {.comm = comm}, {errorcode, "the program raised an error"});
}
INGOT_EXPORT(Comm_call_errhandler, 2);

void Win_call_errhandler(MPI_Win win, int errorcode) {
  WindowOf(win);
  Dispatch("MPI_Win_call_errhandler", {.window = win}, {errorcode, "the program raised an error"});
}
INGOT_EXPORT(Win_call_errhandler, 2);

void Errhandler_free(MPI_Errhandler* errhandler) {
  const Ref<Errhandler> handler = ErrhandlerOf(Need(errhandler, "errhandler"));
  if (!IsPredefined(*errhandler)) handler->Release();
  *errhandler = MPI_ERRHANDLER_NULL;
}
INGOT_EXPORT(Errhandler_free, 1);

}  // namespace ingot::mpi
