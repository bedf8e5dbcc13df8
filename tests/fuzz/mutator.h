// Damages valid inputs at random. Runs are seeded; FUZZ_SEED and FUZZ_ROUNDS make others.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace ingot::test {

class Mutator {
 public:
  static int64_t Rounds(int64_t usual) { return FromEnvironment("FUZZ_ROUNDS", usual); }

  size_t Below(size_t limit) { return random_() % limit; }

  std::string Damage(const std::vector<std::string>& samples) {
    std::string text = samples[Below(samples.size())];
    for (size_t edits = Below(4); edits > 0 && !text.empty(); --edits) {
      const size_t at = Below(text.size());
      const std::string& other = samples[Below(samples.size())];
      switch (Below(6)) {
        case 0:
          text[at] = static_cast<char>(random_());
          break;
        case 1:
          text[at] = static_cast<char>(text[at] ^ 1 << Below(8));
          break;
        case 2:
          text.replace(at, 8, std::min<size_t>(8, text.size() - at), Below(2) == 0 ? '\xff' : '\0');
          break;
        case 3:
          text.erase(at, 1 + Below(16));
          break;
        case 4:
          text.insert(at, 1 + Below(12), '9');
          break;
        default:
          text.insert(at, other, Below(other.size()), 1 + Below(32));
      }
    }
    return text;
  }

 private:
  static int64_t FromEnvironment(const char* name, int64_t otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(FromEnvironment("FUZZ_SEED", 1))};
};

}  // namespace ingot::test
