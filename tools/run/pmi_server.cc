#include "tools/run/pmi_server.h"

#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/bytes.h"
#include "core/base/job.h"

namespace ingot::run {
namespace {

constexpr size_t kLongestValue = 1024;
constexpr size_t kMostLines = 64;

// The fields of as many notices as it takes.
std::vector<std::string> ListDeaths(std::span<const int> ranks) {
  std::vector<std::string> lists;
  for (const int rank : ranks) {
    const bool fits = !lists.empty() && lists.back().size() < kLongestPmiLine - 100;
    absl::StrAppend(fits ? &lists.back() : &lists.emplace_back(), fits ? "," : "ended=", rank);
  }
  return lists;
}

}  // namespace

PmiServer::PmiServer(std::vector<Rank> ranks, std::function<void(int, const std::string&)> reply)
    : ranks_(std::move(ranks)), reply_(std::move(reply)), finder_(ranks_.size()) {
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
    from.takes_notices = false;

    answer =
        absl::StrCat("response_to_init pmi_version=1 pmi_subversion=1 rc=0 launcher=ingot crowded=",
                     from.crowded ? 1 : 0, " secret=", absl::BytesToHexString(AsBytes(secret_)),
                     " joins=", from.joins++, greeting);
  } else if (command == "get_maxes") {
    answer = absl::StrCat("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=", kLongestValue);
  } else if (command == "get_appnum") {
    answer = absl::StrCat("appnum rc=0 appnum=", from.program);
  } else if (command == "get_my_kvsname") {
    answer = "my_kvsname rc=0 kvsname=ingot";
  } else if (command == "put") {
    Put(line["key"], line["value"]);
    answer = "put_result rc=0";
  } else if (command == "get") {
    Get(index, line);
    return std::nullopt;
  } else if (command == "finalize") {
    from.finalized = true;
    answer = "finalize_ack rc=0";
  } else if (command == "barrier_in" && (line["leaving"] == "1" || tolerates_faults)) {
    if (!from.exited && !std::exchange(from.leaving, true)) ++leaving_;
    EndLeavingIfComplete();
    return std::nullopt;
  } else if (command == "barrier_in" && !from.in_barrier) {
    return EnterBarrier(index);
  } else if (command == "listen") {
    if (std::exchange(from.takes_notices, true)) return std::nullopt;
    for (const std::string& fields : posted_) Reply(index, "notice " + fields);
    return std::nullopt;
  } else if (command == "blocked") {
    if (!finder_.Take(
            index, {std::string(line["state"]), line.Number("balance").value_or(1),
                    line.Number("wave").value_or(0), line.Decoded("text"), line["polling"] == "1"}))
      return std::nullopt;
    if (!finder_.AnyPolls())
      return Failure{1, "deadlock: every rank is blocked in MPI, and no message is in flight" +
                            DescribeWaits()};
    if (store_.try_emplace("warned of polling").second) {
      warnings_.push_back(
          "warning: possible deadlock: every rank is blocked in MPI or keeps testing, and no "
          "message is in flight; the job goes on" +
          DescribeWaits());
    }
    return std::nullopt;
  } else if (command == "warn") {
    if (store_.try_emplace(absl::StrCat("warned of ", line["subject"])).second)
      warnings_.push_back("warning: " + line.Decoded("message"));
    return std::nullopt;
  } else if (command == "abort") {
    const std::string message = line.Decoded("message");
    return Failure{line.Number("exitcode").value_or(1) & 255,
                   message.empty() ? from.name + " aborted the job" : message, !from.initialized};
  } else if (command == "attach") {
    from.attachment += line.Decoded("bytes");
    return std::nullopt;
  } else if (extension && extension(index, line, std::exchange(from.attachment, ""))) {
    return std::nullopt;
  } else {
    return Failure{
        1, absl::StrCat(from.name, " sent the PMI command '", absl::CEscape(command.substr(0, 40)),
                        "', which this launcher does not serve")};
  }
  Reply(index, answer);
  return std::nullopt;
}

