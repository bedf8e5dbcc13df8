// The standard's error classes in words.
#pragma once

#include <string>

namespace ingot::mpi {

bool IsErrorClass(int code);
// "MPI_ERR_RANK", or "error code 20000" for one of the program's.
std::string ErrorName(int code);
std::string ErrorText(int error_class);

}  // namespace ingot::mpi
