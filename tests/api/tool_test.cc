// The tool information interface.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

API_TEST(Tool, RefusesCallsOutsideItsLifetime) {
  int n = 0;
  MPI_T_pvar_session session;
  FAILS(MPI_T_ERR_INVALID, MPI_T_init_thread, MPI_THREAD_SINGLE, nullptr);
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, &n);
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, &n);
  OK(MPI_T_finalize);
  OK(MPI_T_cvar_get_num, &n);
  OK(MPI_T_finalize);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_finalize);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_cvar_get_num, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_pvar_get_num, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_event_get_num, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_source_get_num, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_category_get_num, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_category_changed, &n);
  FAILS(MPI_T_ERR_NOT_INITIALIZED, MPI_T_pvar_session_create, &session);
}

API_TEST(Tool, ControlVariables) {
  char name[64];
  int length = sizeof name;
  int index = -1;
  int count = 0;
  int value = -1;
  MPI_Datatype type;
  MPI_T_cvar_handle handle;
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, &value);
  OK(MPI_T_cvar_get_index, "INGOT_SHM_DIRECT_COPY", &index);
  OK(MPI_T_cvar_get_info, index, name, &length, nullptr, &type, nullptr, nullptr, nullptr, &value,
     nullptr);
  EqualText(name, "INGOT_SHM_DIRECT_COPY");
  True(length == sizeof "INGOT_SHM_DIRECT_COPY" && type == MPI_INT &&
       value == MPI_T_BIND_NO_OBJECT);
  OK(MPI_T_cvar_handle_alloc, index, nullptr, &handle, &count);
  Equal(count, 1);
  OK(MPI_T_cvar_read, handle, &value);
  Equal(value, 1);
  FAILS(MPI_T_ERR_CVAR_SET_NOT_NOW, MPI_T_cvar_write, handle, &value);
  OK(MPI_T_cvar_handle_free, &handle);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_cvar_handle_free, &handle);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_cvar_read, handle, &value);
  OK(MPI_T_cvar_get_num, &count);
  True(index < count);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_cvar_get_info, count, nullptr, nullptr, nullptr, nullptr,
        nullptr, nullptr, nullptr, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_cvar_handle_alloc, count, nullptr, &handle, &value);
  FAILS(MPI_T_ERR_INVALID_NAME, MPI_T_cvar_get_index, "nothing", &index);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_enum_get_info, MPI_T_ENUM_NULL, &count, name, &length);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_enum_get_item, MPI_T_ENUM_NULL, 0, &value, name, &length);
  OK(MPI_T_finalize);
}

API_TEST(Tool, Categories) {
  char name[64];
  int length = sizeof name;
  int count = 0;
  int n[4];
  int indices[] = {-1, -1};
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, n);
  OK(MPI_T_category_changed, &n[0]);
  OK(MPI_T_category_changed, &n[1]);
  Equal(n[0], n[1]);
  OK(MPI_T_cvar_get_num, &count);
  OK(MPI_T_category_get_info, 0, name, &length, nullptr, nullptr, &n[0], &n[1], &n[2]);
  OK(MPI_T_category_get_num_events, 0, &n[3]);
  int variables = -1;
  OK(MPI_T_pvar_get_num, &variables);
  EqualInts(n, {count, variables, 0, 0});
  OK(MPI_T_category_get_index, name, n);
  Equal(n[0], 0);
  OK(MPI_T_category_get_events, 0, 2, indices);
  OK(MPI_T_category_get_categories, 0, 2, indices);
  EqualInts(indices, {-1, -1});
  OK(MPI_T_category_get_cvars, 0, 1, indices);
  EqualInts(indices, {0, -1});
  OK(MPI_T_category_get_pvars, 0, 2, indices);
  EqualInts(indices, {0, 1});
  OK(MPI_T_category_get_num, &count);
  Equal(count, 1);
  FAILS(MPI_T_ERR_INVALID_NAME, MPI_T_category_get_index, "nothing", n);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_info, count, nullptr, nullptr, nullptr, nullptr,
        nullptr, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_num_events, count, n);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_cvars, count, 2, indices);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_pvars, count, 2, indices);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_events, count, 2, indices);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_category_get_categories, count, 2, indices);
  OK(MPI_T_finalize);
}

