// A path that all ranks share. Its file is removed at the end of the test.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "tests/mpi/support.h"

namespace ingot::test {

class TemporaryFile {
 public:
  TemporaryFile() {
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path = testing::TempDir() + "/ingot-test-" + std::to_string(id);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (RankIn() == 0) std::filesystem::remove_all(path);
  }

  MPI_File Open(int mode, const std::map<std::string, std::string>& hints = {}) const {
    MPI_Info info;
    MPI_Info_create(&info);
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
    MPI_File file = MPI_FILE_NULL;
    EXPECT_EQ(MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, info, &file), MPI_SUCCESS);
    MPI_Info_free(&info);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
  }

  // What it holds, read without MPI.
  std::vector<int> Ints() const {
    std::vector<int> ints(std::filesystem::file_size(path) / sizeof(int));
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(ints.data()), std::ssize(ints) * 4);
    return ints;
  }

  std::string path;
};

}  // namespace ingot::test
