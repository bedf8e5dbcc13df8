#include "tools/run/placement.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "platform/host.h"

namespace ingot::run {
namespace {

// Deals out the slots of a host list, for ever.
class Dealer {
 public:
  Dealer(std::vector<Host> hosts, int slots_each, bool by_node)
      : hosts_(std::move(hosts)), by_node_(by_node), given_(hosts_.size()) {
    for (Host& host : hosts_) {
      if (slots_each != 0) host.slots = slots_each;
      slots_ += host.slots;
      capacity_ += host.most_ranks;
    }
  }

  int64_t free_slots() const { return std::max<int64_t>(slots_ - dealt_, 0); }

  // Null once every host has its max_slots.
  const Host* Next() {
    if (dealt_ == capacity_) return nullptr;
    for (size_t full = 0; !HasRoom(at_); at_ = (at_ + 1) % hosts_.size()) {
      if (++full % hosts_.size() == 0) ++round_;
    }
    const size_t chosen = at_;
    ++given_[chosen];
    ++dealt_;
    if (by_node_ || !HasRoom(at_)) at_ = (at_ + 1) % hosts_.size();
    return &hosts_[chosen];
  }

 private:
  bool HasRoom(size_t i) const {
    return given_[i] < std::min<int64_t>(round_ * hosts_[i].slots, hosts_[i].most_ranks);
  }

  std::vector<Host> hosts_;
  bool by_node_;
  std::vector<int> given_;
  int64_t slots_ = 0;
  int64_t capacity_ = 0;
  int64_t dealt_ = 0;
  int64_t round_ = 1;
  size_t at_ = 0;
};

// "+n2" is the third of the job's hosts.
absl::StatusOr<std::string> PinnedHost(const Options& options, size_t rank) {
  if (rank >= options.pinned.size() || options.pinned[rank].host.empty())
    return absl::InvalidArgumentError(
        absl::StrCat("the rank file has no line for rank ", rank, "; add one, or lower -n"));
  const std::string& name = options.pinned[rank].host;
  const std::vector<Host>& hosts = options.programs.front().hosts;
  size_t index = 0;
  if (!name.starts_with("+n")) return name;
  if (absl::SimpleAtoi(name.substr(2), &index) && index < std::max<size_t>(hosts.size(), 1))
    return hosts.empty() ? "localhost" : hosts[index].name;
  return absl::InvalidArgumentError(absl::StrCat(
      "the rank file's ", name, " is not among the job's hosts, which count from +n0"));
}

}  // namespace

absl::StatusOr<Placement> Place(const Options& options, const platform::Topology& topology) {
  const Binding& binding = options.binding;
  const size_t cores =
      topology.At(binding.hwthreads ? platform::Level::kHwthread : platform::Level::kCore).size();
  const int local_slots = std::max(static_cast<int>(cores / std::max(binding.each, 1U)), 1);
  const int slots_each =
      binding.per_object == 0
          ? options.ranks_per_node
          : binding.per_object * static_cast<int>(topology.At(binding.map).size());
  const std::vector<Host>& first = options.programs.front().hosts;
  Dealer shared(first.empty() ? std::vector<Host>{{"localhost", local_slots}} : first, slots_each,
                options.by_node);
  Placement placement;
  absl::flat_hash_map<std::string, int> known;
  const auto number_of = [&](const std::string& name) {
    if (const auto found = known.find(absl::AsciiStrToLower(name)); found != known.end())
      return found->second;
    const std::string usual = IsThisHost(name) ? platform::HostName() : name;
    const auto [entry, is_new] =
        known.try_emplace(absl::AsciiStrToLower(usual), placement.hosts.size());
    if (is_new) placement.hosts.push_back(usual);
    const int number = entry->second;
    return known[absl::AsciiStrToLower(name)] = number;
  };
  for (int index = 0; index < std::ssize(options.programs); ++index) {
    const Program& program = options.programs[index];
    Dealer own(index == 0 ? std::vector<Host>() : program.hosts, slots_each, options.by_node);
    Dealer& dealer = index == 0 || program.hosts.empty() ? shared : own;
    const bool alone = options.programs.size() == 1 || &dealer == &own;
    const int64_t all = options.pinned.empty() ? dealer.free_slots() : std::ssize(options.pinned);
    const int64_t ranks = program.ranks != 0 ? program.ranks : alone ? all : 1;
    if (ranks + std::ssize(placement.host_of_rank) > kMostRanks) {
      return absl::InvalidArgumentError(
          absl::StrCat("a job can have at most ", kMostRanks, " ranks"));
    }
    for (int64_t i = 0; i < ranks; ++i) {
      const Host* host = dealer.Next();
      if (host == nullptr)
        return absl::InvalidArgumentError(
            "there are more ranks than the hosts' max_slots allow; raise it, or lower -n");
      const auto name =
          options.pinned.empty() ? host->name : PinnedHost(options, placement.host_of_rank.size());
      if (!name.ok()) return name.status();
      placement.host_of_rank.push_back(number_of(*name));
      placement.program_of_rank.push_back(index);
    }
  }
  if (options.input_rank >= std::ssize(placement.host_of_rank))
    return absl::InvalidArgumentError(
        absl::StrCat("--stdin names rank ", options.input_rank, ", which the job does not have"));
  return placement;
}

}  // namespace ingot::run
