#pragma once

#include "core/io/file.h"
#include "core/mpi/arguments.h"

namespace ingot::mpi {

inline File& FileOf(MPI_File handle) {
  File* file = Pointee<File>(handle);
  Require(file != nullptr, MPI_ERR_FILE,
          handle == MPI_FILE_NULL ? "fh is MPI_FILE_NULL" : "fh is not a file");
  return *file;
}

// For a call that names a place in the file, which MPI_MODE_SEQUENTIAL forbids.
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

// Null for one in which data is as in memory.
const io::Representation* RepresentationOf(const std::string& datarep);
// The type as it lies in a file of that representation.
Ref<const Datatype> InFile(const Datatype& type, const io::Representation* representation);

}  // namespace ingot::mpi
