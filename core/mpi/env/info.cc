// Info objects.
#include <algorithm>
#include <cstring>

#include "core/mpi/common/arguments.h"

namespace ingot::mpi {
namespace {

const char* CheckKey(const char* key) {
  Require(key != nullptr && *key != '\0' && std::strlen(key) < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY,
          "key must have 1 to ", MPI_MAX_INFO_KEY - 1, " characters");
  return key;
}

const std::string* Lookup(MPI_Info handle, const char* key, int* flag) {
  const Info& info = ReadableInfo(handle);
  const auto found = info.places.find(CheckKey(key));
  Need(flag, "flag") = found != info.places.end();
  return *flag != 0 ? &info.hints[found->second].second : nullptr;
}

}  // namespace

void Info_create(MPI_Info* info) { Result(info, "info").Set(NewInfo({})); }

void Info_create_env(int argc, char* argv[], MPI_Info* info) {
  Hints hints = EnvironmentHints();
  if (argc > 0 && argv != nullptr) hints.front().second = argv[0];
  Result(info, "info").Set(NewInfo(std::move(hints)));
}

void Info_dup(MPI_Info info, MPI_Info* newinfo) {
  Result(newinfo, "newinfo").Set(NewInfo(ReadableInfo(info).hints));
}

void Info_free(MPI_Info* info) {
  OwnInfo(Need(info, "info")).Release();
  *info = MPI_INFO_NULL;
}

void Info_set(MPI_Info info, const char* key, const char* value) {
  Info& own = OwnInfo(info);
  CheckKey(key);
  Require(value != nullptr && std::strlen(value) <= MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE,
          "value must be a string of at most ", MPI_MAX_INFO_VAL, " characters");
  own.Set(key, value);
}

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

void Info_get(MPI_Info info, const char* key, int valuelen, char* value, int* flag) {
  Require(valuelen >= 0, MPI_ERR_ARG, "valuelen is ", valuelen);
  if (const std::string* text = Lookup(info, key, flag))
    CopyString(*text, value, std::min(valuelen, MPI_MAX_INFO_VAL) + 1, "value");
}

void Info_get_string(MPI_Info info, const char* key, int* buflen, char* value, int* flag) {
  const std::string* text = Lookup(info, key, flag);
  if (text == nullptr) return;
  if (Need(buflen, "buflen") > 0) CopyString(*text, value, *buflen, "value");
  *buflen = static_cast<int>(text->size()) + 1;
}

void Info_get_valuelen(MPI_Info info, const char* key, int* valuelen, int* flag) {
  if (const std::string* text = Lookup(info, key, flag))
    Need(valuelen, "valuelen") = static_cast<int>(text->size());
}

void Info_get_nkeys(MPI_Info info, int* nkeys) {
  Need(nkeys, "nkeys") = static_cast<int>(ReadableInfo(info).hints.size());
}

void Info_get_nthkey(MPI_Info info, int n, char* key) {
  const Hints& hints = ReadableInfo(info).hints;
  Require(n >= 0 && n < std::ssize(hints), MPI_ERR_ARG, "n is ", n, ", but info has ", hints.size(),
          " keys");
  CopyString(hints[n].first, key, MPI_MAX_INFO_KEY, "key");
}

}  // namespace ingot::mpi
