#include "transports/tcp/connector.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"

namespace ingot::tcp {
namespace {

using platform::UniqueFd;

constexpr std::chrono::milliseconds kHeadStart(250);
constexpr size_t kMostStrangers = 256;
constexpr int kMostRetries = 8;

void SetOption(const UniqueFd& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// The peer's kernel answers these, even if the peer computes.
void KeepAlive(const UniqueFd& socket, int64_t timeout_s) {
  const int step = static_cast<int>(std::max<int64_t>(timeout_s / 4, 1));
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, step);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, step);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

UniqueFd NewSocket(int version) { return platform::NewSocket(version == 4 ? AF_INET : AF_INET6); }

}  // namespace

absl::StatusOr<uint16_t> Connector::Listen(TransportHost& host) {
  host_ = &host;
  interfaces_ = platform::Interfaces();
  auto listening = platform::ListenOnAnyPort();
  if (!listening.ok()) return listening.status();
  listener_ = std::move(listening->socket);
  return listening->port;
}

void Connector::Dial(int peer, const TcpAddress& address) {
  if (connected_.contains(peer)) return;
  Dialling& dial = dials_[peer] = {
      .port = address.port,
      .untried = Candidates(address.ips, address.host_id == host_->job.host_id, interfaces_)};
  if (dial.untried.empty()) {
    for (const auto& ip : address.ips) {
      absl::StrAppend(&dial.failures, ip.ToString(), " (an address of this host too), ");
    }
  }
}

std::vector<Connector::Connection> Connector::Advance() {
  std::vector<Connection> made;
  AcceptAll();
  strangers_.remove_if([&](Handshake& each) { return Answer(each, made); });
  while (strangers_.size() > kMostStrangers) strangers_.pop_front();
  for (auto dial = dials_.begin(); dial != dials_.end();) {
    dial = AdvanceDial(dial->first, dial->second, made) ? dials_.erase(dial) : std::next(dial);
  }
  return made;
}

void Connector::AcceptAll() {
  // accept is slow to fail, as it makes the socket first.
  pollfd waiting{.fd = listener_.get(), .events = POLLIN};
  for (size_t i = 0; i < kMostStrangers && poll(&waiting, 1, 0) > 0; ++i) {
    UniqueFd socket = platform::Accept(listener_.get());
    if (socket) {
      strangers_.push_back({.socket = std::move(socket)});
    } else if (errno == EMFILE && !strangers_.empty()) {
      strangers_.pop_front();
    } else if (errno == EMFILE) {
      host_->broken.push_back({-1, platform::ErrnoStatus("cannot accept a TCP connection")});
      return;
    }
  }
}

// True once the handshake is over, for good or ill.
bool Connector::Answer(Handshake& handshake, std::vector<Connection>& made) {
  const Outcome outcome = ReceiveGreeting(handshake);
  if (outcome != Outcome::kDone) return outcome == Outcome::kFailed || Expired(handshake);
  const auto greeting = Load<Greeting>(handshake.received.data());
  const int peer = host_->job.PeerOf(greeting.hello).value_or(-1);
  if (peer < 0 || greeting.verdict != Greeting::kAsk) return true;
  if (connected_.contains(peer) || (dials_.contains(peer) && host_->job.Precedes(peer))) {
    Greet(handshake, peer, Greeting::kUseMine);
  } else if (Greet(handshake, peer, Greeting::kWelcome)) {
    dials_.erase(peer);
    Keep(peer, handshake, made);
  }
  return true;
}

// True once the dial is over.
bool Connector::AdvanceDial(int peer, Dialling& dial, std::vector<Connection>& made) {
  while (!dial.yielded && !dial.untried.empty() &&
         (dial.attempts.empty() || Clock::now() >= dial.next_attempt)) {
    Attempt(dial, dial.untried.front(), 0);
    dial.untried.erase(dial.untried.begin());
  }
  for (auto attempt = dial.attempts.begin(); attempt != dial.attempts.end();) {
    const Outcome outcome = AdvanceAttempt(peer, dial, *attempt);
    if (outcome == Outcome::kDone) {
      Keep(peer, *attempt, made);
      return true;
    }
    attempt = outcome == Outcome::kFailed ? dial.attempts.erase(attempt) : std::next(attempt);
  }
  if (dial.yielded || !dial.attempts.empty() || !dial.untried.empty()) return false;
  host_->broken.push_back(
      {peer, absl::UnavailableError(absl::StrCat(
                 "cannot connect to port ", dial.port, "; tried ", dial.failures,
                 "so check routes and firewalls, or choose a network with INGOT_TCP_INTERFACES"))});
  return true;
}

void Connector::Attempt(Dialling& dial, const platform::IpAddress& ip, int retries) {
  sockaddr_storage address;
  const socklen_t size = ip.ToSocketAddress(dial.port, &address);
  UniqueFd socket = NewSocket(ip.version);
  if (!socket || (connect(socket.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 &&
                  errno != EINPROGRESS)) {
    absl::StrAppend(&dial.failures, ip.ToString(), " (", std::strerror(errno), "), ");
    return;
  }
  KeepAlive(socket, host_->job.settings.peer_timeout_s);
  dial.attempts.push_back({.socket = std::move(socket), .ip = ip, .retries = retries});
  dial.next_attempt = Clock::now() + kHeadStart;
}

Connector::Outcome Connector::AdvanceAttempt(int peer, Dialling& dial, Handshake& attempt) {
  const auto fail = [&](absl::string_view why) {
    absl::StrAppend(&dial.failures, attempt.ip.ToString(), " (", why, "), ");
    return Outcome::kFailed;
  };
  if (!attempt.greeted) {
    pollfd writable{.fd = attempt.socket.get(), .events = POLLOUT};
    if (poll(&writable, 1, 0) <= 0) {
      if (!Expired(attempt)) return Outcome::kPending;
      return fail(absl::StrCat("no answer in ", host_->job.settings.connect_timeout_s, " s"));
    }
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(attempt.socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error != 0) return fail(std::strerror(error));
    attempt.greeted = true;
    Greet(attempt, peer, Greeting::kAsk);  // If this fails, so does the read below.
  }
  // The peer's kernel has answered. The peer itself may be computing, so there is no deadline.
  const Outcome outcome = ReceiveGreeting(attempt);
  if (outcome == Outcome::kPending) return outcome;
  if (outcome == Outcome::kFailed) {
    // The peer drops silent connections, and this rank may have been away before it greeted.
    if (attempt.retries == kMostRetries) return fail("closed by the other end");
    Attempt(dial, attempt.ip, attempt.retries + 1);
    return outcome;
  }
  const auto greeting = Load<Greeting>(attempt.received.data());
  if (host_->job.PeerOf(greeting.hello) != peer) {
    return fail("answered by another program");
  }
  if (greeting.verdict == Greeting::kWelcome) return Outcome::kDone;
  dial.yielded = true;
  return Outcome::kFailed;
}

Connector::Outcome Connector::ReceiveGreeting(Handshake& handshake) {
  char block[sizeof(Greeting)];
  const ssize_t got =
      recv(handshake.socket.get(), block, sizeof block - handshake.received.size(), 0);
  if (got <= 0) return got < 0 && platform::ShouldRetry() ? Outcome::kPending : Outcome::kFailed;
  handshake.received.append(block, got);
  return handshake.received.size() == sizeof block ? Outcome::kDone : Outcome::kPending;
}

bool Connector::Greet(const Handshake& handshake, int peer, Greeting::Verdict verdict) const {
  const Greeting greeting{host_->job.HelloTo(peer), verdict};
  return send(handshake.socket.get(), &greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting;
}

bool Connector::Expired(const Handshake& handshake) const {
  return Clock::now() - handshake.started >
         std::chrono::seconds(host_->job.settings.connect_timeout_s);
}

void Connector::Keep(int peer, Handshake& handshake, std::vector<Connection>& made) {
  SetOption(handshake.socket, IPPROTO_TCP, TCP_NODELAY, 1);
  KeepAlive(handshake.socket, host_->job.settings.peer_timeout_s);
  connected_.insert(peer);
  made.push_back({peer, std::move(handshake.socket)});
}

void Connector::Arm(Wakeups& wakeups) const {
  const auto watch = [&](const UniqueFd& socket, bool for_input) {
    wakeups.descriptors.push_back(
        {.fd = socket.get(), .events = short(for_input ? POLLIN : POLLOUT)});
  };
  watch(listener_, true);
  for (const Handshake& stranger : strangers_) watch(stranger.socket, true);
  for (const auto& [peer, dial] : dials_) {
    for (const Handshake& attempt : dial.attempts) watch(attempt.socket, attempt.greeted);
    // The caller's last look may start an attempt, which is then not in this set.
    wakeups.Within(std::chrono::milliseconds(20));
  }
}

}  // namespace ingot::tcp
