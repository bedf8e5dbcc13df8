// Sessions, and the communicators that are made from their groups.
#include "core/mpi/common/sessions.h"

#include <algorithm>
#include <mutex>

#include "absl/strings/match.h"
#include "core/collective/connect.h"
#include "core/collective/construct.h"
#include "core/mpi/comm/communicators.h"
#include "core/mpi/common/errors.h"
#include "core/mpi/env/runtime.h"
#include "core/mpi/pt2pt/cleanup.h"

namespace ingot::mpi {
namespace {

constexpr std::pair<int, const char*> kThreadLevels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};
constexpr const char* kProcessSets[] = {"mpi://WORLD", "mpi://SELF"};

Ref<const Group> ProcessSet(const char* pset_name) {
  const Job& job = TheWorker().job();
  const auto is = [&](const char* name) {
    return absl::EqualsIgnoreCase(&Need(pset_name, "pset_name"), name);
  };
  Require(is(kProcessSets[0]) || is(kProcessSets[1]), MPI_ERR_ARG, "pset_name is '", pset_name,
          "', not mpi://WORLD or mpi://SELF");
  return is(kProcessSets[0]) ? Make<const Group>(0, job.size, job.rank)
                             : Make<const Group>(job.rank, 1, job.rank);
}

void OpenSession(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  const LibraryLock::Held held;
  Ref<Session> made = Make<Session>();
  made->annotations.errhandler = ErrhandlerFor(ObjectKind::kSession, errhandler);
  Need(session, "session");
  const std::string* wanted = FindHint(HintsOf(info), "thread_level");
  const auto* level = std::ranges::find_if(
      kThreadLevels, [&](const auto& each) { return wanted != nullptr && *wanted == each.second; });
  Require(wanted == nullptr || level != std::end(kThreadLevels), MPI_ERR_INFO_VALUE,
          "thread_level is '", wanted != nullptr ? *wanted : "",
          "', not the name of an MPI_THREAD_ level");
  Runtime::OpenSession();
  const int usual = LibraryLock::enabled() ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
  const int granted = GrantThreadLevel(wanted != nullptr ? level->first : usual);
  made->annotations.hints = {
      {"thread_level",
       std::ranges::find(kThreadLevels, granted, &std::pair<int, const char*>::first)->second}};
  *session = NewHandle<MPI_Session>(std::move(made));
}

template <class Create>
void FromGroups(const char* stringtag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm* newcomm,
                Create create) {
  const Ref<Errhandler> handler = ErrhandlerFor(ObjectKind::kCommunicator, errhandler);
  try {
    Need(newcomm, "newcomm") = MPI_COMM_NULL;
    HintsOf(info);
    const std::string tag = &Need(stringtag, "stringtag");
    Require(tag.size() < MPI_MAX_STRINGTAG_LEN, MPI_ERR_ARG, "stringtag has more than ",
            MPI_MAX_STRINGTAG_LEN - 1, " characters");
    Ref<Communicator> made = create(TheWorker(), tag);
    if (!made) return;
    made->annotations.errhandler = handler;
    ApplyHints(*made, info);
    *newcomm = NewHandle<MPI_Comm>(std::move(made));
  } catch (const Error& error) {
    throw ErrorOn{error, {}, ErrorObject{.handler = errhandler}};
  }
}

}  // namespace

// Threads may call it at once before the library lock is in use, so it has one of its own.
int Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  static std::mutex opening;
  try {
    const std::lock_guard lock(opening);
    OpenSession(info, errhandler, session);
    return MPI_SUCCESS;
  } catch (...) {
    const LibraryLock::Held held;
    return Raise("MPI_Session_init", {.handler = errhandler});
  }
}

void Session_finalize(MPI_Session* session) {
  Session& own = SessionOf(Need(session, "session"));
  DetachBufferOf(own);
  own.Release();
  Runtime::CloseSession();
  AfterEnding();
  *session = MPI_SESSION_NULL;
}

void Session_get_info(MPI_Session session, MPI_Info* info_used) {
  Result(info_used, "info_used").Set(NewUsedInfo(SessionOf(session).annotations.hints));
}

void Session_get_num_psets(MPI_Session session, MPI_Info info, int* npset_names) {
  SessionOf(session);
  HintsOf(info);
  Need(npset_names, "npset_names") = std::size(kProcessSets);
}

void Session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int* pset_len,
                          char* pset_name) {
  SessionOf(session);
  HintsOf(info);
  Require(n >= 0 && n < std::ssize(kProcessSets), MPI_ERR_ARG, "n is ", n, ", but there are ",
          std::size(kProcessSets), " process sets");
  const std::string name = kProcessSets[n];
  if (Need(pset_len, "pset_len") > 0) CopyString(name, pset_name, *pset_len, "pset_name");
  *pset_len = static_cast<int>(name.size()) + 1;
}

void Session_get_pset_info(MPI_Session session, const char* pset_name, MPI_Info* info) {
  SessionOf(session);
  Result(info, "info").Set(NewInfo({{"mpi_size", absl::StrCat(ProcessSet(pset_name)->size())}}));
}

void Group_from_session_pset(MPI_Session session, const char* pset_name, MPI_Group* newgroup) {
  Session& own = SessionOf(session);
  Ref<const Group> group = ProcessSet(pset_name);
  group->session = &own;
  Result(newgroup, "newgroup").Set(NewGroup(std::move(group)));
}

void Comm_create_from_group(MPI_Group group, const char* stringtag, MPI_Info info,
                            MPI_Errhandler errhandler, MPI_Comm* newcomm) {
  FromGroups(stringtag, info, errhandler, newcomm, [&](Worker& worker, const std::string& tag) {
    return collective::CreateFrom(worker, GroupOf(group), tag);
  });
}

void Intercomm_create_from_groups(MPI_Group local_group, int local_leader, MPI_Group remote_group,
                                  int remote_leader, const char* stringtag, MPI_Info info,
                                  MPI_Errhandler errhandler, MPI_Comm* newintercomm) {
  FromGroups(stringtag, info, errhandler, newintercomm,
             [&](Worker& worker, const std::string& tag) -> Ref<Communicator> {
               const Group& local = GroupOf(local_group, "local_group");
               if (local.size() == 0 || remote_group == MPI_GROUP_EMPTY) return {};
               Require(local.rank() != MPI_UNDEFINED, MPI_ERR_GROUP,
                       "this process is not in local_group");
               Require(local_leader >= 0 && local_leader < local.size(), MPI_ERR_RANK,
                       "local_leader is ", local_leader);
               const auto find_leader = [&] {
                 const Group& remote = GroupOf(remote_group, "remote_group");
                 Require(remote_leader >= 0 && remote_leader < remote.size(), MPI_ERR_RANK,
                         "remote_leader is ", remote_leader);
                 collective::CheckDisjoint(local, remote.JobRanks());
                 return remote.JobRank(remote_leader);
               };
               return collective::ConnectFrom(worker, local, local_leader, find_leader, tag);
             });
}

}  // namespace ingot::mpi
