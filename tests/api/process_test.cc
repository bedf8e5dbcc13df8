// Spawning, ports and ULFM with no failure. tests/system has the jobs that lose ranks.
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "platform/host.h"
#include "tests/api/checks.h"

namespace ingot::test {
namespace {

// What this program does when it is spawned, in place of its tests.
const bool kIsParent = [] {
  if (std::getenv("SPAWNED_TO_ANSWER") == nullptr) return true;
  MPI_Init(nullptr, nullptr);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  int parents = 0;
  MPI_Comm_remote_size(parent, &parents);
  int unused = 0;
  MPI_Allreduce(&parents, &unused, 1, MPI_INT, MPI_SUM, parent);
  MPI_Comm_disconnect(&parent);
  _exit(MPI_Finalize());
}();

void ExpectChildren(MPI_Comm children, int count) {
  int sum = 0;
  OK(MPI_Allreduce, &me, &sum, 1, MPI_INT, MPI_SUM, children);
  Equal(sum, int64_t{count} * ranks);
  OK(MPI_Comm_disconnect, &children);
}

API_TEST(Process, Spawn) {
  if (!kIsParent || wide) return;
  std::string self = platform::ExecutablePath();
  MPI_Info info = InfoWith("env", "SPAWNED_TO_ANSWER=1");
  MPI_Comm children = MPI_COMM_NULL;
  int codes[3] = {-1, -1, -1};
  OK(MPI_Comm_spawn, self.c_str(), MPI_ARGV_NULL, 2, info, 0, MPI_COMM_WORLD, &children, codes);
  EqualInts(codes, {MPI_SUCCESS, MPI_SUCCESS, -1});
  ExpectChildren(children, 2);

  char* commands[] = {self.data(), self.data()};
  const int counts[] = {1, 2};
  const MPI_Info infos[] = {info, info};
  OK(MPI_Comm_spawn_multiple, 2, commands, MPI_ARGVS_NULL, counts, infos, ranks - 1, MPI_COMM_WORLD,
     &children, MPI_ERRCODES_IGNORE);
  ExpectChildren(children, 3);

  FAILS(MPI_ERR_SPAWN, MPI_Comm_spawn, "/no/such/program", MPI_ARGV_NULL, 1, info, 0,
        MPI_COMM_WORLD, &children, codes);
  EqualInts(codes, {MPI_ERR_SPAWN, MPI_SUCCESS});
  Equal(children, MPI_COMM_NULL);
  FAILS(MPI_ERR_ARG, MPI_Comm_spawn_multiple, 0, commands, MPI_ARGVS_NULL, counts, infos, 0,
        MPI_COMM_WORLD, &children, codes);
  OK(MPI_Info_free, &info);
}

API_TEST(Process, PortsAndNames) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm inter = MPI_COMM_NULL;
  if (me == 0) {
    OK(MPI_Open_port, MPI_INFO_NULL, port);
    OK(MPI_Publish_name, "service", MPI_INFO_NULL, port);
    FAILS(MPI_ERR_SERVICE, MPI_Publish_name, "service", MPI_INFO_NULL, port);
  }
  OK(MPI_Barrier, MPI_COMM_WORLD);
  OK(MPI_Lookup_name, "service", MPI_INFO_NULL, port);
  // Rank 0 takes each part in turn, as its calls are the ones that count.
  if (me < 2 && ranks > 1) {
    me == 0 ? OK(MPI_Comm_accept, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter)
            : OK(MPI_Comm_connect, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    char other[MPI_MAX_PORT_NAME] = "";
    if (me == 1) OK(MPI_Open_port, MPI_INFO_NULL, other);
    OK(MPI_Bcast, other, sizeof other, MPI_CHAR, me == 1 ? MPI_ROOT : 0, inter);
    OK(MPI_Comm_disconnect, &inter);
    me == 1 ? OK(MPI_Comm_accept, other, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter)
            : OK(MPI_Comm_connect, other, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    OK(MPI_Comm_disconnect, &inter);
    if (me == 1) OK(MPI_Close_port, other);
  }
  OK(MPI_Barrier, MPI_COMM_WORLD);
  if (me == 0) {
    OK(MPI_Unpublish_name, "service", MPI_INFO_NULL, port);
    OK(MPI_Close_port, port);
  }
  OK(MPI_Barrier, MPI_COMM_WORLD);
  FAILS(MPI_ERR_PORT, MPI_Comm_connect, port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
  FAILS(MPI_ERR_PORT, MPI_Comm_accept, port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
  FAILS(MPI_ERR_PORT, MPI_Close_port, port);
  FAILS(MPI_ERR_SERVICE, MPI_Unpublish_name, "service", MPI_INFO_NULL, port);
  FAILS(MPI_ERR_NAME, MPI_Lookup_name, "service", MPI_INFO_NULL, port);
  FAILS(MPI_ERR_ARG, MPI_Open_port, MPI_INFO_NULL, nullptr);
  FAILS(MPI_ERR_ARG, MPI_Comm_join, -1, &inter);
  OK(MPI_Barrier, MPI_COMM_WORLD);
}

API_TEST(Process, Join) {
  int number = getpid();
  OK(MPI_Bcast, &number, 1, MPI_INT, 0, MPI_COMM_WORLD);
  struct {
    sa_family_t family = AF_UNIX;
    char abstract[2] = {0, 'j'};
    int number;
  } address{.number = number};
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  const auto* place = reinterpret_cast<const sockaddr*>(&address);
  if (me == 0) True(bind(fd, place, sizeof address) == 0 && listen(fd, 1) == 0);
  OK(MPI_Barrier, MPI_COMM_WORLD);
  if (me < 2 && ranks > 1) {
    me == 0 ? void(close(std::exchange(fd, accept(fd, nullptr, nullptr))))
            : True(connect(fd, place, sizeof address) == 0);
    MPI_Comm inter = MPI_COMM_NULL;
    OK(MPI_Comm_join, fd, &inter);
    OK(MPI_Allreduce, &me, &number, 1, MPI_INT, MPI_SUM, inter);
    Equal(number, 1 - me);
    OK(MPI_Comm_free, &inter);
  }
  close(fd);
}

API_TEST(Process, AgreementsOutliveARevocation) {
  MPI_Comm comm = MPI_COMM_NULL;
  OK(MPI_Comm_dup, MPI_COMM_WORLD, &comm);
  int flag = 1;
  OK(MPIX_Comm_is_revoked, comm, &flag);
  Equal(flag, 0);
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Irecv, &flag, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
  OK(MPI_Barrier, MPI_COMM_WORLD);
  if (me == ranks - 1) OK(MPIX_Comm_revoke, comm);
  FAILS(MPIX_ERR_REVOKED, MPI_Wait, &request, MPI_STATUS_IGNORE);
  OK(MPIX_Comm_revoke, comm);
  FAILS(MPIX_ERR_REVOKED, MPI_Send, &flag, 1, MPI_INT, next, 0, comm);
  FAILS(MPIX_ERR_REVOKED, MPI_Recv, &flag, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
  FAILS(MPIX_ERR_REVOKED, MPI_Barrier, comm);
  OK(MPIX_Comm_is_revoked, comm, &flag);
  Equal(flag, 1);

  int flags[] = {~(1 << me), me == 0 ? 6 : 7};
  OK(MPIX_Comm_iagree, comm, &flags[1], &request);
  OK(MPIX_Comm_agree, comm, &flags[0]);
  Complete(&request);
  EqualInts(flags, {-(1 << ranks), 6});

  MPI_Comm shrunk[2];
  OK(MPIX_Comm_shrink, comm, &shrunk[0]);
  OK(MPIX_Comm_ishrink, comm, &shrunk[1], &request);
  Complete(&request);
  for (MPI_Comm& each : shrunk) {
    OK(MPI_Comm_compare, each, MPI_COMM_WORLD, &flag);
    Equal(flag, MPI_CONGRUENT);
    OK(MPI_Barrier, each);
    OK(MPI_Comm_free, &each);
  }

  MPI_Group failed[2];
  OK(MPIX_Comm_get_failed, comm, &failed[0]);
  OK(MPIX_Comm_failure_ack, comm);
  OK(MPIX_Comm_failure_get_acked, comm, &failed[1]);
  True(failed[0] == MPI_GROUP_EMPTY && failed[1] == MPI_GROUP_EMPTY);
  OK(MPIX_Comm_ack_failed, comm, 5, &flag);
  Equal(flag, 0);
  OK(MPI_Comm_free, &comm);

  FAILS(MPI_ERR_COMM, MPIX_Comm_revoke, comm);
  FAILS(MPI_ERR_COMM, MPIX_Comm_is_revoked, comm, &flag);
  FAILS(MPI_ERR_COMM, MPIX_Comm_shrink, comm, shrunk);
  FAILS(MPI_ERR_COMM, MPIX_Comm_ishrink, comm, shrunk, &request);
  FAILS(MPI_ERR_COMM, MPIX_Comm_agree, comm, &flag);
  FAILS(MPI_ERR_COMM, MPIX_Comm_iagree, comm, &flag, &request);
  FAILS(MPI_ERR_COMM, MPIX_Comm_get_failed, comm, failed);
  FAILS(MPI_ERR_COMM, MPIX_Comm_failure_ack, comm);
  FAILS(MPI_ERR_COMM, MPIX_Comm_failure_get_acked, comm, failed);
  FAILS(MPI_ERR_ARG, MPIX_Comm_ack_failed, MPI_COMM_WORLD, -1, &flag);
}

}  // namespace
}  // namespace ingot::test
