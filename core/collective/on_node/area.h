// The memory through which a communicator's ranks on one node run its blocking collectives.
//
// Work goes in rounds: each rank fills its slot, all meet, and each reads the others' slots. A rank
// has two slots and uses them in turn, as no rank can be more than one meeting ahead. At a meeting
// the ranks also compare what they have come for. If any differs or cannot take part, all learn of
// it and use messages instead, which have the means to report errors and to reach devices.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/collective/algorithms/algorithms.h"
#include "core/collective/on_node/tree.h"
#include "core/pt2pt/doorbell.h"

namespace ingot::collective {

class Area {
 public:
  static constexpr int64_t kSlotBytes = 128 << 10;
  static constexpr int64_t kNoteBytes = 1072;

  // The area of the team, which is all of a communicator's ranks on this node, with the schedule's
  // steps so far done; or null. Making one takes as long as hundreds of small collectives, so that
  // waits until their `weight` has added up.
  static Area* Of(const Team& team, int64_t weight);

  // What a rank has come for. Unless it is `able`, no rank's meeting succeeds.
  static uint64_t Terms(const Schedule& schedule, uint64_t sizes, bool able);

  // A reduction of at most kNoteBytes, which is made on the way through the tree.
  struct Operands {
    Buffer in;
    std::optional<Buffer> out;
  };

  Area(const Team& team, int paired, platform::Mapping memory, platform::FdPair pipe);
  Area(const Area&) = delete;
  ~Area();

  // Returns whether all have the same terms, and makes `more` true if it is on any rank. It throws
  // if a rank of the communicator is lost.
  bool Meet(Schedule& schedule, uint64_t terms, bool* more = nullptr,
            const Operands* operands = nullptr);

  // To fill before the next meeting.
  std::byte* NextSlot() const { return Part(rank_, round_ + 1) + kNotesBytes; }
  // To read after the last one.
  std::byte* SlotOf(int member) const { return Part(member, round_) + kNotesBytes; }
  // A slot may be cut into a cell for each member.
  int64_t cell_bytes() const { return cell_bytes_; }

  int paired() const { return paired_; }
  std::byte* scratch() const { return scratch_.get(); }

 private:
  struct Note;

  static constexpr int kMostRanks = 1024;
  static constexpr int64_t kNotesBytes = 4096;
  static constexpr int64_t kPartBytes = kNotesBytes + kSlotBytes;

  static std::shared_ptr<Area> Create(const Team& team);

  // The doorbell's word has the first page.
  std::byte* Part(int member, uint32_t round) const {
    return memory_.data() + kNotesBytes + (2 * member + round % 2) * kPartBytes;
  }
  Note& NoteOf(int member, size_t level) const;
  void Await(Schedule& schedule, std::span<const int> members, size_t level);

  int rank_;
  int paired_;
  int64_t cell_bytes_;
  uint32_t round_ = 0;
  std::vector<int> peers_;  // By member.
  MeetingTree tree_;
  platform::Mapping memory_;
  Doorbell doorbell_;
  std::unique_ptr<std::byte[]> scratch_{new std::byte[kSlotBytes / 2]};
};

}  // namespace ingot::collective
