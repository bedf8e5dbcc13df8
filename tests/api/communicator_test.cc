// Groups, communicators, caching and names.
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

// Checks the world ranks of a group's members, and frees it.
void HasMembers(MPI_Group group, MPI_Group world, std::initializer_list<int> expected,
                Where where = Where::Here()) {
  const int each[] = {0, 1, 2};
  int members[3] = {};
  int size = -1;
  OK(MPI_Group_size, group, &size);
  Equal(size, std::ssize(expected), where);
  OK(MPI_Group_translate_ranks, group, size, each, world, members);
  EqualInts(members, expected, where);
  OK(MPI_Group_free, &group);
  Equal(group, MPI_GROUP_NULL);
}

API_TEST(Communicator, Groups) {
  if (ranks < 3) GTEST_SKIP() << "needs three ranks";
  const int chosen[] = {2, 0};
  int ranges[][3] = {{2, 0, -1}, {0, ranks, 1}};
  int value = 0;
  MPI_Group world;
  MPI_Group three;
  MPI_Group two;
  MPI_Group made;
  OK(MPI_Comm_group, MPI_COMM_WORLD, &world);
  OK(MPI_Group_range_incl, world, 1, ranges, &three);
  OK(MPI_Group_incl, world, 2, chosen, &two);
  OK(MPI_Group_rank, two, &value);
  Equal(value, me == 2 ? 0 : me == 0 ? 1 : MPI_UNDEFINED);
  OK(MPI_Group_excl, three, 2, chosen, &made);
  HasMembers(made, world, {1});
  OK(MPI_Group_range_excl, three, 1, ranges, &made);
  Equal(made, MPI_GROUP_EMPTY);
  OK(MPI_Group_union, two, three, &made);
  OK(MPI_Group_compare, made, three, &value);
  Equal(value, MPI_SIMILAR);
  HasMembers(made, world, {2, 0, 1});
  OK(MPI_Group_intersection, world, two, &made);
  HasMembers(made, world, {0, 2});
  OK(MPI_Group_difference, three, two, &made);
  HasMembers(made, world, {1});
  FAILS(MPI_ERR_RANK, MPI_Group_incl, world, 1, &ranks, &made);
  FAILS(MPI_ERR_RANK, MPI_Group_excl, world, 1, &ranks, &made);
  FAILS(MPI_ERR_RANK, MPI_Group_range_incl, world, 1, &ranges[1], &made);
  FAILS(MPI_ERR_RANK, MPI_Group_range_excl, world, 1, &ranges[1], &made);
  FAILS(MPI_ERR_RANK, MPI_Group_translate_ranks, world, 1, &ranks, two, &value);
  FAILS(MPI_ERR_GROUP, MPI_Group_size, MPI_GROUP_NULL, &value);
  FAILS(MPI_ERR_GROUP, MPI_Group_rank, MPI_GROUP_NULL, &value);
  FAILS(MPI_ERR_GROUP, MPI_Group_compare, world, MPI_GROUP_NULL, &value);
  FAILS(MPI_ERR_GROUP, MPI_Group_union, world, MPI_GROUP_NULL, &made);
  FAILS(MPI_ERR_GROUP, MPI_Group_intersection, world, MPI_GROUP_NULL, &made);
  FAILS(MPI_ERR_GROUP, MPI_Group_difference, world, MPI_GROUP_NULL, &made);
  FAILS(MPI_ERR_COMM, MPI_Comm_group, MPI_COMM_NULL, &made);
  HasMembers(three, world, {2, 1, 0});
  HasMembers(two, world, {2, 0});
  OK(MPI_Group_free, &world);
  FAILS(MPI_ERR_GROUP, MPI_Group_free, &world);
}

// Checks how a communicator compares with another, and frees it.
void Resembles(MPI_Comm comm, MPI_Comm other, int expected, Where where = Where::Here()) {
  int verdict = 0;
  OK(MPI_Comm_compare, comm, other, &verdict);
  Equal(verdict, expected, where);
  OK(MPI_Comm_free, &comm);
  Equal(comm, MPI_COMM_NULL);
}

