// Info objects.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/mpi/arguments.h"
#include "platform/host.h"

namespace ingot::mpi {
namespace {

struct Info : Object {
  static constexpr Species kSpecies = Species::kInfo;
  explicit Info(Hints given) : Object(kSpecies), hints(std::move(given)) {
    for (size_t i = 0; i < hints.size(); ++i) places[hints[i].first] = i;
  }

  Hints hints;
  absl::flat_hash_map<std::string, size_t> places;  // Of each key in `hints`.
};

// The same before, during and after the job.
Hints EnvironmentHints() {
  const char* ranks = std::getenv("PMI_SIZE");
  return {{"command", platform::ExecutablePath()},
          {"host", platform::HostName()},
          {"maxprocs", ranks != nullptr ? ranks : "1"}};
}

Info& OwnInfo(MPI_Info handle) {
  Info* info = Pointee<Info>(handle);
  Require(info != nullptr, MPI_ERR_INFO, "info is not an info object that the program made");
  return *info;
}

const Info& Readable(MPI_Info handle) {
  Require(handle != MPI_INFO_NULL, MPI_ERR_INFO, "info is MPI_INFO_NULL");
  if (handle != MPI_INFO_ENV) return OwnInfo(handle);
  static const auto* environment = new Info(EnvironmentHints());
  return *environment;
}

const char* CheckKey(const char* key) {
  Require(key != nullptr && *key != '\0' && std::strlen(key) < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY,
          "key must have 1 to ", MPI_MAX_INFO_KEY - 1, " characters");
  return key;
}

const std::string* Lookup(MPI_Info handle, const char* key, int* flag) {
  const Info& info = Readable(handle);
  const auto found = info.places.find(CheckKey(key));
  Need(flag, "flag") = found != info.places.end();
  return *flag != 0 ? &info.hints[found->second].second : nullptr;
}

}  // namespace

const Hints& HintsOf(MPI_Info info) {
  static const auto* none = new Hints;
  return info == MPI_INFO_NULL ? *none : Readable(info).hints;
}

MPI_Info IssueInfo(Hints hints) { return Issue<MPI_Info>(Make<Info>(std::move(hints))); }

MPI_Info IssueUsedInfo(Hints hints) {
  hints.emplace_back("mpi_memory_alloc_kinds",
                     Accelerator::Usable() ? "mpi,system,cuda" : "mpi,system");
  return IssueInfo(std::move(hints));
}

void Info_create(MPI_Info* info) { Need(info, "info") = IssueInfo({}); }
INGOT_EXPORT(Info_create, 1);

void Info_create_env(int argc, char* argv[], MPI_Info* info) {
  Hints hints = EnvironmentHints();
  if (argc > 0 && argv != nullptr) hints.front().second = argv[0];
  Need(info, "info") = IssueInfo(std::move(hints));
}
INGOT_EXPORT(Info_create_env, 3);

void Info_dup(MPI_Info info, MPI_Info* newinfo) {
  Need(newinfo, "newinfo") = IssueInfo(Readable(info).hints);
}
INGOT_EXPORT(Info_dup, 2);

void Info_free(MPI_Info* info) {
  OwnInfo(Need(info, "info")).Release();
  *info = MPI_INFO_NULL;
}
INGOT_EXPORT(Info_free, 1);

void Info_set(MPI_Info info, const char* key, const char* value) {
  Info& own = OwnInfo(info);
  CheckKey(key);
  Require(value != nullptr && std::strlen(value) <= MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE,
          "value must be a string of at most ", MPI_MAX_INFO_VAL, " characters");
  const auto [place, is_new] = own.places.try_emplace(key, own.hints.size());
  (is_new ? own.hints.emplace_back(key, "") : own.hints[place->second]).second = value;
}
INGOT_EXPORT(Info_set, 3);

void Info_delete(MPI_Info info, const char* key) {
  Info& own = OwnInfo(info);
  Require(own.places.contains(CheckKey(key)), MPI_ERR_INFO_NOKEY, "info has no key '", key, "'");
  // The last key takes its place, as MPI lets a change renumber the keys.
  const size_t place = own.places.at(key);
  own.places.at(own.hints.back().first) = place;
  own.places.erase(key);
  std::swap(own.hints[place], own.hints.back());
  own.hints.pop_back();
}
INGOT_EXPORT(Info_delete, 2);

void Info_get(MPI_Info info, const char* key, int valuelen, char* value, int* flag) {
  Require(valuelen >= 0, MPI_ERR_ARG, "valuelen is ", valuelen);
  if (const std::string* text = Lookup(info, key, flag))
    CopyString(*text, value, std::min(valuelen, MPI_MAX_INFO_VAL) + 1, "value");
}
INGOT_EXPORT(Info_get, 5);

void Info_get_string(MPI_Info info, const char* key, int* buflen, char* value, int* flag) {
  const std::string* text = Lookup(info, key, flag);
  if (text == nullptr) return;
  if (Need(buflen, "buflen") > 0) CopyString(*text, value, *buflen, "value");
  *buflen = static_cast<int>(text->size()) + 1;
}
INGOT_EXPORT(Info_get_string, 5);

void Info_get_valuelen(MPI_Info info, const char* key, int* valuelen, int* flag) {
  if (const std::string* text = Lookup(info, key, flag))
    Need(valuelen, "valuelen") = static_cast<int>(text->size());
}
INGOT_EXPORT(Info_get_valuelen, 4);

void Info_get_nkeys(MPI_Info info, int* nkeys) {
  Need(nkeys, "nkeys") = static_cast<int>(Readable(info).hints.size());
}
INGOT_EXPORT(Info_get_nkeys, 2);

void Info_get_nthkey(MPI_Info info, int n, char* key) {
  const Hints& hints = Readable(info).hints;
  Require(n >= 0 && n < std::ssize(hints), MPI_ERR_ARG, "n is ", n, ", but info has ", hints.size(),
          " keys");
  CopyString(hints[n].first, key, MPI_MAX_INFO_KEY, "key");
}
INGOT_EXPORT(Info_get_nthkey, 3);

}  // namespace ingot::mpi
