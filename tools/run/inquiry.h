// Asks every rank what it is doing, and puts the answers together for `ingot status`.
#pragma once

#include <list>
#include <map>

#include "core/base/clock.h"
#include "core/bootstrap/requests.h"
#include "tools/run/control.h"
#include "tools/run/world.h"

namespace ingot::run {

class Inquiry {
 public:
  bool pending() const { return !askers_.empty(); }
  void Begin(std::list<World>& worlds, bool json, Control::Answer answer);
  // Ranks are named by their labels.
  void Take(int label, const PmiLine& line);
  void NoteStopped(int label) { answers_[label] = {"stopped"}; }
  // Answers once every rank is accounted for, or has had its time.
  void Conclude(const std::list<World>& worlds);

 private:
  RankStatus StatusOf(const World& world, int rank) const;

  int number_ = 0;
  Clock::time_point began_;
  std::vector<std::pair<bool, Control::Answer>> askers_;
  std::map<int, RankStatus> answers_;
};

}  // namespace ingot::run
