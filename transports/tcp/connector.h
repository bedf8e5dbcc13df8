// Makes one authenticated connection to each peer that needs it, without ever blocking.
//
// The dialler sends a Hello and the listener answers with its own. A peer's addresses are tried
// in turn, and overlap if one is slow. When two ranks dial each other, the lower one's connection
// is kept.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "platform/network.h"
#include "transports/tcp/address.h"
#include "transports/transport.h"

namespace ingot::tcp {

struct Greeting {
  enum Verdict : uint32_t { kAsk, kWelcome, kUseMine };

  Hello hello;
  Verdict verdict;
};

class Connector {
 public:
  struct Connection {
    int peer;
    platform::UniqueFd socket;
  };

  // Listens on a free port of every address, and returns it.
  absl::StatusOr<uint16_t> Listen(TransportHost& host);

  void Dial(int peer, const TcpAddress& address);
  void Forget(int peer) {
    dials_.erase(peer);
    connected_.erase(peer);
  }

  // Takes each handshake a step further, and returns the new connections.
  std::vector<Connection> Advance();
  void Arm(Wakeups& wakeups) const;
  bool busy() const { return !dials_.empty(); }

 private:
  struct Handshake {
    platform::UniqueFd socket;
    Clock::time_point started = Clock::now();
    std::string received;
    // For a dialler only.
    platform::IpAddress ip;
    bool greeted = false;
    int retries = 0;
  };

  struct Dialling {
    uint16_t port = 0;
    std::vector<platform::IpAddress> untried;
    std::list<Handshake> attempts;
    Clock::time_point next_attempt;
    std::string failures;
    bool yielded = false;  // The peer said that its own connection is on its way.
  };

  enum class Outcome : uint8_t { kPending, kDone, kFailed };

  void AcceptAll();
  bool Answer(Handshake& handshake, std::vector<Connection>& made);
  bool AdvanceDial(int peer, Dialling& dial, std::vector<Connection>& made);
  void Attempt(Dialling& dial, const platform::IpAddress& ip, int retries);
  Outcome AdvanceAttempt(int peer, Dialling& dial, Handshake& attempt);
  static Outcome ReceiveGreeting(Handshake& handshake);
  bool Greet(const Handshake& handshake, int peer, Greeting::Verdict verdict) const;
  bool Expired(const Handshake& handshake) const;
  void Keep(int peer, Handshake& handshake, std::vector<Connection>& made);

  TransportHost* host_ = nullptr;
  platform::UniqueFd listener_;
  std::vector<platform::Interface> interfaces_;
  std::list<Handshake> strangers_;
  std::map<int, Dialling> dials_;
  std::set<int> connected_;
};

}  // namespace ingot::tcp
