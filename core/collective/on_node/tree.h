// Whose flags a rank reads when the ranks of a node meet.
//
// Ranks sit in places, the first few of them in pairs, as in recursive doubling. At the first level
// a rank reads every rank of its 16 places. At each further level it reads one rank from each of 16
// such groups. So neighbours, which are bound to cores that share a cache, meet first, and no line
// is written by two ranks or read by more than a few dozen.
#pragma once

#include <algorithm>
#include <vector>

namespace ingot::collective {

struct MeetingTree {
  static constexpr int kRadix = 16;

  MeetingTree(int rank, int size, int paired) {
    const int places = size - paired;
    const int own = rank < 2 * paired ? rank / 2 : rank - paired;
    const auto rank_at = [&](int place) {
      return std::min(place, places) + std::min(place, paired);
    };
    const int group = own / kRadix * kRadix;
    first_pairs = std::clamp(paired - group, 0, kRadix);
    levels.emplace_back();
    for (int other = rank_at(group); other < rank_at(group + kRadix); ++other)
      levels.back().push_back(other);
    for (int width = kRadix; width < places; width *= kRadix) {
      const int seat = rank - rank_at(own / width * width);
      const int first = own / (width * kRadix) * (width * kRadix);
      levels.emplace_back();
      for (int at = first; at < std::min(first + width * kRadix, places); at += width)
        levels.back().push_back(rank_at(at) + seat % (rank_at(at + width) - rank_at(at)));
    }
  }

  std::vector<std::vector<int>> levels;  // In rank order, and with this rank among them.
  int first_pairs;                       // How many pairs the first level begins with.
};

}  // namespace ingot::collective
