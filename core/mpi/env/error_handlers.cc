// Creating, setting, getting and calling error handlers.
#include "core/mpi/common/errors.h"
#include "core/mpi/common/sessions.h"
#include "core/mpi/io/files.h"
#include "core/mpi/rma/windows.h"

namespace ingot::mpi {
namespace {

MPI_Errhandler RetainErrhandler(const Ref<Errhandler>& handler) {
  if (!handler) return MPI_ERRORS_ARE_FATAL;
  return handler->predefined != MPI_ERRHANDLER_NULL ? handler->predefined
                                                    : NewHandle<MPI_Errhandler>(handler);
}

Annotations& AnnotationsOf(MPI_Comm comm) { return CommOf(comm).annotations; }
Annotations& AnnotationsOf(MPI_Win win) { return WindowOf(win).annotations; }
Annotations& AnnotationsOf(MPI_Session session) { return SessionOf(session).annotations; }
Annotations& AnnotationsOf(MPI_File file) {
  return file == MPI_FILE_NULL ? NullFileAnnotations() : FileOf(file).annotations;
}

// The four calls that each kind of object has.
template <class Handle, ObjectKind kOwner, Handle ErrorObject::*kField>
struct Handlers {
  static void Create(void (*function)(Handle*, int*, ...), MPI_Errhandler* errhandler) {
    Ref<Errhandler> handler = Make<Errhandler>();
    handler->function =
        reinterpret_cast<decltype(Errhandler::function)>(&Need(function, "function"));
    handler->owner = kOwner;
    Need(errhandler, "errhandler") = RetainErrhandler(handler);
  }
  static void Set(Handle owner, MPI_Errhandler errhandler) {
    AnnotationsOf(owner).errhandler = ErrhandlerFor(kOwner, errhandler);
  }
  static void Get(Handle owner, MPI_Errhandler* errhandler) {
    Need(errhandler, "errhandler") = RetainErrhandler(AnnotationsOf(owner).errhandler);
  }
  static void Call(Handle owner, int errorcode) {
    AnnotationsOf(owner);
    ErrorObject object;
    object.*kField = owner;
    CallErrhandler("call_errhandler", object, {errorcode, "the program raised an error"});
  }
};

using OnComm = Handlers<MPI_Comm, ObjectKind::kCommunicator, &ErrorObject::comm>;
using OnWin = Handlers<MPI_Win, ObjectKind::kWindow, &ErrorObject::win>;
using OnFile = Handlers<MPI_File, ObjectKind::kFile, &ErrorObject::file>;
using OnSession = Handlers<MPI_Session, ObjectKind::kSession, &ErrorObject::session>;

}  // namespace

void Errhandler_free(MPI_Errhandler* errhandler) {
  const Ref<Errhandler> handler = ErrhandlerOf(Need(errhandler, "errhandler"));
  if (!IsPredefined(*errhandler)) handler->Release();
  *errhandler = MPI_ERRHANDLER_NULL;
}

}  // namespace ingot::mpi
