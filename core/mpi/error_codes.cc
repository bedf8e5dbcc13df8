// Error classes and codes.
#include <map>

#include "core/mpi/arguments.h"
#include "core/mpi/error_texts.h"
#include "core/mpi/errors.h"

namespace ingot::mpi {
namespace {

struct UserCode {
  int error_class;
  std::string text;
};

std::map<int, UserCode>& UserCodes() {
  static auto* codes = new std::map<int, UserCode>;
  return *codes;
}

int last_code = MPI_ERR_LASTCODE;
int last_class = MPI_ERR_LASTCODE;

UserCode& UserCodeOf(int code) {
  const auto found = UserCodes().find(code);
  Require(found != UserCodes().end(), MPI_ERR_ARG, "errorcode ", code,
          " is not one that the program has added");
  return found->second;
}

// A code is only a class, so the cause of the last one that this thread was given is added to it.
std::string Explain(int code) {
  const Error& last = LastReturnedError();
  return last.code == code && code != MPI_SUCCESS
             ? absl::StrCat(ErrorText(code), " (", last.message, ")")
             : ErrorText(code);
}

}  // namespace

int* LastUsedErrorCode() { return &last_class; }

void Error_class(int errorcode, int* errorclass) {
  Need(errorclass, "errorclass") =
      IsErrorClass(errorcode) ? errorcode : UserCodeOf(errorcode).error_class;
}
INGOT_EXPORT(Error_class, 2);

void Error_string(int errorcode, char* string, int* resultlen) {
  Need(resultlen, "resultlen") =
      CopyString(IsErrorClass(errorcode) ? Explain(errorcode) : UserCodeOf(errorcode).text, string,
                 MPI_MAX_ERROR_STRING, "string");
}
INGOT_EXPORT(Error_string, 3);

void Add_error_class(int* errorclass) {
  Need(errorclass, "errorclass") = last_class = ++last_code;
  UserCodes()[last_code] = {last_code};
}
INGOT_EXPORT(Add_error_class, 1);

void Add_error_code(int errorclass, int* errorcode) {
  Require(IsErrorClass(errorclass) || UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG,
          "errorclass ", errorclass, " is a code, not a class");
  Need(errorcode, "errorcode") = ++last_code;
  UserCodes()[last_code] = {errorclass};
}
INGOT_EXPORT(Add_error_code, 2);

void Add_error_string(int errorcode, const char* string) {
  UserCodeOf(errorcode).text = &Need(string, "string");
}
INGOT_EXPORT(Add_error_string, 2);

void Remove_error_string(int errorcode) { UserCodeOf(errorcode).text.clear(); }
INGOT_EXPORT(Remove_error_string, 1);

void Remove_error_code(int errorcode) {
  Require(UserCodeOf(errorcode).error_class != errorcode, MPI_ERR_ARG, "errorcode ", errorcode,
          " is a class");
  UserCodes().erase(errorcode);
}
INGOT_EXPORT(Remove_error_code, 1);

void Remove_error_class(int errorclass) {
  Require(UserCodeOf(errorclass).error_class == errorclass, MPI_ERR_ARG, "errorclass ", errorclass,
          " is a code");
  int largest_other = MPI_ERR_LASTCODE;
  for (const auto& [code, entry] : UserCodes()) {
    if (code == errorclass) continue;
    Require(entry.error_class != errorclass, MPI_ERR_ARG, "errorclass ", errorclass,
            " still has code ", code);
    if (entry.error_class == code) largest_other = code;
  }
  UserCodes().erase(errorclass);
  last_class = largest_other;
}
INGOT_EXPORT(Remove_error_class, 1);

}  // namespace ingot::mpi
