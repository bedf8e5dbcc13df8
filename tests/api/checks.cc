#include "tests/api/checks.h"

#include <cstring>
#include <set>
#include <string>

namespace ingot::test {

bool wide = false;
int me = 0;
int ranks = 0;
int next = 0;
int previous = 0;

namespace {

std::set<std::string> succeeded;
std::set<std::string> failed;

void Report(Where where, const std::string& actual, const std::string& expected) {
  ADD_FAILURE_AT(where.file, where.line)
      << "got " << actual << ", expected " << expected << (wide ? " (in the _c run)" : "");
}

}  // namespace

void RunInBothWidths(void (*test)()) {
  me = RankIn();
  ranks = SizeOf();
  next = Next();
  previous = Previous();
  ASSERT_LE(ranks, kMostRanks);
  const ErrorsReturn errors_return;
  for (const bool large_counts : {false, true}) {
    wide = large_counts;
    test();
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

void Returned(const char* function, int code, int expected_class, Where where) {
  (code == MPI_SUCCESS ? succeeded : failed).insert(function);
  int actual_class = code;
  MPI_Error_class(code, &actual_class);
  if (actual_class == expected_class) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  Report(where, "class " + std::to_string(actual_class) + " from " + function + ": " + text,
         std::to_string(expected_class));
}

bool HasSucceeded(const char* function) { return succeeded.contains(function); }
bool HasFailed(const char* function) { return failed.contains(function); }

void True(bool condition, Where where) {
  if (!condition) Report(where, "false", "true");
}

void Equal(int64_t actual, int64_t expected, Where where) {
  if (actual != expected) Report(where, std::to_string(actual), std::to_string(expected));
}

void Equal(const void* actual, const void* expected, Where where) {
  Equal(reinterpret_cast<intptr_t>(actual), reinterpret_cast<intptr_t>(expected), where);
}

void EqualText(const char* actual, const char* expected, Where where) {
  if (std::strcmp(actual, expected) != 0) Report(where, actual, expected);
}

void EqualInts(const int* actual, std::initializer_list<int> expected, Where where) {
  for (const int value : expected) Equal(*actual++, value, where);
}

void ConsumeInfo(MPI_Info info, const char* key, const char* expected, Where where) {
  char value[MPI_MAX_INFO_VAL] = "no such key";
  int length = sizeof value;
  int found = 0;
  Equal(MPI_Info_get_string(info, key, &length, value, &found), MPI_SUCCESS, where);
  EqualText(value, expected != nullptr ? expected : "no such key", where);
  MPI_Info_free(&info);
}

void ConsumeWorldGroup(MPI_Group group, Where where) {
  MPI_Group world;
  int verdict = 0;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_compare(group, world, &verdict);
  Equal(verdict, MPI_IDENT, where);
  MPI_Group_free(&world);
  MPI_Group_free(&group);
}

MPI_Info InfoWith(const char* key, const char* value) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, value);
  return info;
}

MPI_Group GroupOfRank(int world_rank) {
  MPI_Group world;
  MPI_Group one;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &world_rank, &one);
  MPI_Group_free(&world);
  return one;
}

void Complete(MPI_Request* request, Where where) {
  Equal(MPI_Wait(request, MPI_STATUS_IGNORE), MPI_SUCCESS, where);
}

Numbers::Numbers(std::initializer_list<int> values) {
  int i = 0;
  for (const int value : values) {
    narrow_[i] = value;
    large_[i++] = value;
  }
}

}  // namespace ingot::test
