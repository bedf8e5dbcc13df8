#include "core/mpi/common/errors.h"

#include <cstdlib>
#include <new>
#include <stdexcept>

#include "core/base/text.h"
#include "core/io/file.h"
#include "core/mpi/common/arguments.h"
#include "core/mpi/common/error_texts.h"
#include "core/mpi/common/sessions.h"
#include "core/window/window.h"

namespace ingot::mpi {
namespace {

[[noreturn]] void EndJob(const char* call, const Error& error) {
  const std::string line =
      absl::StrCat(call, ": ", error.message, " (", ErrorName(error.code), ")");
  const int exit_code = error.code > 0 && error.code < 126 ? error.code : 1;
  if (Runtime* runtime = Runtime::Current()) runtime->worker().Abort(exit_code, line);
  const char* rank = std::getenv("PMI_RANK");
  Say(absl::StrCat("rank ", rank != nullptr ? rank : "0", ": ", line));
  std::exit(exit_code);
}

// An error that belongs to no object goes to MPI_COMM_SELF. Before MPI 4 it went to
// MPI_COMM_WORLD, which is the only handler that programs of that age set.
MPI_Comm DefaultErrorComm() {
  const Communicator* self = FindComm(MPI_COMM_SELF);
  return self != nullptr && self->annotations.errhandler ? MPI_COMM_SELF : MPI_COMM_WORLD;
}

// Returns the handler, and stores the handle that it is to be called with.
Ref<Errhandler> HandlerOf(const ErrorObject& object, void** handle) {
  if (object.handler != MPI_ERRHANDLER_NULL) {
    auto* own = FindObject<Errhandler>(object.handler);
    *handle = own != nullptr && own->owner == ObjectKind::kSession
                  ? static_cast<void*>(MPI_SESSION_NULL)
                  : MPI_COMM_NULL;
    return own != nullptr                        ? own
           : object.handler == MPI_ERRORS_RETURN ? ErrhandlerOf(object.handler)
                                                 : nullptr;
  }
  if (const auto* window = FindObject<Window>(*handle = object.win))
    return window->annotations.errhandler;
  if (const auto* session = FindObject<Session>(*handle = object.session))
    return session->annotations.errhandler;
  if (const auto* file = FindObject<File>(*handle = object.file))
    return file->annotations.errhandler;
  if (object.file != nullptr) {
    *handle = MPI_FILE_NULL;
    return NullFileAnnotations().errhandler;
  }
  MPI_Comm home = Runtime::Current() != nullptr && FindComm(object.comm) != nullptr
                      ? object.comm
                      : DefaultErrorComm();
  *handle = home;
  return FindComm(home) != nullptr
             ? FindComm(home)->annotations.errhandler
             : InitialHandler(Settings::FromEnvironment().value_or(Settings()));
}

}  // namespace

// A predefined handler is wrapped too, so that each owner has just one field for it.
Ref<Errhandler> ErrhandlerOf(MPI_Errhandler handle) {
  if (handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT || handle == MPI_ERRORS_RETURN) {
    Ref<Errhandler> wrapped = Make<Errhandler>();
    wrapped->predefined = handle;
    return wrapped;
  }
  auto* handler = FindObject<Errhandler>(handle);
  Require(handler != nullptr, MPI_ERR_ERRHANDLER, "errhandler is not an error handler");
  return handler;
}

int CallErrhandler(const char* call, const ErrorObject& object, const Error& error) {
  void* handle = nullptr;
  const Ref<Errhandler> handler = HandlerOf(object, &handle);
  if (handler && handler->predefined == MPI_ERRORS_RETURN) return error.code;
  if (!handler || handler->predefined != MPI_ERRHANDLER_NULL) EndJob(call, error);
  int code = error.code;
  // `handler` keeps the function alive if another thread replaces it.
  const LibraryLock::Released released;
  handler->function(&handle, &code);
  return code;
}

// An exception that one of the program's callbacks threw is not caught here.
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

Ref<Errhandler> ErrhandlerFor(ObjectKind owner, MPI_Errhandler handle) {
  Ref<Errhandler> handler = ErrhandlerOf(handle);
  Require(handler->function == nullptr || handler->owner == owner, MPI_ERR_ERRHANDLER,
          "errhandler was made for another kind of object");
  return handler;
}

Ref<Errhandler> InitialHandler(const Settings& settings) {
  const InitialErrhandler choice = settings.initial_errhandler;
  if (choice == InitialErrhandler::kFatal) return {};
  return ErrhandlerOf(choice == InitialErrhandler::kAbort ? MPI_ERRORS_ABORT : MPI_ERRORS_RETURN);
}

Annotations& NullFileAnnotations() {
  static auto* annotations = new Annotations{.errhandler = ErrhandlerOf(MPI_ERRORS_RETURN)};
  return *annotations;
}

int Raise(const char* call, const ErrorObject& object) {
  const ErrorOn error = Caught();
  if (error.thrown) {
    Forget(error.thrown);
    std::rethrow_exception(error.thrown);
  }
  LastReturnedError() = {error.code, absl::StrCat(call, ": ", error.message)};
  return CallErrhandler(
      call, error.comm ? ErrorObject{HandleOf(*error.comm)} : error.other.value_or(object), error);
}

}  // namespace ingot::mpi
