#include "tools/run/placement.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ingot::run {
namespace {

// Deals out the slots of a host list, for ever.
class Dealer {
 public:
  Dealer(std::vector<Host> hosts, const Options& options)
      : hosts_(std::move(hosts)), by_node_(options.by_node), given_(hosts_.size()) {
    for (Host& host : hosts_) {
      if (options.ranks_per_node != 0) host.slots = options.ranks_per_node;
      if (IsThisHost(host.name)) host.name = platform::HostName();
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

}  // namespace

absl::StatusOr<Placement> Place(const Options& options, int local_slots) {
  const std::vector<Host>& first = options.programs.front().hosts;
  Dealer shared(first.empty() ? std::vector<Host>{{"localhost", local_slots}} : first, options);
  Placement placement;
  absl::flat_hash_map<std::string, int> known;
  for (int index = 0; index < std::ssize(options.programs); ++index) {
    const Program& program = options.programs[index];
    Dealer own(index == 0 ? std::vector<Host>() : program.hosts, options);
    Dealer& dealer = index == 0 || program.hosts.empty() ? shared : own;
    const bool alone = options.programs.size() == 1 || &dealer == &own;
    const int64_t ranks = program.ranks != 0 ? program.ranks : alone ? dealer.free_slots() : 1;
    if (ranks + std::ssize(placement.host_of_rank) > kMostRanks) {
      return absl::InvalidArgumentError(
          absl::StrCat("a job can have at most ", kMostRanks, " ranks"));
    }
    for (int64_t i = 0; i < ranks; ++i) {
      const Host* host = dealer.Next();
      if (host == nullptr)
        return absl::InvalidArgumentError(
            "there are more ranks than the hosts' max_slots allow; raise it, or lower -n");
      const auto [entry, is_new] =
          known.try_emplace(absl::AsciiStrToLower(host->name), placement.hosts.size());
      if (is_new) placement.hosts.push_back(host->name);
      placement.host_of_rank.push_back(entry->second);
      placement.program_of_rank.push_back(index);
    }
  }
  return placement;
}

std::vector<int> ProcessorsFor(Binding binding, const std::vector<platform::Core>& cores,
                               size_t index, size_t ranks) {
  if (binding == Binding::kNone || cores.empty()) return {};
  if (binding == Binding::kCore) return cores[index % cores.size()];
  // Each rank gets an equal share, so that its threads have cores too.
  std::vector<int> processors;
  for (size_t i = 0; i < cores.size() / ranks; ++i) {
    const platform::Core& core = cores[index * cores.size() / ranks + i];
    processors.insert(processors.end(), core.begin(), core.end());
  }
  return processors;
}

}  // namespace ingot::run
