#include "transports/udapl/dat_conf.h"

#include <gmock/gmock.h>

namespace ingot::udapl {
namespace {

using testing::HasSubstr;

TEST(DatConf, ReadsItAsPeopleWriteIt) {
  const auto entries = ParseDatConf(
      "\xef\xbb\xbf# a comment, with a \" in it\r\n"
      "\r\n"
      "  one\tu2.0  nonthreadsafe\tdefault libdaplofa.so.2 dapl.2.0 \" ib0 \t0\" \"\" # more\r\n"
      "\"two #\\\"2\" u1.2 threadsafe default \"/my libs/udapl_tavor.so.1\" SUNW.1.0 \" \" "
      "\"driver_name=tavor\"");
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(std::tie(entries[0].line, entries[0].name, entries[0].parameters),
            std::tuple(3, "one", "ib0 0"));
  EXPECT_EQ(std::tie(entries[1].name, entries[1].api, entries[1].library),
            std::tuple("two #\"2", "u1.2", "/my libs/udapl_tavor.so.1"));
  EXPECT_TRUE(entries[0].problem.empty() && entries[1].problem.empty());
  EXPECT_TRUE(!entries[0].thread_safe && entries[1].thread_safe);
  EXPECT_TRUE(ParseDatConf("").empty());
}

TEST(DatConf, ABadLineSpoilsNoOther) {
  for (const auto& [line, reason] :
       {std::pair("a u2.0 nonthreadsafe default l v ib0 0 \"\"", "it has 9 fields"),
        {"a u2.0 nonthreadsafe default l v \"ib0 0", "quote is not closed"},
        {"a u2.0 safe default l v p q", "'safe' is neither"},
        {"a u2.0 threadsafe nondefault l v p q", "marked nondefault"},
        {"\x01\x02", "not a line of plain text"}}) {
    const auto entries = ParseDatConf(std::string(line) + "\nb u2.0 threadsafe default l v p q\n");
    ASSERT_EQ(entries.size(), 2);
    EXPECT_THAT(entries[0].problem.reason, HasSubstr(reason));
    EXPECT_TRUE(entries[1].problem.empty());
  }
}

TEST(DatConf, BrokenEntriesWarnOnlyWhereItIsTheMainNetwork) {
  const Device good{"good"};
  const Device bad{.name = "bad", .problem = {"line 2: why", "fix"}};
  const auto warns = [](const std::vector<Device>& entries, bool main_network) {
    const Component found = JudgeEntries(entries, "dat.conf", main_network);
    return !found.problem.empty() && !found.absent;
  };
  EXPECT_TRUE(warns({bad}, true) && warns({good, bad}, true));
  EXPECT_FALSE(warns({good}, true) || warns({}, true) || warns({bad}, false) ||
               warns({good, bad}, false));
  EXPECT_TRUE(JudgeEntries({bad, good}, "dat.conf", false).usable);
  EXPECT_FALSE(JudgeEntries({bad}, "dat.conf", false).usable);
}

}  // namespace
}  // namespace ingot::udapl
