// The tool interface. The INGOT_* settings are its control variables, and one category holds those
// and the performance variables. There are no events, so every index and handle of those is
// refused.
#include "core/mpi/tool/tools.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/runtime/runtime.h"

struct MPI_ABI_T_cvar_handle {
  int index;
};

namespace ingot::mpi {
namespace {

constexpr int kLongestText = 1024;
constexpr const char* kCategory = "ingot";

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
  SetOptionalString("The INGOT_* settings, and the counters of the profile.", desc, desc_len);
  SetOptional(num_cvars, TheTools().settings.size());
  SetOptional(num_pvars, CountPerformanceVariables());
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

void T_category_get_pvars(int cat_index, int len, int indices[]) {
  CheckCategory(cat_index);
  for (int i = 0; i < std::min(len, CountPerformanceVariables()); ++i)
    (&Need(indices, "indices"))[i] = i;
}

void T_category_get_num_events(int cat_index, int* num_events) {
  CheckCategory(cat_index);
  CountZero(num_events);
}

}  // namespace ingot::mpi
