// NVIDIA's own assembler accepts every kernel.
#include "accel/cuda/ptx.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include <gtest/gtest.h>

namespace ingot::accel {
namespace {

TEST(Ptx, Assembles) {
  const char* home = std::getenv("CUDA_HOME");
  const std::string ptxas = std::string(home != nullptr ? home : "/usr/local/cuda") + "/bin/ptxas";
  if (access(ptxas.c_str(), X_OK) != 0) GTEST_SKIP() << "there is no " << ptxas;

  std::vector<std::string> kernels;
  for (const int bytes : {1, 2, 4, 8}) {
    kernels.push_back(CopyPtx(bytes));
    for (MPI_Op op : {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND,
                      MPI_LOR, MPI_LXOR}) {
      for (const Number::Kind kind : {Number::kSigned, Number::kUnsigned, Number::kFloat}) {
        if (kind != Number::kFloat || bytes >= 4)
          kernels.push_back(ReductionPtx(op, {kind, bytes}));
      }
    }
  }
  std::erase(kernels, "");
  EXPECT_EQ(kernels.size(), 4 + 8 * 10 + 2 * 4);
  for (const std::string& kernel : kernels) {
    FILE* input = popen((ptxas + " -arch=sm_80 --warning-as-error -o /dev/null -").c_str(), "w");
    std::fputs(kernel.c_str(), input);
    ASSERT_EQ(pclose(input), 0) << kernel;
  }
}

}  // namespace
}  // namespace ingot::accel
