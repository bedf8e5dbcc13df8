// ULFM's agreement, which gives every survivor the same answer whoever dies meanwhile.
//
// The members reduce their parts, and then meet a second time. So one that gets through both knows
// that every member has the result, and returns it. A member that is interrupted by a death casts a
// ballot with the launcher instead. If it has the result, that is the decision. If it has not,
// nobody can have returned, so all survivors will cast ballots, from which the launcher decides.
#pragma once

#include "core/collective/schedule.h"
#include "core/runtime/runtime.h"

namespace ingot::mpi {

class Agreement {
 public:
  struct Outcome {
    int flag;       // The AND over the remote group.
    bool has_news;  // A member has failed, and not every survivor had acknowledged that.
    std::vector<int> failed;
    ContextId context;  // A new one.
  };

  Agreement(Communicator& comm, int flag);
  Agreement(const Agreement&) = delete;
  ~Agreement();

  bool done();
  // Throws if there was a death and no launcher to settle it.
  Outcome outcome() const;

 private:
  void Step();

  Runtime& runtime_ = *Runtime::Current();
  Ref<Communicator> comm_;
  Schedule::Borrowed schedule_;
  std::list<std::function<void()>>::iterator watcher_;
  Ballot own_{};
  std::array<uint64_t, 3> parts_;
  std::array<uint64_t, 3> result_;
  std::array<uint64_t, 2> tokens_{};
  uint32_t whole_ = 0;
  std::optional<Ballot> decision_;
  bool undecidable_ = false;
};

}  // namespace ingot::mpi
