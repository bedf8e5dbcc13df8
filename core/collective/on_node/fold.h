// Reduces operands that lie in memory, in just the order that the algorithms with messages use. So
// a result has the same bits whether or not its ranks share memory yet.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "core/datatype/kernels.h"

namespace ingot::collective {

struct Fold {
  // As in a binomial tree, after the first `paired` pairs have been combined.
  void InPairs(std::span<const std::byte*> operands, size_t paired) const {
    if (operands.size() == 1) std::memcpy(result, operands[0], bytes);
    for (size_t left = operands.size(); left > 1; left -= paired, paired = 0) {
      if (paired == 0) paired = left / 2;
      for (size_t i = 0; i < paired; ++i)
        operands[i] = Combine(operands[2 * i], operands[2 * i + 1], i, left == 2);
      for (size_t i = 2 * paired; i < left; ++i) operands[i - paired] = operands[i];
    }
  }

  // As in ReduceScatterByHalving. The owner's operand comes first, and then those before it.
  void ByHalving(std::span<const std::byte*> operands) const {
    for (size_t held = operands.size(); held > 1; held = (held + 1) / 2) {
      for (size_t i = 0; i < held / 2; ++i)
        operands[i] = Combine(operands[i], operands[i + (held + 1) / 2], i, held == 2);
    }
  }

  const std::byte* Combine(const std::byte* left, const std::byte* right, size_t place,
                           bool last) const {
    std::byte* to = last ? result : scratch + place * bytes;
    kernel(left, right, to, count);
    return to;
  }

  Kernel kernel;
  int64_t count;
  size_t bytes;        // Of each operand.
  std::byte* scratch;  // For half of the operands.
  std::byte* result;
};

}  // namespace ingot::collective
