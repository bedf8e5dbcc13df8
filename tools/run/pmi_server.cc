#include "tools/run/pmi_server.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace ingot::run {
namespace {

constexpr size_t kLongestValue = 1024;

}  // namespace

PmiServer::PmiServer(std::vector<Rank> ranks, std::function<void(int, const std::string&)> reply)
    : ranks_(std::move(ranks)), reply_(std::move(reply)) {
  std::vector<int> nodes;
  nodes.reserve(ranks_.size());
  for (const Rank& each : ranks_) nodes.push_back(each.node);
  // An irregular layout that does not fit in a value is left out: it only guides tuning.
  if (std::string mapping = NodeMap::Format(nodes); mapping.size() < kLongestPmiLine - 100) {
    store_["PMI_process_mapping"] = std::move(mapping);
  }
}

std::optional<Failure> PmiServer::Receive(int index, absl::string_view bytes) {
  Rank& from = ranks_[index];
  absl::StrAppend(&from.input, bytes);
  while (const auto line = TakeLine(from.input)) {
    if (auto failure = Serve(index, PmiLine(*line))) return failure;
  }
  if (from.input.size() <= kLongestPmiLine) return std::nullopt;
  from.input.clear();
  return Failure{1, from.name + " wrote something other than PMI to PMI_FD"};
}

std::optional<Failure> PmiServer::Serve(int index, const PmiLine& line) {
  Rank& from = ranks_[index];
  const absl::string_view command = line["cmd"];
  std::string answer;
  if (command == "init") {
    from.initialized = true;
    from.finalized = false;
    answer =
        absl::StrCat("response_to_init pmi_version=1 pmi_subversion=1 rc=0 launcher=ingot crowded=",
                     from.crowded ? 1 : 0);
  } else if (command == "get_maxes") {
    answer = absl::StrCat("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=", kLongestValue);
  } else if (command == "get_appnum") {
    answer = absl::StrCat("appnum rc=0 appnum=", from.program);
  } else if (command == "get_universe_size") {
    answer = absl::StrCat("universe_size rc=0 size=", ranks_.size());
  } else if (command == "get_my_kvsname") {
    answer = "my_kvsname rc=0 kvsname=ingot";
  } else if (command == "put") {
    store_[line["key"]] = std::string(line["value"]);
    answer = "put_result rc=0";
  } else if (command == "get") {
    const auto found = store_.find(line["key"]);
    answer = found != store_.end() ? "get_result rc=0 value=" + found->second : "get_result rc=-1";
  } else if (command == "finalize") {
    from.finalized = true;
    answer = "finalize_ack rc=0";
  } else if (command == "barrier_in" && !from.in_barrier) {
    return EnterBarrier(index);
  } else if (command == "abort") {
    std::string message;
    if (!absl::WebSafeBase64Unescape(line["message"], &message) || message.empty())
      message = from.name + " aborted the job";
    return Failure{line.Number("exitcode").value_or(1) & 255, message};
  } else {
    return Failure{
        1, absl::StrCat(from.name, " sent the PMI command '", absl::CEscape(command.substr(0, 40)),
                        "', which this launcher does not serve")};
  }
  reply_(index, absl::StrCat("cmd=", answer, "\n"));
  return std::nullopt;
}

std::optional<Failure> PmiServer::EnterBarrier(int index) {
  ranks_[index].in_barrier = true;
  if (++waiting_ < ranks_.size()) return CheckBarrierCanEnd();
  waiting_ = 0;
  for (int i = 0; i < std::ssize(ranks_); ++i) {
    ranks_[i].in_barrier = false;
    reply_(i, "cmd=barrier_out rc=0\n");
  }
  return std::nullopt;
}

std::optional<Failure> PmiServer::Ended(int index) {
  const Rank& gone = ranks_[index];
  if (gone.initialized && !gone.finalized)
    return Failure{1, gone.name + " exited without calling MPI_Finalize"};
  if (first_ended_ < 0) first_ended_ = index;
  return CheckBarrierCanEnd();
}

std::optional<Failure> PmiServer::CheckBarrierCanEnd() const {
  if (waiting_ == 0 || first_ended_ < 0) return std::nullopt;
  return Failure{1, ranks_[first_ended_].name +
                        " exited without calling MPI_Init, for which the other ranks wait"};
}

}  // namespace ingot::run
