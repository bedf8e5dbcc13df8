// Making, describing and freeing communicators.
#include "core/mpi/comm/communicators.h"

#include <algorithm>

#include "core/collective/connect.h"
#include "core/collective/construct.h"
#include "core/collective/values.h"
#include "core/mpi/collective/forms.h"
#include "core/mpi/comm/hardware.h"
#include "core/mpi/common/attributes.h"
#include "core/mpi/common/hints.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {
namespace {

constexpr KnownHint kCommHints[] = {
    {"mpi_assert_no_any_tag", IsBoolean},
    {"mpi_assert_no_any_source", IsBoolean},
    {"mpi_assert_exact_length", IsBoolean},
    {"mpi_assert_allow_overtaking", IsBoolean},
    {"mpi_assert_strict_persistent_collective_ordering", IsBoolean}};

Communicator& InterOf(MPI_Comm handle) {
  Communicator& comm = CommOf(handle);
  Require(comm.inter(), MPI_ERR_COMM, "comm is not an intercommunicator");
  return comm;
}

const Group& SubgroupOf(MPI_Group handle, const Communicator& comm) {
  const Group& group = GroupOf(handle);
  for (int rank = 0; rank < group.size(); ++rank) {
    Require(comm.group->Find(group.JobRank(rank)) != MPI_UNDEFINED, MPI_ERR_GROUP, "rank ", rank,
            " of group is not in comm");
  }
  return group;
}

MPI_Comm FinishDup(const Ref<Communicator>& copy, MPI_Comm original, MPI_Info info) {
  const Communicator& parent = CommOf(original);
  ApplyHints(*copy, info);
  CopyAttributes(original, parent.annotations, HandleOf(*copy), copy->annotations);
  return NewChildComm(copy, parent);
}

}  // namespace

void ApplyHints(Communicator& comm, MPI_Info info) {
  KeepHints(info, kCommHints, comm.annotations.hints);
}

void Comm_rank(MPI_Comm comm, int* rank) { Need(rank, "rank") = CommOf(comm).rank; }

void Comm_size(MPI_Comm comm, int* size) { Need(size, "size") = CommOf(comm).size; }

void Comm_group(MPI_Comm comm, MPI_Group* group) {
  Result(group, "group").Set(NewGroup(CommOf(comm).group));
}

void Comm_test_inter(MPI_Comm comm, int* flag) { Need(flag, "flag") = CommOf(comm).inter(); }

void Comm_remote_size(MPI_Comm comm, int* size) {
  Need(size, "size") = InterOf(comm).remote->size();
}

void Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
  Result(group, "group").Set(NewGroup(InterOf(comm).remote));
}

void Comm_get_parent(MPI_Comm* parent) {
  Need(parent, "parent") =
      parent_communicator != nullptr ? HandleOf(*parent_communicator) : MPI_COMM_NULL;
}

void Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int* result) {
  const Communicator& a = CommOf(comm1, "comm1");
  const Communicator& b = CommOf(comm2, "comm2");
  // The verdicts are numbered from the closest to the farthest.
  const int groups =
      std::max({MPI_CONGRUENT, a.group->Compare(*b.group), a.remote->Compare(*b.remote)});
  Need(result, "result") = &a == &b ? MPI_IDENT : groups;
}

void Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm) {
  Need(newcomm, "newcomm") = MPI_COMM_NULL;
  *newcomm = FinishDup(collective::Duplicate(CommOf(comm)), comm, info);
}

void Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  Comm_dup_with_info(comm, MPI_INFO_NULL, newcomm);
}

void Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* newcomm, MPI_Request* request) {
  auto planned = std::make_unique<Scheduled>(CommOf(comm));
  Need(request, "request");
  Need(newcomm, "newcomm") = FinishDup(collective::PlanDuplicate(planned->schedule), comm, info);
  *request = Scheduled::Submit(std::move(planned), false);
}

void Comm_idup(MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  Comm_idup_with_info(comm, MPI_INFO_NULL, newcomm, request);
}

void Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* newcomm) {
  Communicator& parent = CommOf(comm);
  Need(newcomm, "newcomm");
  *newcomm = NewChildComm(collective::Create(parent, SubgroupOf(group, parent)), parent);
}

void Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* newcomm) {
  Communicator& parent = IntraOf(comm);
  CheckTag(tag);
  Need(newcomm, "newcomm");
  *newcomm = NewChildComm(collective::CreateAmong(parent, SubgroupOf(group, parent), tag), parent);
}

void Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* newcomm) {
  Communicator& parent = CommOf(comm);
  Require(color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG, "color is ", color,
          ", and must be MPI_UNDEFINED or not negative");
  Need(newcomm, "newcomm");
  *newcomm = NewChildComm(collective::Split(parent, color, key), parent);
}

// The node is the only level of the hardware that Ingot tells apart.
void Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm* newcomm) {
  Communicator& parent = CommOf(comm);
  Need(newcomm, "newcomm");
  *newcomm = NewChildComm(SplitByType(parent, split_type, key, info), parent);
}

void Intercomm_create(MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader,
                      int tag, MPI_Comm* newintercomm) {
  Communicator& local = IntraOf(local_comm, "local_comm");
  Need(newintercomm, "newintercomm");
  CheckRank(local, local_leader, "local_leader");
  CheckTag(tag);
  const auto find_leader = [&] {
    Communicator& bridge = CommOf(peer_comm, "peer_comm");
    CheckRank(bridge, remote_leader, "remote_leader");
    collective::CheckDisjoint(*local.group, std::array{bridge.remote->JobRank(remote_leader)});
    return collective::SwapOver(&bridge, remote_leader, tag);
  };
  *newintercomm = NewChildComm(collective::Connect(local, local_leader, find_leader), local);
}

void Intercomm_merge(MPI_Comm intercomm, int high, MPI_Comm* newintracomm) {
  Communicator& parent = InterOf(intercomm);
  Need(newintracomm, "newintracomm");
  *newintracomm = NewChildComm(collective::Merge(parent, high != 0), parent);
}

void Comm_free(MPI_Comm* comm) {
  Communicator& own = CommOf(Need(comm, "comm"));
  Require(!IsPredefined(*comm), MPI_ERR_COMM, "comm is predefined, and cannot be freed");
  DeleteAttributes(*comm, own.annotations);
  DetachBufferOf(own);
  if (&own == parent_communicator) parent_communicator = nullptr;
  own.Release();
  *comm = MPI_COMM_NULL;
}

void Comm_disconnect(MPI_Comm* comm) {
  const Ref<Communicator> own = &CommOf(Need(comm, "comm"));
  if (!IsPredefined(*comm)) collective::Barrier(*own);
  Comm_free(comm);
  for (const int member : own->Members()) {
    bool connected = !own->worker.job().IsForeign(member);
    if (connected) continue;
    Communicator::ForEach([&](const Communicator& other) {
      connected |= &other != own.get() && other.Involves(member);
    });
    if (!connected) own->worker.table().Disconnect(member);
  }
}

void Get_hw_resource_info(MPI_Info* hw_info) {
  Result(hw_info, "hw_info").Set(NewInfo(DescribeHardware()));
}

void Comm_set_name(MPI_Comm comm, const char* comm_name) {
  SetName(CommOf(comm).annotations, comm_name);
}

void Comm_get_name(MPI_Comm comm, char* comm_name, int* resultlen) {
  GetName(comm == MPI_COMM_NULL ? Annotations{"MPI_COMM_NULL"} : CommOf(comm).annotations,
          comm_name, resultlen);
}

void Comm_set_info(MPI_Comm comm, MPI_Info info) { ApplyHints(CommOf(comm), info); }

void Comm_get_info(MPI_Comm comm, MPI_Info* info_used) {
  Hints hints = CommOf(comm).annotations.hints;
  for (const KnownHint& known : kCommHints) {
    if (FindHint(hints, known.key) == nullptr) hints.emplace_back(known.key, "false");
  }
  Result(info_used, "info_used").Set(NewUsedInfo(std::move(hints)));
}

}  // namespace ingot::mpi
