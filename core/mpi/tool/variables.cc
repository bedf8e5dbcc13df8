// The performance variables: the profile's counters, which start to count when a tool asks for one.
#include <algorithm>
#include <functional>

#include "core/base/build_info.h"
#include "core/mpi/tool/tools.h"

struct MPI_ABI_T_pvar_handle {
  int index;
  double value = 0;               // Until it was last started.
  std::optional<double> started;  // What the counter was then.
};
struct MPI_ABI_T_pvar_session {
  std::vector<std::unique_ptr<MPI_ABI_T_pvar_handle>> handles;
};

namespace ingot::mpi {
namespace {

struct Variable {
  std::string name;
  std::string description;
  int kind;
  std::function<double()> read;
};

double SumOverPeers(const std::string& transport, uint64_t Peer::*counter) {
  if (Runtime::Current() == nullptr) return 0;
  const Worker& worker = TheWorker();
  double sum = 0;
  for (int rank = 0; rank < worker.table().size(); ++rank) {
    const Peer* peer = worker.KnownPeer(rank);
    if (peer != nullptr && (transport.empty() || worker.TransportTo(*peer) == transport))
      sum += static_cast<double>(peer->*counter);
  }
  return sum;
}

std::vector<Variable> ListVariables() {
  std::vector<Variable> all;
  if (!kBuildInfo.profiler) return all;
  const auto add_total = [&](const std::string& name, const std::string& description, int kind,
                             const char* function, double Observer::Totals::*total) {
    all.push_back(
        {name, description, kind, [=] { return Observer::current->TotalsOf(function).*total; }});
  };
  std::vector<const char*> functions = CountedFunctions();
  functions.insert(functions.begin(), "");
  for (const char* function : functions) {
    const std::string name = *function != 0 ? function : "mpi";
    const std::string what = *function != 0 ? name + "." : "all functions.";
    add_total(name + "_calls", "Calls of " + what, MPI_T_PVAR_CLASS_COUNTER, function,
              &Observer::Totals::calls);
    add_total(name + "_bytes", "Bytes given to " + what, MPI_T_PVAR_CLASS_AGGREGATE, function,
              &Observer::Totals::bytes);
    add_total(name + "_seconds", "Time in " + what, MPI_T_PVAR_CLASS_TIMER, function,
              &Observer::Totals::seconds);
  }
  add_total("wait_seconds", "Time spent waiting for other ranks.", MPI_T_PVAR_CLASS_TIMER, "",
            &Observer::Totals::waiting_seconds);
  std::vector<absl::string_view> transports = TransportNames();
  transports.insert(transports.begin(), "");
  for (const absl::string_view each : transports) {
    const std::string transport(each);
    const std::string prefix = each.empty() ? "" : transport + "_";
    const std::string over = each.empty() ? "." : " over " + transport + ".";
    all.push_back({prefix + "messages_sent", "Messages sent" + over, MPI_T_PVAR_CLASS_COUNTER,
                   [=] { return SumOverPeers(transport, &Peer::messages); }});
    all.push_back({prefix + "bytes_sent", "Bytes sent" + over, MPI_T_PVAR_CLASS_AGGREGATE,
                   [=] { return SumOverPeers(transport, &Peer::bytes); }});
  }
  all.push_back(
      {"registrations", "Buffers registered with an RDMA adapter.", MPI_T_PVAR_CLASS_COUNTER, [] {
         return Runtime::Current() != nullptr ? static_cast<double>(TheWorker().registrations())
                                              : 0;
       }});
  return all;
}

const std::vector<Variable>& Variables() {
  static const auto* variables = new std::vector(ListVariables());
  return *variables;
}

const Variable& VariableAt(int index) {
  Require(index >= 0 && index < std::ssize(Variables()), MPI_T_ERR_INVALID_INDEX);
  return Variables()[index];
}

auto& HandlesIn(MPI_T_pvar_session session) {
  Require(TheTools().handles.contains(session), MPI_T_ERR_INVALID_SESSION);
  return session->handles;
}

MPI_ABI_T_pvar_handle& HandleIn(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  Require(std::ranges::any_of(HandlesIn(session),
                              [&](const auto& each) { return each.get() == handle; }),
          MPI_T_ERR_INVALID_HANDLE);
  return *handle;
}

// Brings its value up to date, and leaves it started or not.
void Update(MPI_ABI_T_pvar_handle& handle, bool started) {
  const LibraryLock::Held held;
  const double now = VariableAt(handle.index).read();
  handle.value += std::max(now - handle.started.value_or(now), 0.0);
  handle.started = started ? std::optional(now) : std::nullopt;
}

void ForEach(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
             absl::FunctionRef<void(MPI_ABI_T_pvar_handle&)> act) {
  if (handle != MPI_T_PVAR_ALL_HANDLES) return act(HandleIn(session, handle));
  for (const auto& each : HandlesIn(session)) act(*each);
}

bool IsTimer(int index) { return VariableAt(index).kind == MPI_T_PVAR_CLASS_TIMER; }

}  // namespace

int CountPerformanceVariables() { return static_cast<int>(Variables().size()); }

void T_pvar_get_num(int* num_pvar) { Need(num_pvar, "num_pvar") = CountPerformanceVariables(); }

void T_pvar_get_info(int pvar_index, char* name, int* name_len, int* verbosity, int* var_class,
                     MPI_Datatype* datatype, MPI_T_enum* enumtype, char* desc, int* desc_len,
                     int* bind, int* readonly, int* continuous, int* atomic) {
  const Variable& variable = VariableAt(pvar_index);
  SetOptionalString(variable.name, name, name_len);
  SetOptionalString(variable.description, desc, desc_len);
  SetOptional(verbosity, variable.name.starts_with("MPI_") ? MPI_T_VERBOSITY_USER_DETAIL
                                                           : MPI_T_VERBOSITY_USER_BASIC);
  SetOptional(var_class, variable.kind);
  SetOptional(datatype, IsTimer(pvar_index) ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
  SetOptional(enumtype, MPI_T_ENUM_NULL);
  SetOptional(bind, MPI_T_BIND_NO_OBJECT);
  SetOptional(readonly, 0);
  SetOptional(continuous, 0);
  SetOptional(atomic, 1);
}

void T_pvar_get_index(const char* name, int var_class, int* pvar_index) {
  const auto found =
      std::ranges::find(Variables(), std::string_view(&Need(name, "name")), &Variable::name);
  Require(found != Variables().end() && found->kind == var_class, MPI_T_ERR_INVALID_NAME);
  Need(pvar_index, "pvar_index") = static_cast<int>(found - Variables().begin());
}

void T_pvar_session_create(MPI_T_pvar_session* session) {
  Need(session, "session");
  *session = NewToolHandle(MPI_ABI_T_pvar_session{});
}

void T_pvar_session_free(MPI_T_pvar_session* session) {
  HandlesIn(Need(session, "session"));
  TheTools().handles.erase(std::exchange(*session, MPI_T_PVAR_SESSION_NULL));
}

void T_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void*,
                         MPI_T_pvar_handle* handle, int* count) {
  VariableAt(pvar_index);
  Need(count, "count") = 1;
  Result(handle, "handle")
      .Set(HandlesIn(session).emplace_back(new MPI_ABI_T_pvar_handle{pvar_index}).get());
  const LibraryLock::Held held;
  Runtime::Observe();
}

void T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
  HandleIn(session, Need(handle, "handle"));
  std::erase_if(session->handles, [&](const auto& each) { return each.get() == *handle; });
  *handle = MPI_T_PVAR_HANDLE_NULL;
}

void T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  ForEach(session, handle, [](auto& each) { Update(each, true); });
}

void T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  ForEach(session, handle, [](auto& each) { Update(each, false); });
}

void T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  ForEach(session, handle, [](auto& each) {
    Update(each, each.started.has_value());
    each.value = 0;
  });
}

void T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
  MPI_ABI_T_pvar_handle& own = HandleIn(session, handle);
  Require(buf != nullptr, MPI_T_ERR_INVALID);
  Update(own, own.started.has_value());
  IsTimer(own.index) ? Store(buf, own.value) : Store(buf, static_cast<uint64_t>(own.value));
}

void T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
  T_pvar_read(session, handle, buf);
  handle->value = 0;
}

void T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* buf) {
  MPI_ABI_T_pvar_handle& own = HandleIn(session, handle);
  Require(buf != nullptr, MPI_T_ERR_INVALID);
  Update(own, own.started.has_value());
  own.value = IsTimer(own.index) ? Load<double>(buf) : static_cast<double>(Load<uint64_t>(buf));
}

}  // namespace ingot::mpi