API_TEST(Communicator, Constructors) {
  const char* key = "mpi_assert_no_any_tag";
  MPI_Info info = InfoWith(key, "true");
  MPI_Info used;
  MPI_Group alone = GroupOfRank(me);
  MPI_Comm comm;
  MPI_Request request;
  int value = 0;
  OK(MPI_Comm_dup, MPI_COMM_WORLD, &comm);
  OK(MPI_Comm_set_info, comm, info);
  OK(MPI_Comm_get_info, comm, &used);
  ConsumeInfo(used, key, "true");
  Resembles(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
  OK(MPI_Comm_dup_with_info, MPI_COMM_WORLD, info, &comm);
  OK(MPI_Comm_get_info, comm, &used);
  ConsumeInfo(used, key, "true");
  Resembles(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
  OK(MPI_Comm_idup, MPI_COMM_WORLD, &comm, &request);
  Complete(&request);
  Resembles(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
  OK(MPI_Comm_idup_with_info, MPI_COMM_WORLD, info, &comm, &request);
  Complete(&request);
  OK(MPI_Comm_get_info, comm, &used);
  ConsumeInfo(used, key, "true");
  Resembles(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
  OK(MPI_Comm_create, MPI_COMM_WORLD, alone, &comm);
  Resembles(comm, MPI_COMM_SELF, MPI_CONGRUENT);
  OK(MPI_Comm_create_group, MPI_COMM_WORLD, alone, 0, &comm);
  Resembles(comm, MPI_COMM_SELF, MPI_CONGRUENT);
  OK(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
  Resembles(comm, MPI_COMM_WORLD, MPI_CONGRUENT);
  OK(MPI_Comm_split, MPI_COMM_WORLD, 0, -me, &comm);
  OK(MPI_Comm_size, comm, &value);
  Equal(value, ranks);
  OK(MPI_Comm_rank, comm, &value);
  Equal(value, ranks - 1 - me);
  OK(MPI_Comm_disconnect, &comm);
  Equal(comm, MPI_COMM_NULL);

  FAILS(MPI_ERR_COMM, MPI_Comm_size, MPI_COMM_NULL, &value);
  FAILS(MPI_ERR_COMM, MPI_Comm_rank, MPI_COMM_NULL, &value);
  FAILS(MPI_ERR_COMM, MPI_Comm_compare, MPI_COMM_WORLD, MPI_COMM_NULL, &value);
  FAILS(MPI_ERR_COMM, MPI_Comm_dup, MPI_COMM_NULL, &comm);
  FAILS(MPI_ERR_COMM, MPI_Comm_dup_with_info, MPI_COMM_NULL, info, &comm);
  FAILS(MPI_ERR_COMM, MPI_Comm_idup, MPI_COMM_NULL, &comm, &request);
  FAILS(MPI_ERR_COMM, MPI_Comm_idup_with_info, MPI_COMM_NULL, info, &comm, &request);
  FAILS(MPI_ERR_COMM, MPI_Comm_set_info, MPI_COMM_NULL, info);
  FAILS(MPI_ERR_COMM, MPI_Comm_get_info, MPI_COMM_NULL, &used);
  FAILS(MPI_ERR_GROUP, MPI_Comm_create, MPI_COMM_WORLD, MPI_GROUP_NULL, &comm);
  FAILS(MPI_ERR_TAG, MPI_Comm_create_group, MPI_COMM_WORLD, alone, MPI_ANY_TAG, &comm);
  FAILS(MPI_ERR_ARG, MPI_Comm_split, MPI_COMM_WORLD, -5, 0, &comm);
  FAILS(MPI_ERR_ARG, MPI_Comm_split_type, MPI_COMM_WORLD, -5, 0, MPI_INFO_NULL, &comm);
  comm = MPI_COMM_WORLD;
  FAILS(MPI_ERR_COMM, MPI_Comm_free, &comm);
  FAILS(MPI_ERR_COMM, MPI_Comm_disconnect, &comm);
  MPI_Group_free(&alone);
  MPI_Info_free(&info);
}

API_TEST(Communicator, InfoHasDefaultsAndNoUnknownHints) {
  MPI_Info info = InfoWith("mpi_assert_nonsense", "true");
  MPI_Info used;
  MPI_Comm comm;
  OK(MPI_Comm_dup_with_info, MPI_COMM_WORLD, info, &comm);
  OK(MPI_Comm_get_info, comm, &used);
  ConsumeInfo(used, "mpi_assert_nonsense", nullptr);
  OK(MPI_Comm_get_info, comm, &used);
  ConsumeInfo(used, "mpi_assert_no_any_tag", "false");
  MPI_Comm_free(&comm);
  MPI_Info_free(&info);
}

API_TEST(Communicator, Intercommunicators) {
  if (ranks < 2) GTEST_SKIP() << "needs two ranks";
  // Rank 0 faces all the others.
  const int other_leader = me == 0 ? 1 : 0;
  int value = 0;
  MPI_Comm local;
  MPI_Comm inter;
  MPI_Comm made;
  MPI_Group own;
  MPI_Group remote;
  MPI_Comm_split(MPI_COMM_WORLD, me == 0, 0, &local);
  FAILS(MPI_ERR_RANK, MPI_Intercomm_create, local, ranks, MPI_COMM_WORLD, other_leader, 0, &inter);
  OK(MPI_Intercomm_create, local, 0, MPI_COMM_WORLD, other_leader, 0, &inter);
  OK(MPI_Comm_test_inter, inter, &value);
  True(value);
  OK(MPI_Comm_remote_size, inter, &value);
  Equal(value, me == 0 ? ranks - 1 : 1);
  OK(MPI_Intercomm_merge, inter, me == 0, &made);
  Equal(RankIn(made), previous);
  Resembles(made, MPI_COMM_WORLD, MPI_SIMILAR);
  MPI_Comm_group(inter, &own);
  OK(MPI_Comm_remote_group, inter, &remote);
  OK(MPI_Intercomm_create_from_groups, own, 0, remote, 0, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN,
     &made);
  Resembles(made, inter, MPI_CONGRUENT);
  FAILS(MPI_ERR_RANK, MPI_Intercomm_create_from_groups, own, ranks, remote, 0, "tag", MPI_INFO_NULL,
        MPI_ERRORS_RETURN, &made);
  FAILS(MPI_ERR_COMM, MPI_Comm_test_inter, MPI_COMM_NULL, &value);
  FAILS(MPI_ERR_COMM, MPI_Comm_remote_size, MPI_COMM_WORLD, &value);
  FAILS(MPI_ERR_COMM, MPI_Comm_remote_group, MPI_COMM_WORLD, &remote);
  FAILS(MPI_ERR_COMM, MPI_Intercomm_merge, MPI_COMM_WORLD, 0, &made);
  MPI_Group_free(&own);
  MPI_Group_free(&remote);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&local);
}

template <class Handle>
int CountDeletion(Handle, int, void*, void* deletions) {
  ++*static_cast<int*>(deletions);
  return MPI_SUCCESS;
}

#define CACHES(object, create_keyval, free_keyval, set, get, erase)                 \
  do {                                                                              \
    int key = 0;                                                                    \
    int deletions = 0;                                                              \
    int flag = 0;                                                                   \
    void* value = nullptr;                                                          \
    FAILS(MPI_ERR_ARG, create_keyval, nullptr, CountDeletion, nullptr, &deletions); \
    OK(create_keyval, nullptr, CountDeletion, &key, &deletions);                    \
    OK(set, object, key, &me);                                                      \
    OK(set, object, key, &ranks);                                                   \
    OK(get, object, key, &value, &flag);                                            \
    True(flag&& value == &ranks && deletions == 1);                                 \
    OK(erase, object, key);                                                         \
    OK(get, object, key, &value, &flag);                                            \
    True(!flag && deletions == 2);                                                  \
    OK(free_keyval, &key);                                                          \
    Equal(key, MPI_KEYVAL_INVALID);                                                 \
    FAILS(MPI_ERR_KEYVAL, free_keyval, &key);                                       \
    FAILS(MPI_ERR_KEYVAL, set, object, MPI_TAG_UB, &me);                            \
    FAILS(MPI_ERR_KEYVAL, get, object, key, &value, &flag);                         \
    FAILS(MPI_ERR_KEYVAL, erase, object, key);                                      \
  } while (false)

#define NAMES(object, set, get)                        \
  do {                                                 \
    char name[MPI_MAX_OBJECT_NAME];                    \
    int length = 0;                                    \
    OK(set, object, " a name  ");                      \
    OK(get, object, name, &length);                    \
    EqualText(name, " a name");                        \
    Equal(length, 7);                                  \
    FAILS(MPI_ERR_ARG, set, object, nullptr);          \
    FAILS(MPI_ERR_ARG, get, object, nullptr, &length); \
  } while (false)

API_TEST(Communicator, AttributesAndNames) {
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Win win;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Type_dup(MPI_INT, &type);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  CACHES(comm, MPI_Comm_create_keyval, MPI_Comm_free_keyval, MPI_Comm_set_attr, MPI_Comm_get_attr,
         MPI_Comm_delete_attr);
  CACHES(comm, MPI_Keyval_create, MPI_Keyval_free, MPI_Attr_put, MPI_Attr_get, MPI_Attr_delete);
  CACHES(type, MPI_Type_create_keyval, MPI_Type_free_keyval, MPI_Type_set_attr, MPI_Type_get_attr,
         MPI_Type_delete_attr);
  CACHES(win, MPI_Win_create_keyval, MPI_Win_free_keyval, MPI_Win_set_attr, MPI_Win_get_attr,
         MPI_Win_delete_attr);
  NAMES(comm, MPI_Comm_set_name, MPI_Comm_get_name);
  NAMES(type, MPI_Type_set_name, MPI_Type_get_name);
  NAMES(win, MPI_Win_set_name, MPI_Win_get_name);
  MPI_Win_free(&win);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
}

}  // namespace
}  // namespace ingot::test
