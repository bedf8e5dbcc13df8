// Decides from the ranks' reports whether a job can ever go on. It does no input or output.
//
// A blocked rank reports a state, which changes whenever it wakes, sends or receives, and a balance
// of records sent less records received. Once the balances cancel out, the launcher asks again, in
// a numbered wave. If every rank answers with the same state, all were blocked at the moment of
// asking, with nothing in flight.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot::run {

class DeadlockFinder {
 public:
  struct Report {
    std::string state;  // Empty before the first.
    int32_t balance = 0;
    int wave = 0;  // The latest that the rank has heard of.
    std::string text;
    bool polling = false;  // It may yet stop by itself, so nothing is proved.
  };

  explicit DeadlockFinder(size_t ranks) : reports_(ranks) {}

  // Returns whether this report proves a deadlock.
  bool Take(int rank, Report report) {
    Report& last = reports_[rank];
    changed_ |= report.state != last.state || report.polling != last.polling;
    if (report.wave == wave_ && last.wave != wave_) ++answers_;
    last = std::move(report);
    return !changed_ && answers_ == reports_.size();
  }

  // The number of a wave to send to every rank, if one is worth sending.
  std::optional<int> NextWave() {
    uint32_t in_flight = 0;
    for (const Report& report : reports_) {
      if (report.state.empty()) return std::nullopt;
      in_flight += report.balance;
    }
    if (!changed_ || in_flight != 0) return std::nullopt;
    changed_ = false;
    answers_ = 0;
    return ++wave_;
  }

  bool AnyPolls() const { return std::ranges::any_of(reports_, &Report::polling); }
  const std::string& TextOf(int rank) const { return reports_[rank].text; }

 private:
  std::vector<Report> reports_;
  int wave_ = 0;
  size_t answers_ = 0;
  bool changed_ = true;
};

}  // namespace ingot::run