void PmiServer::Reply(int index, absl::string_view command) const {
  reply_(index, absl::StrCat("cmd=", command, "\n"));
}

void PmiServer::Put(absl::string_view key, absl::string_view value) {
  store_[key] = std::string(value);
  const auto waiting = waiters_.extract(key);
  if (waiting.empty()) return;
  for (const Waiter& waiter : waiting.mapped())
    reply_(waiter.rank, absl::StrCat("cmd=get_result rc=0 value=", value, "\n"));
}

void PmiServer::Get(int index, const PmiLine& line) {
  if (const auto found = store_.find(line["key"]); found != store_.end())
    return reply_(index, absl::StrCat("cmd=get_result rc=0 value=", found->second, "\n"));
  const std::optional<int> putter = line.Number("rank");
  if (line["wait"] == "1" &&
      (!putter || (*putter >= 0 && *putter < std::ssize(ranks_) && !ranks_[*putter].exited)))
    return waiters_[line["key"]].push_back({index, putter});
  AnnounceDeaths();
  reply_(index, "cmd=get_result rc=-1\n");
}

void PmiServer::Notify(absl::string_view fields) {
  for (int i = 0; i < std::ssize(ranks_); ++i) {
    if (ranks_[i].takes_notices && !ranks_[i].finalized && !ranks_[i].exited)
      reply_(i, absl::StrCat("cmd=notice ", fields, "\n"));
  }
}

void PmiServer::Post(const std::string& fields) {
  posted_.push_back(fields);
  Notify(fields);
}

void PmiServer::LookForDeadlock() {
  if (const auto wave = finder_.NextWave()) Notify(absl::StrCat("wave=", *wave));
}

// Ranks that wait alike share a line.
std::string PmiServer::DescribeWaits() const {
  std::vector<std::string> lines;
  for (int first = 0, end = 0; first < std::ssize(ranks_); first = end) {
    while (end < std::ssize(ranks_) && finder_.TextOf(end) == finder_.TextOf(first)) ++end;
    lines.push_back(absl::StrCat(ranks_[first].name, " waits ", finder_.TextOf(first)));
    if (end > first + 1) absl::StrAppend(&lines.back(), "; so does each rank up to ", end - 1);
  }
  if (const size_t count = lines.size(); count > kMostLines) {
    lines.resize(kMostLines);
    lines.push_back(absl::StrCat("and ", count - kMostLines, " more lines"));
  }
  return "\n  " + absl::StrJoin(lines, "\n  ");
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
  NoteExit(index);
  return CheckBarrierCanEnd();
}

void PmiServer::Died(int index, bool announce) {
  if (announce) unannounced_.push_back(index);
  NoteExit(index);
}

void PmiServer::AnnounceDeaths() {
  for (const std::string& list : ListDeaths(std::exchange(unannounced_, {}))) Post(list);
}

// A rank hears of a death before any answer that the death brings about.
void PmiServer::NoteExit(int index) {
  if (std::exchange(ranks_[index].exited, true)) return;
  ++exited_;
  if (std::exchange(ranks_[index].leaving, false)) --leaving_;
  for (auto& [key, waiters] : waiters_) {
    std::erase_if(waiters, [&](const Waiter& waiter) {
      if (waiter.putter != index) return waiter.rank == index;
      AnnounceDeaths();
      reply_(waiter.rank, "cmd=get_result rc=-1\n");
      return true;
    });
  }
  EndLeavingIfComplete();
}

void PmiServer::EndLeavingIfComplete() {
  if (leaving_ + exited_ < ranks_.size()) return;
  AnnounceDeaths();
  leaving_ = 0;
  for (int i = 0; i < std::ssize(ranks_); ++i) {
    if (std::exchange(ranks_[i].leaving, false)) reply_(i, "cmd=barrier_out rc=0\n");
  }
}

std::optional<Failure> PmiServer::CheckBarrierCanEnd() const {
  if (waiting_ == 0 || first_ended_ < 0) return std::nullopt;
  return Failure{1, ranks_[first_ended_].name +
                        " exited without calling MPI_Init, for which the other ranks wait"};
}

}  // namespace ingot::run
