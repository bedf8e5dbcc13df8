// The environment, error handling, info objects, sessions and the process model.
#include <unistd.h>

#include <cstring>
#include <string>

#include "tests/api/checks.h"
#include "tests/mpi/temporary_file.h"

namespace ingot::test {
namespace {

API_TEST(Environment, Inquiries) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  char host[MPI_MAX_PROCESSOR_NAME] = "";
  int n[2];
  MPI_Info info;
  MPI_Comm parent;
  OK(MPI_Get_version, &n[0], &n[1]);
  EqualInts(n, {5, 0});
  OK(MPI_Get_library_version, text, n);
  True(n[0] > 0 && text[n[0] - 1] != '\0' && text[n[0]] == '\0');
  OK(MPI_Get_processor_name, text, n);
  gethostname(host, sizeof host - 1);
  EqualText(text, host);
  Equal(n[0], std::strlen(host));
  OK(MPI_Get_hw_resource_info, &info);
  ConsumeInfo(info, "mpi_shared_memory", "true");
  OK(MPI_Initialized, &n[0]);
  OK(MPI_Finalized, &n[1]);
  EqualInts(n, {1, 0});
  OK(MPI_Query_thread, &n[0]);
  OK(MPI_Is_thread_main, &n[1]);
  EqualInts(n, {MPI_THREAD_SINGLE, 1});
  OK(MPI_Comm_get_parent, &parent);
  Equal(parent, MPI_COMM_NULL);
  OK(MPI_Pcontrol, 1);
  const double before = VALUE(MPI_Wtime);
  usleep(2000);
  True(VALUE(MPI_Wtime) - before >= 0.001);
  True(VALUE(MPI_Wtick) > 0 && VALUE(MPI_Wtick) < 1);
  FAILS(MPI_ERR_ARG, MPI_Get_version, nullptr, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Get_library_version, nullptr, n);
  FAILS(MPI_ERR_ARG, MPI_Get_processor_name, nullptr, n);
  FAILS(MPI_ERR_ARG, MPI_Get_hw_resource_info, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Initialized, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Finalized, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Query_thread, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Is_thread_main, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Comm_get_parent, nullptr);
  FAILS(MPI_ERR_OTHER, MPI_Init, nullptr, nullptr);
  FAILS(MPI_ERR_OTHER, MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SINGLE, n);
}

API_TEST(Environment, Memory) {
  char* base = nullptr;
  MPI_Info info = InfoWith("mpi_minimum_memory_alignment", "4096");
  OK(MPI_Alloc_mem, 100, info, &base);
  Equal(reinterpret_cast<uintptr_t>(base) % 4096, 0);
  std::memset(base, 1, 100);
  OK(MPI_Free_mem, base);
  FAILS(MPI_ERR_SIZE, MPI_Alloc_mem, -1, MPI_INFO_NULL, &base);
  MPI_Info_free(&info);
}

const void* handled_object = nullptr;
int handled_code = MPI_SUCCESS;

template <class Handle>
void NoteError(Handle* object, int* code, ...) {
  handled_object = *object;
  handled_code = *code;
}

#define HANDLES_ERRORS(Kind, object, invalid, error)                               \
  do {                                                                             \
    MPI_Errhandler made;                                                           \
    MPI_Errhandler got;                                                            \
    OK(Kind##_create_errhandler, NoteError, &made);                                \
    OK(Kind##_set_errhandler, object, made);                                       \
    OK(Kind##_get_errhandler, object, &got);                                       \
    Equal(got, made);                                                              \
    OK(MPI_Errhandler_free, &got);                                                 \
    OK(MPI_Errhandler_free, &made);                                                \
    FAILS(MPI_ERR_ERRHANDLER, MPI_Errhandler_free, &made);                         \
    OK(Kind##_call_errhandler, object, MPI_ERR_IO);                                \
    True(handled_object == (object) && handled_code == MPI_ERR_IO);                \
    FAILS(MPI_ERR_ERRHANDLER, Kind##_set_errhandler, object, MPI_ERRHANDLER_NULL); \
    Equal(handled_code, MPI_ERR_ERRHANDLER);                                       \
    FAILS(error, Kind##_get_errhandler, invalid, &got);                            \
    FAILS(error, Kind##_call_errhandler, invalid, MPI_ERR_IO);                     \
    FAILS(MPI_ERR_ARG, Kind##_create_errhandler, nullptr, &made);                  \
  } while (false)

API_TEST(Environment, ErrorHandlers) {
  const TemporaryFile temporary;
  MPI_File file = temporary.Open(MPI_MODE_CREATE | MPI_MODE_RDWR);
  MPI_Comm comm;
  MPI_Win win;
  MPI_Session session;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  HANDLES_ERRORS(MPI_Comm, comm, MPI_COMM_NULL, MPI_ERR_COMM);
  HANDLES_ERRORS(MPI_Win, win, MPI_WIN_NULL, MPI_ERR_WIN);
  // MPI_FILE_NULL has a handler, so it is no invalid argument here.
  HANDLES_ERRORS(MPI_File, file, MPI_File_fromint(1), MPI_ERR_FILE);
  HANDLES_ERRORS(MPI_Session, session, MPI_SESSION_NULL, MPI_ERR_SESSION);
  MPI_Session_finalize(&session);
  MPI_Win_free(&win);
  MPI_Comm_free(&comm);
  MPI_File_close(&file);
}

API_TEST(Environment, MatchedReceiveUsesItsCommunicator) {
  MPI_Comm comm;
  MPI_Errhandler handler;
  MPI_Request send;
  MPI_Message message;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Comm_create_errhandler(NoteError, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  MPI_Isend(nullptr, 0, MPI_INT, 0, 0, comm, &send);
  MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
  handled_object = nullptr;
  FAILS_C(MPI_ERR_COUNT, MPI_Mrecv, nullptr, -1, MPI_INT, &message, MPI_STATUS_IGNORE);
  Equal(handled_object, comm);
  OK_C(MPI_Mrecv, nullptr, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
  Complete(&send);
  MPI_Comm_free(&comm);
}

API_TEST(Environment, ErrorCodes) {
  char text[MPI_MAX_ERROR_STRING];
  int error_class = 0;
  int code = 0;
  int value = 0;
  OK(MPI_Add_error_class, &error_class);
  True(error_class > MPI_ERR_LASTCODE);
  OK(MPI_Add_error_code, error_class, &code);
  OK(MPI_Error_class, code, &value);
  Equal(value, error_class);
  OK(MPI_Add_error_string, code, "mine");
  OK(MPI_Error_string, code, text, &value);
  EqualText(text, "mine");
  Equal(value, 4);
  OK(MPI_Remove_error_string, code);
  OK(MPI_Error_string, code, text, &value);
  EqualText(text, "");
  FAILS(MPI_ERR_ARG, MPI_Remove_error_class, error_class);
  OK(MPI_Remove_error_code, code);
  OK(MPI_Remove_error_class, error_class);
  FAILS(MPI_ERR_ARG, MPI_Error_class, code, &value);
  FAILS(MPI_ERR_ARG, MPI_Error_string, code, text, &value);
  FAILS(MPI_ERR_ARG, MPI_Add_error_class, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Add_error_code, error_class, &code);
  FAILS(MPI_ERR_ARG, MPI_Add_error_string, MPI_ERR_IO, "mine");
  FAILS(MPI_ERR_ARG, MPI_Remove_error_string, MPI_ERR_IO);
  FAILS(MPI_ERR_ARG, MPI_Remove_error_code, MPI_ERR_IO);
}

API_TEST(Environment, ErrorStringsAreChecked) {
  int code = 0;
  OK(MPI_Add_error_code, MPI_ERR_IO, &code);
  FAILS(MPI_ERR_ARG, MPI_Remove_error_string, code);
  FAILS(MPI_ERR_ARG, MPI_Add_error_string, code,
        std::string(MPI_MAX_ERROR_STRING + 1, 'x').c_str());
  OK(MPI_Remove_error_code, code);
}

API_TEST(Environment, Info) {
  char text[MPI_MAX_INFO_KEY];
  int length = 3;
  int flag = 0;
  MPI_Info info;
  MPI_Info copy;
  OK(MPI_Info_create, &info);
  OK(MPI_Info_set, info, "key", "old");
  OK(MPI_Info_set, info, "key", "value");
  OK(MPI_Info_get_string, info, "key", &length, text, &flag);
  True(flag && length == 6);
  EqualText(text, "va");
  OK(MPI_Info_get, info, "key", 3, text, &flag);
  EqualText(text, "val");
  OK(MPI_Info_get_valuelen, info, "key", &length, &flag);
  Equal(length, 5);
  OK(MPI_Info_get_nthkey, info, 0, text);
  EqualText(text, "key");
  OK(MPI_Info_dup, info, &copy);
  OK(MPI_Info_delete, info, "key");
  OK(MPI_Info_get_nkeys, info, &length);
  Equal(length, 0);
  ConsumeInfo(copy, "key", "value");
  OK(MPI_Info_create_env, 0, nullptr, &copy);
  ConsumeInfo(copy, "maxprocs", std::to_string(ranks).c_str());
  FAILS(MPI_ERR_INFO_NOKEY, MPI_Info_delete, info, "key");
  FAILS(MPI_ERR_INFO_KEY, MPI_Info_set, info, std::string(MPI_MAX_INFO_KEY + 1, 'k').c_str(),
        "value");
  FAILS(MPI_ERR_INFO_VALUE, MPI_Info_set, info, "key",
        std::string(MPI_MAX_INFO_VAL + 1, 'v').c_str());
  FAILS(MPI_ERR_ARG, MPI_Info_get_nthkey, info, 0, text);
  OK(MPI_Info_free, &info);
  FAILS(MPI_ERR_INFO, MPI_Info_free, &info);
  FAILS(MPI_ERR_INFO, MPI_Info_get_string, MPI_INFO_NULL, "key", &length, text, &flag);
  FAILS(MPI_ERR_INFO, MPI_Info_get, MPI_INFO_NULL, "key", 3, text, &flag);
  FAILS(MPI_ERR_INFO, MPI_Info_get_valuelen, MPI_INFO_NULL, "key", &length, &flag);
  FAILS(MPI_ERR_INFO, MPI_Info_get_nkeys, MPI_INFO_NULL, &length);
  FAILS(MPI_ERR_INFO, MPI_Info_dup, MPI_INFO_NULL, &copy);
  FAILS(MPI_ERR_ARG, MPI_Info_create, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Info_create_env, 0, nullptr, nullptr);
}

API_TEST(Environment, Sessions) {
  char name[MPI_MAX_PSET_NAME_LEN];
  int count = 0;
  int length = sizeof name;
  MPI_Session session;
  MPI_Info info;
  MPI_Group group;
  MPI_Comm comm;
  FAILS(MPI_ERR_ARG, MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, nullptr);
  OK(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  OK(MPI_Session_get_info, session, &info);
  ConsumeInfo(info, "thread_level", "MPI_THREAD_SERIALIZED");
  OK(MPI_Session_get_num_psets, session, MPI_INFO_NULL, &count);
  Equal(count, 2);
  OK(MPI_Session_get_nth_pset, session, MPI_INFO_NULL, 0, &length, name);
  EqualText(name, "mpi://WORLD");
  OK(MPI_Session_get_pset_info, session, name, &info);
  ConsumeInfo(info, "mpi_size", std::to_string(ranks).c_str());
  OK(MPI_Group_from_session_pset, session, name, &group);
  OK(MPI_Comm_create_from_group, group, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
  True(RankIn(comm) == me && SizeOf(comm) == ranks);
  MPI_Group_free(&group);

  char space[MPI_BSEND_OVERHEAD + sizeof(int)];
  void* address = nullptr;
  Number size;
  MPI_Request request;
  OK_C(MPI_Session_attach_buffer, session, space, sizeof space);
  FAILS_C(MPI_ERR_BUFFER, MPI_Session_attach_buffer, session, space, sizeof space);
  OK_C(MPI_Bsend, &me, 1, MPI_INT, next, 0, comm);
  MPI_Recv(&count, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
  Equal(count, previous);
  OK(MPI_Session_iflush_buffer, session, &request);
  Complete(&request);
  OK(MPI_Session_flush_buffer, session);
  OK_C(MPI_Session_detach_buffer, session, &address, size);
  True(address == space && size.value() == sizeof space);
  MPI_Comm_disconnect(&comm);

  FAILS(MPI_ERR_ARG, MPI_Session_get_nth_pset, session, MPI_INFO_NULL, 2, &length, name);
  FAILS(MPI_ERR_ARG, MPI_Session_get_pset_info, session, "mpi://NOTHING", &info);
  FAILS(MPI_ERR_ARG, MPI_Group_from_session_pset, session, "mpi://NOTHING", &group);
  FAILS(MPI_ERR_GROUP, MPI_Comm_create_from_group, MPI_GROUP_NULL, "tag", MPI_INFO_NULL,
        MPI_ERRORS_RETURN, &comm);
  OK(MPI_Session_finalize, &session);
  FAILS(MPI_ERR_SESSION, MPI_Session_finalize, &session);
  FAILS(MPI_ERR_SESSION, MPI_Session_get_info, MPI_SESSION_NULL, &info);
  FAILS(MPI_ERR_SESSION, MPI_Session_get_num_psets, MPI_SESSION_NULL, MPI_INFO_NULL, &count);
  FAILS(MPI_ERR_SESSION, MPI_Session_flush_buffer, MPI_SESSION_NULL);
  FAILS(MPI_ERR_SESSION, MPI_Session_iflush_buffer, MPI_SESSION_NULL, &request);
  FAILS_C(MPI_ERR_SESSION, MPI_Session_detach_buffer, MPI_SESSION_NULL, &address, size);
}

}  // namespace
}  // namespace ingot::test
