// A file that a group of ranks has opened. Positions are in the view's units, its etypes.
#pragma once

#include <optional>

#include "core/base/annotations.h"
#include "core/io/background.h"
#include "core/io/two_phase.h"
#include "core/window/window.h"

namespace ingot {

class File : public Object {
 public:
  static constexpr ObjectKind kObjectKind = ObjectKind::kFile;

  // How much an access moved: of the buffer, in bytes, and of the view, in units.
  struct Moved {
    int64_t bytes = 0;
    int64_t units = 0;
  };

  // What a collective call changes.
  struct Change {
    Hints hints;
    std::optional<int64_t> shared_position;  // Rank 0's counts.
  };

  // These are collective, and fail on every rank or on none.
  File(Communicator& over, const std::string& name, int mode, const Hints& hints);
  void Close();
  void Sync();
  void Resize(int64_t bytes, bool only_reserve);
  void SetAtomic(bool atomic);
  // Makes the change that `step` returns, in one round of messages.
  void Agree(absl::FunctionRef<Change()> step);

  void SetView(const io::View& view, const io::Representation* representation);
  void Seek(int64_t units);
  int64_t position() const { return position_; }
  bool atomic() const { return atomic_; }
  const io::View& view() const { return view_; }
  int64_t Size() const;
  // Just past the last unit that the file has.
  int64_t End() const;
  // How many units a buffer takes in the file.
  int64_t UnitsIn(const Buffer& buffer) const;

  // With `together`, it is collective.
  Moved Move(int64_t units, const Buffer& buffer, bool writing, bool together);
  Moved MoveAtOwnPointer(const Buffer& buffer, bool writing, bool together);
  // An independent access that goes on by itself. It must stay in place until it is done.
  struct Transfer {
    io::View view;
    Ref<const Datatype> type;
    io::Background::Outcome outcome;
  };
  // Starts one, at the file's own pointer if there are no `units`. It returns false, having done
  // nothing, if the access had better be made at once.
  bool TryStart(std::optional<int64_t> units, const Buffer& buffer, bool writing,
                Transfer& transfer);

  // Adds to the shared pointer, and returns what it was. In rank order, it is collective.
  int64_t AdvanceShared(int64_t units);
  int64_t AdvanceSharedInRankOrder(int64_t units);

  Ref<Communicator> comm;
  int mode;
  // As the program gave them.
  Ref<const Datatype> etype = &Predefined(MPI_BYTE);
  Ref<const Datatype> filetype = &Predefined(MPI_BYTE);
  std::string datarep = "native";
  std::optional<Moved> split;  // Between a collective's begin and its end.
  Annotations annotations;

 private:
  void RequireSharedLocks(const char* purpose);
  int64_t BytesIn(const Buffer& buffer) const;
  int64_t MoveAlone(const io::View& view, int64_t start, const Buffer& buffer, bool writing) const;
  int64_t UpdateShared(int slot, int64_t operand, MPI_Op op);
  void CloseShared();
  io::Buffering BufferingFor(bool writing) const;

  io::Storage storage_;
  io::Background background_{comm->worker};
  io::View view_;
  const io::Representation* representation_ = nullptr;
  bool atomic_ = false;
  bool spans_nodes_ = false;
  int64_t position_ = 0;
  int64_t seeks_ = 0;
  int64_t stripe_unit_ = 1;
  // Rank 0 holds the shared pointer, so no second file is needed. It has two slots, so that it can
  // set the next while slower ranks still use the current one.
  Ref<Window> shared_;
  int slot_ = 0;
  std::vector<int> by_preference_;  // As aggregators: a rank of each node, then a second of each...
};

}  // namespace ingot