API_TEST(Tool, PerformanceVariables) {
  int n = -1;
  int index = -1;
  MPI_T_pvar_session session;
  MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, &n);
  OK(MPI_T_pvar_get_index, "MPI_Send_bytes", MPI_T_PVAR_CLASS_AGGREGATE, &index);
  OK(MPI_T_pvar_get_info, index, nullptr, nullptr, nullptr, nullptr, &type, nullptr, nullptr,
     nullptr, nullptr, nullptr, nullptr, nullptr);
  Equal(type, MPI_UNSIGNED_LONG_LONG);
  OK(MPI_T_pvar_session_create, &session);
  OK(MPI_T_pvar_handle_alloc, session, index, nullptr, &handle, &n);
  Equal(n, 1);
  uint64_t value = 100;
  const auto after_a_send = [&] {
    MPI_Send(&value, 1, MPI_UINT64_T, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    OK(MPI_T_pvar_read, session, handle, &value);
    return static_cast<int>(value);
  };
  OK(MPI_T_pvar_write, session, handle, &value);
  Equal(after_a_send(), 100);
  OK(MPI_T_pvar_start, session, MPI_T_PVAR_ALL_HANDLES);
  Equal(after_a_send(), 108);
  OK(MPI_T_pvar_readreset, session, handle, &value);
  Equal(after_a_send(), 8);
  OK(MPI_T_pvar_stop, session, handle);
  Equal(after_a_send(), 8);
  OK(MPI_T_pvar_reset, session, handle);
  Equal(after_a_send(), 0);
  OK(MPI_T_pvar_handle_free, session, &handle);

  OK(MPI_T_pvar_get_num, &index);
  FAILS(MPI_T_ERR_INVALID_NAME, MPI_T_pvar_get_index, "mpi_calls", MPI_T_PVAR_CLASS_TIMER, &n);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_pvar_get_info, index, nullptr, nullptr, nullptr, nullptr,
        nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_pvar_handle_alloc, session, index, nullptr, &handle, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_start, session, handle);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_stop, session, handle);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_reset, session, handle);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_read, session, handle, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_readreset, session, handle, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_write, session, handle, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_pvar_handle_free, session, &handle);
  OK(MPI_T_pvar_session_free, &session);
  Equal(session, MPI_T_PVAR_SESSION_NULL);
  FAILS(MPI_T_ERR_INVALID_SESSION, MPI_T_pvar_session_free, &session);
  OK(MPI_T_finalize);
}

API_TEST(Tool, NoEvents) {
  int n = -1;
  MPI_Count time = 0;
  MPI_Info info;
  MPI_T_event_registration registration{};
  MPI_T_event_instance event{};
  OK(MPI_T_init_thread, MPI_THREAD_SINGLE, &n);
  OK(MPI_T_event_get_num, &n);
  Equal(n, 0);
  n = -1;
  OK(MPI_T_source_get_num, &n);
  Equal(n, 0);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_source_get_info, 0, nullptr, nullptr, nullptr, nullptr,
        nullptr, nullptr, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_source_get_timestamp, 0, &time);
  FAILS(MPI_T_ERR_INVALID_NAME, MPI_T_event_get_index, "nothing", &n);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_event_get_info, 0, nullptr, nullptr, nullptr, nullptr,
        nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_INDEX, MPI_T_event_handle_alloc, 0, nullptr, MPI_INFO_NULL,
        &registration);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_handle_free, registration, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_handle_get_info, registration, &info);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_handle_set_info, registration, MPI_INFO_NULL);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_callback_get_info, registration,
        MPI_T_CB_REQUIRE_NONE, &info);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_callback_set_info, registration,
        MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_register_callback, registration,
        MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, nullptr, nullptr);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_set_dropped_handler, registration, nullptr);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_read, event, 0, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_copy, event, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_get_source, event, &n);
  FAILS(MPI_T_ERR_INVALID_HANDLE, MPI_T_event_get_timestamp, event, &time);
  OK(MPI_T_finalize);
}

API_TEST(Tool, ItsErrorsAreClasses) {
  char text[MPI_MAX_ERROR_STRING];
  int value = 0;
  OK(MPI_Error_class, MPI_T_ERR_INVALID_INDEX, &value);
  Equal(value, MPI_T_ERR_INVALID_INDEX);
  OK(MPI_Error_string, MPI_T_ERR_INVALID_INDEX, text, &value);
  True(value > 0);
}

}  // namespace
}  // namespace ingot::test
