// Error classes and codes.
#include <cstring>
#include <map>
#include <optional>
#include <set>

#include "core/mpi/common/arguments.h"
#include "core/mpi/common/error_texts.h"
#include "core/mpi/common/errors.h"

namespace ingot::mpi {
namespace {

struct UserCode {
  int error_class;
  std::optional<std::string> text;
  int codes = 0;  // In it, if it is a class.
};

std::map<int, UserCode>& UserCodes() {
  static auto* codes = new std::map<int, UserCode>;
  return *codes;
}

int last_code = MPI_ERR_LASTCODE;

std::set<int>& UserClasses() {
  static auto* classes = new std::set<int>{MPI_ERR_LASTCODE};
  return *classes;
}

UserCode& UserCodeOf(int code) {
  const auto found = UserCodes().find(code);
  Require(found != UserCodes().end(), MPI_ERR_ARG, "errorcode ", code,
          " is not one that the program has added");
  return found->second;
}

void RemoveUserCode(int code, const char* name) {
  Require(!UserCodeOf(code).text, MPI_ERR_ARG, name, " ", code,
          " still has a string; call MPI_Remove_error_string first");
  UserCodes().erase(code);
}

// Returned codes are bare classes, so the text adds the cause of this thread's last error.
std::string Explain(int code) {
  const Error& last = LastReturnedError();
  return last.code == code && code != MPI_SUCCESS
             ? absl::StrCat(ErrorText(code), " (", last.message, ")")
             : ErrorText(code);
}

}  // namespace

void Error_class(int errorcode, int* errorclass) {
  Need(errorclass, "errorclass") =
      IsErrorClass(errorcode) ? errorcode : UserCodeOf(errorcode).error_class;
}

void Error_string(int errorcode, char* string, int* resultlen) {
  Need(resultlen, "resultlen") = CopyString(
      IsErrorClass(errorcode) ? Explain(errorcode) : UserCodeOf(errorcode).text.value_or(""),
      string, MPI_MAX_ERROR_STRING, "string");
}

void Add_error_class(int* errorclass) {
  Need(errorclass, "errorclass") = last_error_class = ++last_code;
  UserCodes()[last_code] = {last_code};
  UserClasses().insert(last_code);
}

void Add_error_code(int errorclass, int* errorcode) {
  Require(IsErrorClass(errorclass) || UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG,
          "errorclass ", errorclass, " is a code, not a class");
  Need(errorcode, "errorcode") = ++last_code;
  UserCodes()[last_code] = {errorclass};
  if (!IsErrorClass(errorclass)) ++UserCodeOf(errorclass).codes;
}

void Add_error_string(int errorcode, const char* string) {
  Require(std::strlen(&Need(string, "string")) <= MPI_MAX_ERROR_STRING, MPI_ERR_ARG,
          "string has more than ", MPI_MAX_ERROR_STRING, " characters");
  UserCodeOf(errorcode).text = string;
}

void Remove_error_string(int errorcode) {
  Require(std::exchange(UserCodeOf(errorcode).text, std::nullopt).has_value(), MPI_ERR_ARG,
          "errorcode ", errorcode, " has no string");
}

void Remove_error_code(int errorcode) {
  const int error_class = UserCodeOf(errorcode).error_class;
  Require(error_class != errorcode, MPI_ERR_ARG, "errorcode ", errorcode, " is a class");
  RemoveUserCode(errorcode, "errorcode");
  if (!IsErrorClass(error_class)) --UserCodeOf(error_class).codes;
}

void Remove_error_class(int errorclass) {
  Require(UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG, "errorclass ", errorclass,
          " is a code");
  Require(UserCodeOf(errorclass).codes == 0, MPI_ERR_ARG, "errorclass ", errorclass,
          " still has codes; call MPI_Remove_error_code first");
  RemoveUserCode(errorclass, "errorclass");
  UserClasses().erase(errorclass);
  last_error_class = *UserClasses().rbegin();
}

}  // namespace ingot::mpi
