// The tool interface. The INGOT_* settings are its control variables, in one category. There are no
// performance variables and no events, so every index and handle of those is refused.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "core/base/settings.h"
#include "core/mpi/common/arguments.h"
#include "core/runtime/runtime.h"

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

// The prologue of every MPI_T_ call. Errors are returned, and go to no handler.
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
void FailWith(auto...) {
  Fail(kCode);
}

void CountZero(int* count) { Need(count, "count") = 0; }

template <class T, class Value>
void SetOptional(T* out, Value value) {
  if (out != nullptr) *out = value;
}

void SetOptionalString(const std::string& text, char* out, int* length) {
  if (length == nullptr) return;
  *length = 1 + (out != nullptr && *length > 0 ? CopyString(text, out, *length, "")
                                               : static_cast<int>(text.size()));
}

template <class T>
T* NewToolHandle(T value) {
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

// A numeric setting reads as -1 when it is "auto".
MPI_Datatype TypeOfSetting(const SettingInfo& setting) {
  return !setting.number ? MPI_CHAR : setting.type == "0|1" ? MPI_INT : MPI_COUNT;
}

void CheckCategory(int cat_index, auto...) { Require(cat_index == 0, MPI_T_ERR_INVALID_INDEX); }

// MPI_T_PVAR_ALL_HANDLES succeeds with no effect, because a session has no variables.
void ForAllVariables(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  CheckSession(session);
  Require(handle == MPI_T_PVAR_ALL_HANDLES, MPI_T_ERR_INVALID_HANDLE);
}

}  // namespace

int T_init_thread(int required, int* provided) {
  return AsTool(
      [&] {
        Need(provided, "provided") = required;
        ++TheTools().initialisations;
      },
      false);
}

void T_finalize() {
  if (--TheTools().initialisations == 0) TheTools().handles.clear();
}

void T_cvar_get_num(int* num_cvar) {
  Need(num_cvar, "num_cvar") = static_cast<int>(TheTools().settings.size());
}

void T_cvar_get_info(int cvar_index, char* name, int* name_len, int* verbosity,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* scope) {
  const SettingInfo& setting = SettingAt(cvar_index);
  SetOptionalString(setting.name, name, name_len);
  SetOptionalString(setting.help, desc, desc_len);
  SetOptional(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  SetOptional(datatype, TypeOfSetting(setting));
  SetOptional(enumtype, MPI_T_ENUM_NULL);
  SetOptional(bind, MPI_T_BIND_NO_OBJECT);
  SetOptional(scope, MPI_T_SCOPE_ALL);
}

void T_cvar_get_index(const char* name, int* cvar_index) {
  const std::vector<SettingInfo>& settings = TheTools().settings;
  const auto found =
      std::ranges::find(settings, std::string_view(&Need(name, "name")), &SettingInfo::name);
  Require(found != settings.end(), MPI_T_ERR_INVALID_NAME);
  Need(cvar_index, "cvar_index") = static_cast<int>(found - settings.begin());
}

void T_cvar_handle_alloc(int cvar_index, void*, MPI_T_cvar_handle* handle, int* count) {
  Need(count, "count") = SettingAt(cvar_index).number ? 1 : kLongestText;
  Result(handle, "handle").Set(NewToolHandle(MPI_ABI_T_cvar_handle{cvar_index}));
}

void T_cvar_handle_free(MPI_T_cvar_handle* handle) {
  SettingOf(Need(handle, "handle"));
  TheTools().handles.erase(std::exchange(*handle, MPI_T_CVAR_HANDLE_NULL));
}

void T_cvar_read(MPI_T_cvar_handle handle, void* buf) {
  const SettingInfo& setting = SettingOf(handle);
  char* out = &Need(static_cast<char*>(buf), "buf");
  const char* given = std::getenv(setting.name);
  if (!setting.number)
    return void(CopyString(given != nullptr && *given != '\0' ? given : setting.default_value, out,
                           kLongestText, "buf"));
  const auto settings = Runtime::Current() != nullptr ? Runtime::Current()->worker().job().settings
                                                      : Settings::FromEnvironment();
  Require(settings.ok(), MPI_T_ERR_NOT_ACCESSIBLE);
  TypeOfSetting(setting) == MPI_INT ? Store(out, static_cast<int>(setting.number(*settings)))
                                    : Store(out, setting.number(*settings));
}

// Settings are read when the process joins its job.
void T_cvar_write(MPI_T_cvar_handle handle, const void* buf) {
  const SettingInfo& setting = SettingOf(handle);
  std::string text = !setting.number ? &Need(static_cast<const char*>(buf), "buf") : "";
  Require(buf != nullptr, MPI_T_ERR_INVALID);
  Require(Runtime::Current() == nullptr, MPI_T_ERR_CVAR_SET_NOT_NOW);
  if (setting.number)
    text = absl::StrCat(TypeOfSetting(setting) == MPI_INT ? Load<int>(buf) : Load<MPI_Count>(buf));
  if (setting.number && text == "-1") text = "auto";
  const std::string variable = absl::StrCat(setting.name, "=", text);
  const char* alone[] = {variable.c_str(), nullptr};
  Require(Settings::From(alone).ok(), MPI_T_ERR_INVALID);
  setenv(setting.name, text.c_str(), 1);
}

void T_category_get_num(int* num_cat) { Need(num_cat, "num_cat") = 1; }

void T_category_get_info(int cat_index, char* name, int* name_len, char* desc, int* desc_len,
                         int* num_cvars, int* num_pvars, int* num_categories) {
  CheckCategory(cat_index);
  SetOptionalString(kCategory, name, name_len);
  SetOptionalString("The INGOT_* settings.", desc, desc_len);
  SetOptional(num_cvars, TheTools().settings.size());
  SetOptional(num_pvars, 0);
  SetOptional(num_categories, 0);
}

void T_category_get_index(const char* name, int* cat_index) {
  Require(std::strcmp(&Need(name, "name"), kCategory) == 0, MPI_T_ERR_INVALID_NAME);
  Need(cat_index, "cat_index") = 0;
}

void T_category_get_cvars(int cat_index, int len, int indices[]) {
  CheckCategory(cat_index);
  for (int i = 0; i < std::min<int64_t>(len, std::ssize(TheTools().settings)); ++i)
    (&Need(indices, "indices"))[i] = i;
}

void T_category_get_num_events(int cat_index, int* num_events) {
  CheckCategory(cat_index);
  CountZero(num_events);
}

void T_pvar_session_create(MPI_T_pvar_session* session) {
  Result(session, "session").Set(NewToolHandle(MPI_ABI_T_pvar_session{}));
}

void T_pvar_session_free(MPI_T_pvar_session* session) {
  CheckSession(Need(session, "session"));
  TheTools().handles.erase(std::exchange(*session, MPI_T_PVAR_SESSION_NULL));
}

}  // namespace ingot::mpi
