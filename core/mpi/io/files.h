#pragma once

#include "core/io/file.h"
#include "core/mpi/common/arguments.h"

namespace ingot::mpi {

inline File& FileOf(MPI_File handle) {
  File* file = FindObject<File>(handle);
  Require(file != nullptr, MPI_ERR_FILE,
          handle == MPI_FILE_NULL ? "fh is MPI_FILE_NULL" : "fh is not a file");
  return *file;
}

// For a call that uses an offset or the individual pointer, which MPI_MODE_SEQUENTIAL forbids.
inline File& SeekableFileOf(MPI_File handle) {
  File& file = FileOf(handle);
  Require((file.mode & MPI_MODE_SEQUENTIAL) == 0, MPI_ERR_UNSUPPORTED_OPERATION,
          "the file was opened with MPI_MODE_SEQUENTIAL; use the shared pointer");
  return file;
}

inline void CheckWritable(const File& file) {
  Require((file.mode & MPI_MODE_RDONLY) == 0, MPI_ERR_READ_ONLY,
          "the file was opened with MPI_MODE_RDONLY");
}

// Returns null for a representation that needs no conversion.
const io::Representation* RepresentationOf(const std::string& datarep);
// Returns the type with the sizes that it has in a file of that representation.
Ref<const Datatype> InFile(const Datatype& type, const io::Representation* representation);

}  // namespace ingot::mpi
