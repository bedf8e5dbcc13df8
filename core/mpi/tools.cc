// The tool interface. The INGOT_* settings are its control variables, in one category. There are no
// performance variables and no events, so every index and handle of those is refused.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "core/base/settings.h"
#include "core/engine/engine.h"
#include "core/mpi/arguments.h"

// A tool's call returns its error, and no handler hears of it.
#define INGOT_EXPORT_TOOL_AS(name, arity, ...)                                     \
  INGOT_PUBLIC int PMPI_##name(INGOT_EACH_##arity(INGOT_PARAMETER, name)) {        \
    return AsTool([&] { __VA_ARGS__(INGOT_EACH_##arity(INGOT_ARGUMENT, name)); }); \
  }                                                                                \
  INGOT_TWIN(name)
#define INGOT_EXPORT_TOOL(name, arity) INGOT_EXPORT_TOOL_AS(name, arity, name)

struct MPI_ABI_T_cvar_handle {
  int index;
};
struct MPI_ABI_T_pvar_session {};

namespace ingot::mpi {
namespace {

constexpr int kLongestText = 1024;
constexpr const char* kCategory = "ingot";

struct Tools {
  // Tools may start before MPI, and so before the library lock is in use.
  std::mutex mutex;
  int initialisations = 0;
  std::vector<SettingInfo> settings = DescribeSettings();
  std::map<const void*, std::shared_ptr<void>> handles;
};

Tools& TheTools() {
  static auto* tools = new Tools;
  return *tools;
}

template <class Body>
int AsTool(Body body, bool initialised = true) {
  const std::lock_guard lock(TheTools().mutex);
  if (initialised && TheTools().initialisations == 0) return MPI_T_ERR_NOT_INITIALIZED;
  try {
    body();
    return MPI_SUCCESS;
  } catch (const Error& error) {
    return error.code == MPI_ERR_ARG ? MPI_T_ERR_INVALID : error.code;
  } catch (const std::bad_alloc&) {
    return MPI_T_ERR_MEMORY;
  }
}

template <int kCode>
void Refuse(auto...) {
  Fail(kCode);
}

void None(int* count) { Need(count, "count") = 0; }

template <class T, class Value>
void Tell(T* out, Value value) {
  if (out != nullptr) *out = value;
}

void TellText(const std::string& text, char* out, int* length) {
  if (length == nullptr) return;
  *length = 1 + (out != nullptr && *length > 0 ? CopyString(text, out, *length, "")
                                               : static_cast<int>(text.size()));
}

template <class T>
T* NewHandle(T value) {
  auto made = std::make_shared<T>(value);
  TheTools().handles[made.get()] = made;
  return made.get();
}

void CheckSession(MPI_T_pvar_session session) {
  Require(TheTools().handles.contains(session), MPI_T_ERR_INVALID_SESSION);
}

const SettingInfo& SettingAt(int index) {
  Require(index >= 0 && index < std::ssize(TheTools().settings), MPI_T_ERR_INVALID_INDEX);
  return TheTools().settings[index];
}

const SettingInfo& SettingOf(MPI_T_cvar_handle handle) {
  Require(TheTools().handles.contains(handle), MPI_T_ERR_INVALID_HANDLE);
  return SettingAt(handle->index);
}

// A number that is "auto" is -1.
MPI_Datatype TypeOfSetting(const SettingInfo& setting) {
  return !setting.number ? MPI_CHAR : setting.type == "0|1" ? MPI_INT : MPI_COUNT;
}

void CheckCategory(int cat_index, auto...) { Require(cat_index == 0, MPI_T_ERR_INVALID_INDEX); }

// Of all handles in a session there are none, which is no error.
void ForAllVariables(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  CheckSession(session);
  Require(handle == MPI_T_PVAR_ALL_HANDLES, MPI_T_ERR_INVALID_HANDLE);
}

}  // namespace

INGOT_PUBLIC int PMPI_T_init_thread(int required, int* provided) {
  return AsTool(
      [&] {
        Need(provided, "provided") = required;
        ++TheTools().initialisations;
      },
      false);
}
INGOT_TWIN(T_init_thread);

void T_finalize() {
  if (--TheTools().initialisations == 0) TheTools().handles.clear();
}
INGOT_EXPORT_TOOL(T_finalize, 0);

void T_cvar_get_num(int* num_cvar) {
  Need(num_cvar, "num_cvar") = static_cast<int>(TheTools().settings.size());
}
INGOT_EXPORT_TOOL(T_cvar_get_num, 1);

void T_cvar_get_info(int cvar_index, char* name, int* name_len, int* verbosity,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* scope) {
  const SettingInfo& setting = SettingAt(cvar_index);
  TellText(setting.name, name, name_len);
  TellText(setting.help, desc, desc_len);
  Tell(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  Tell(datatype, TypeOfSetting(setting));
  Tell(enumtype, MPI_T_ENUM_NULL);
  Tell(bind, MPI_T_BIND_NO_OBJECT);
  Tell(scope, MPI_T_SCOPE_ALL);
}
INGOT_EXPORT_TOOL(T_cvar_get_info, 10);

void T_cvar_get_index(const char* name, int* cvar_index) {
  const std::vector<SettingInfo>& settings = TheTools().settings;
  const auto found =
      std::ranges::find(settings, std::string_view(&Need(name, "name")), &SettingInfo::name);
  Require(found != settings.end(), MPI_T_ERR_INVALID_NAME);
  Need(cvar_index, "cvar_index") = static_cast<int>(found - settings.begin());
}
INGOT_EXPORT_TOOL(T_cvar_get_index, 2);

void T_cvar_handle_alloc(int cvar_index, void*, MPI_T_cvar_handle* handle, int* count) {
  Need(count, "count") = SettingAt(cvar_index).number ? 1 : kLongestText;
  Need(handle, "handle") = NewHandle(MPI_ABI_T_cvar_handle{cvar_index});
}
INGOT_EXPORT_TOOL(T_cvar_handle_alloc, 4);

void T_cvar_handle_free(MPI_T_cvar_handle* handle) {
  SettingOf(Need(handle, "handle"));
  TheTools().handles.erase(std::exchange(*handle, MPI_T_CVAR_HANDLE_NULL));
}
INGOT_EXPORT_TOOL(T_cvar_handle_free, 1);

void T_cvar_read(MPI_T_cvar_handle handle, void* buf) {
  const SettingInfo& setting = SettingOf(handle);
  char* out = &Need(static_cast<char*>(buf), "buf");
  const char* given = std::getenv(setting.name);
  if (!setting.number)
    return void(CopyString(given != nullptr && *given != '\0' ? given : setting.default_value, out,
                           kLongestText, "buf"));
  const auto settings = Engine::Current() != nullptr ? Engine::Current()->job().settings
                                                     : Settings::FromEnvironment();
  Require(settings.ok(), MPI_T_ERR_NOT_ACCESSIBLE);
  TypeOfSetting(setting) == MPI_INT ? Store(out, static_cast<int>(setting.number(*settings)))
                                    : Store(out, setting.number(*settings));
}
INGOT_EXPORT_TOOL(T_cvar_read, 2);

// Settings are read when the process joins its job.
void T_cvar_write(MPI_T_cvar_handle handle, const void* buf) {
  const SettingInfo& setting = SettingOf(handle);
  std::string text = !setting.number ? &Need(static_cast<const char*>(buf), "buf") : "";
  Require(buf != nullptr, MPI_T_ERR_INVALID);
  Require(Engine::Current() == nullptr, MPI_T_ERR_CVAR_SET_NOT_NOW);
  if (setting.number)
    text = absl::StrCat(TypeOfSetting(setting) == MPI_INT ? Load<int>(buf) : Load<MPI_Count>(buf));
  if (setting.number && text == "-1") text = "auto";
  const std::string variable = absl::StrCat(setting.name, "=", text);
  const char* alone[] = {variable.c_str(), nullptr};
  Require(Settings::From(alone).ok(), MPI_T_ERR_INVALID);
  setenv(setting.name, text.c_str(), 1);
}
INGOT_EXPORT_TOOL(T_cvar_write, 2);

void T_category_get_num(int* num_cat) { Need(num_cat, "num_cat") = 1; }
INGOT_EXPORT_TOOL(T_category_get_num, 1);

void T_category_get_info(int cat_index, char* name, int* name_len, char* desc, int* desc_len,
                         int* num_cvars, int* num_pvars, int* num_categories) {
  CheckCategory(cat_index);
  TellText(kCategory, name, name_len);
  TellText("The INGOT_* settings.", desc, desc_len);
  Tell(num_cvars, TheTools().settings.size());
  Tell(num_pvars, 0);
  Tell(num_categories, 0);
}
INGOT_EXPORT_TOOL(T_category_get_info, 8);

void T_category_get_index(const char* name, int* cat_index) {
  Require(std::strcmp(&Need(name, "name"), kCategory) == 0, MPI_T_ERR_INVALID_NAME);
  Need(cat_index, "cat_index") = 0;
}
INGOT_EXPORT_TOOL(T_category_get_index, 2);

void T_category_get_cvars(int cat_index, int len, int indices[]) {
  CheckCategory(cat_index);
  for (int i = 0; i < std::min<int64_t>(len, std::ssize(TheTools().settings)); ++i)
    (&Need(indices, "indices"))[i] = i;
}
INGOT_EXPORT_TOOL(T_category_get_cvars, 3);

void T_category_get_num_events(int cat_index, int* num_events) {
  CheckCategory(cat_index);
  None(num_events);
}
INGOT_EXPORT_TOOL(T_category_get_num_events, 2);

void T_pvar_session_create(MPI_T_pvar_session* session) {
  Need(session, "session") = NewHandle(MPI_ABI_T_pvar_session{});
}
INGOT_EXPORT_TOOL(T_pvar_session_create, 1);

void T_pvar_session_free(MPI_T_pvar_session* session) {
  CheckSession(Need(session, "session"));
  TheTools().handles.erase(std::exchange(*session, MPI_T_PVAR_SESSION_NULL));
}
INGOT_EXPORT_TOOL(T_pvar_session_free, 1);

INGOT_EXPORT_TOOL_AS(T_category_get_categories, 3, CheckCategory);
INGOT_EXPORT_TOOL_AS(T_category_get_events, 3, CheckCategory);
INGOT_EXPORT_TOOL_AS(T_category_get_pvars, 3, CheckCategory);
INGOT_EXPORT_TOOL_AS(T_pvar_reset, 2, ForAllVariables);
INGOT_EXPORT_TOOL_AS(T_pvar_start, 2, ForAllVariables);
INGOT_EXPORT_TOOL_AS(T_pvar_stop, 2, ForAllVariables);
INGOT_EXPORT_TOOL_AS(T_category_changed, 1, None);
INGOT_EXPORT_TOOL_AS(T_event_get_num, 1, None);
INGOT_EXPORT_TOOL_AS(T_pvar_get_num, 1, None);
INGOT_EXPORT_TOOL_AS(T_source_get_num, 1, None);
INGOT_EXPORT_TOOL_AS(T_enum_get_info, 4, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_enum_get_item, 5, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_callback_get_info, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_callback_set_info, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_copy, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_get_source, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_get_timestamp, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_handle_free, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_handle_get_info, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_handle_set_info, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_read, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_register_callback, 5, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_set_dropped_handler, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_pvar_handle_free, 2, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_pvar_read, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_pvar_readreset, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_pvar_write, 3, Refuse<MPI_T_ERR_INVALID_HANDLE>);
INGOT_EXPORT_TOOL_AS(T_event_get_info, 12, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_event_handle_alloc, 4, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_pvar_get_info, 13, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_pvar_handle_alloc, 5, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_source_get_info, 9, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_source_get_timestamp, 2, Refuse<MPI_T_ERR_INVALID_INDEX>);
INGOT_EXPORT_TOOL_AS(T_event_get_index, 2, Refuse<MPI_T_ERR_INVALID_NAME>);
INGOT_EXPORT_TOOL_AS(T_pvar_get_index, 3, Refuse<MPI_T_ERR_INVALID_NAME>);

}  // namespace ingot::mpi
