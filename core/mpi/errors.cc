// Error handlers.
#include "core/mpi/errors.h"

#include <cstdlib>
#include <new>
#include <stdexcept>

#include "core/base/text.h"
#include "core/mpi/arguments.h"
#include "core/mpi/error_texts.h"
#include "core/mpi/files.h"
#include "core/mpi/sessions.h"
#include "core/mpi/windows.h"

namespace ingot::mpi {
namespace {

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

// Returns the handler, and stores the handle that it is to be called with.
Ref<Errhandler> HandlerOf(const Culprit& culprit, void** handle) {
  if (culprit.handler != MPI_ERRHANDLER_NULL) {
    auto* own = Pointee<Errhandler>(culprit.handler);
    *handle = own != nullptr && own->owner == Species::kSession
                  ? static_cast<void*>(MPI_SESSION_NULL)
                  : MPI_COMM_NULL;
    return own != nullptr                         ? own
           : culprit.handler == MPI_ERRORS_RETURN ? ErrhandlerOf(culprit.handler)
                                                  : nullptr;
  }
  if (const auto* window = Pointee<Window>(*handle = culprit.window))
    return window->annotations.errhandler;
  if (const auto* session = Pointee<Session>(*handle = culprit.session))
    return session->annotations.errhandler;
  if (const auto* file = Pointee<File>(*handle = culprit.file)) return file->annotations.errhandler;
  if (culprit.file != nullptr) {
    *handle = MPI_FILE_NULL;
    return NullFileAnnotations().errhandler;
  }
  MPI_Comm home = Engine::Current() != nullptr && FindComm(culprit.comm) != nullptr
                      ? culprit.comm
                      : HomeOfStrayErrors();
  *handle = home;
  return FindComm(home) != nullptr ? FindComm(home)->annotations.errhandler : nullptr;
}

// Returns the code for the call to return, which the program's handler may have changed.
int Dispatch(const char* call, const Culprit& culprit, const Error& error) {
  void* handle = nullptr;
  const Ref<Errhandler> handler = HandlerOf(culprit, &handle);
  if (handler && handler->predefined == MPI_ERRORS_RETURN) return error.code;
  if (!handler || handler->predefined != MPI_ERRHANDLER_NULL) EndJob(call, error);
  int code = error.code;
  // `handler` keeps the function alive if another thread replaces it.
  const LibraryLock::Released released;
  handler->function(&handle, &code);
  return code;
}

Annotations& AnnotationsOf(MPI_Comm comm) { return CommOf(comm).annotations; }
Annotations& AnnotationsOf(MPI_Win win) { return WindowOf(win).annotations; }
Annotations& AnnotationsOf(MPI_Session session) { return SessionOf(session).annotations; }
Annotations& AnnotationsOf(MPI_File file) {
  return file == MPI_FILE_NULL ? NullFileAnnotations() : FileOf(file).annotations;
}

// The four calls that each kind of object has.
template <class Handle, Species kOwner>
struct Handlers {
  static void Create(void (*function)(Handle*, int*, ...), MPI_Errhandler* errhandler) {
    Ref<Errhandler> handler = Make<Errhandler>();
    handler->function =
        reinterpret_cast<decltype(Errhandler::function)>(&Need(function, "function"));
    handler->owner = kOwner;
    Need(errhandler, "errhandler") = IssueErrhandler(handler);
  }
  static void Set(Handle owner, MPI_Errhandler errhandler) {
    AnnotationsOf(owner).errhandler = ErrhandlerFor(kOwner, errhandler);
  }
  static void Get(Handle owner, MPI_Errhandler* errhandler) {
    Need(errhandler, "errhandler") = IssueErrhandler(AnnotationsOf(owner).errhandler);
  }
  static void Call(Handle owner, int errorcode) {
    AnnotationsOf(owner);
    Dispatch("call_errhandler", CulpritAmong(owner), {errorcode, "the program raised an error"});
  }
};

}  // namespace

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

Error& LastReturnedError() {
  thread_local Error last{MPI_SUCCESS};
  return last;
}

Ref<Errhandler> ErrhandlerFor(Species owner, MPI_Errhandler handle) {
  Ref<Errhandler> handler = ErrhandlerOf(handle);
  Require(handler->function == nullptr || handler->owner == owner, MPI_ERR_ERRHANDLER,
          "errhandler was made for another kind of object");
  return handler;
}

Annotations& NullFileAnnotations() {
  static auto* annotations = new Annotations{.errhandler = ErrhandlerOf(MPI_ERRORS_RETURN)};
  return *annotations;
}

int Raise(const char* call, const Culprit& culprit) {
  const ErrorOn error = Caught();
  if (error.thrown) std::rethrow_exception(error.thrown);
  LastReturnedError() = {error.code, absl::StrCat(call, ": ", error.message)};
  return Dispatch(call, error.comm ? Culprit{HandleOf(*error.comm)} : error.other.value_or(culprit),
                  error);
}

using OnComm = Handlers<MPI_Comm, Species::kCommunicator>;
INGOT_EXPORT_AS(Comm_create_errhandler, 2, OnComm::Create);
INGOT_EXPORT_AS(Comm_set_errhandler, 2, OnComm::Set);
INGOT_EXPORT_AS(Comm_get_errhandler, 2, OnComm::Get);
INGOT_EXPORT_AS(Comm_call_errhandler, 2, OnComm::Call);

using OnWin = Handlers<MPI_Win, Species::kWindow>;
INGOT_EXPORT_AS(Win_create_errhandler, 2, OnWin::Create);
INGOT_EXPORT_AS(Win_set_errhandler, 2, OnWin::Set);
INGOT_EXPORT_AS(Win_get_errhandler, 2, OnWin::Get);
INGOT_EXPORT_AS(Win_call_errhandler, 2, OnWin::Call);

using OnFile = Handlers<MPI_File, Species::kFile>;
INGOT_EXPORT_AS(File_create_errhandler, 2, OnFile::Create);
INGOT_EXPORT_AS(File_set_errhandler, 2, OnFile::Set);
INGOT_EXPORT_AS(File_get_errhandler, 2, OnFile::Get);
INGOT_EXPORT_AS(File_call_errhandler, 2, OnFile::Call);

using OnSession = Handlers<MPI_Session, Species::kSession>;
INGOT_EXPORT_AS(Session_create_errhandler, 2, OnSession::Create);
INGOT_EXPORT_AS(Session_set_errhandler, 2, OnSession::Set);
INGOT_EXPORT_AS(Session_get_errhandler, 2, OnSession::Get);
INGOT_EXPORT_AS(Session_call_errhandler, 2, OnSession::Call);

void Errhandler_free(MPI_Errhandler* errhandler) {
  const Ref<Errhandler> handler = ErrhandlerOf(Need(errhandler, "errhandler"));
  if (!IsPredefined(*errhandler)) handler->Release();
  *errhandler = MPI_ERRHANDLER_NULL;
}
INGOT_EXPORT(Errhandler_free, 1);

}  // namespace ingot::mpi
