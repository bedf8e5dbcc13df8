// Where the leaders of two groups first meet, before any transport could join them. A port's name
// holds its addresses and a random key, of which each end shows half before anything else is said.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "core/collective/connect.h"
#include "core/pt2pt/worker.h"
#include "platform/network.h"

namespace ingot::mpi {

// How a leader waits. The worker goes on meanwhile.
struct Patience {
  // False if `until` came first. It throws what `give_up` returns.
  bool Await(std::vector<pollfd> descriptors,
             Clock::time_point until = Clock::time_point::max()) const;

  Worker& worker;
  std::function<std::optional<Error>()> give_up;
};

// Over a connected socket, which stays the caller's.
collective::Swap SwapOverSocket(int socket, const Patience& patience);

class Port {
 public:
  explicit Port(const Job& job);
  Port(const Port&) = delete;
  ~Port();

  const std::string& name() const { return name_; }
  // Waits for a caller who holds the name.
  collective::Swap Accept(const Patience& patience);
  static collective::Swap Call(const std::string& name, const Patience& patience);

 private:
  struct Caller {
    platform::UniqueFd socket;
    std::string said;
  };

  std::string key_;
  std::string local_name_;
  std::string name_;
  platform::UniqueFd listeners_[2];
  std::list<Caller> callers_;
};

}  // namespace ingot::mpi
