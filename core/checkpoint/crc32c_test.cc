#include "core/checkpoint/crc32c.h"

#include <string_view>

#include <gtest/gtest.h>

namespace ingot::checkpoint {
namespace {

TEST(Crc32c, GivesThePublishedCheckValueHoweverItIsCut) {
  const auto digits = std::as_bytes(std::span(std::string_view("123456789")));
  for (size_t cut = 0; cut <= digits.size(); ++cut)
    EXPECT_EQ(Crc32c(digits.subspan(cut), Crc32c(digits.first(cut))), 0xe3069283);
}

}  // namespace
}  // namespace ingot::checkpoint
