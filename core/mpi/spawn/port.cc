#include "core/mpi/spawn/port.h"

#include <sys/socket.h>

#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/bytes.h"
#include "platform/local_socket.h"
#include "transports/interfaces.h"

namespace ingot::mpi {
namespace {

using platform::UniqueFd;

constexpr size_t kHalfKey = 2 * sizeof(Secret);  // In hexadecimal digits.
constexpr size_t kLongestName = 255;             // MPICH's ABI has room for no more.
constexpr size_t kMostCallers = 256;
// A local socket keeps the bounds of each write, so both ends cut a text alike.
constexpr size_t kPiece = 16 << 10;
constexpr uint64_t kLongestText = uint64_t{1} << 30;

std::string RandomDigits() { return absl::BytesToHexString(AsBytes(RandomSecret())); }

// Anyone can list local sockets, so the name must not give the key away.
std::string LocalName(absl::string_view digits) { return absl::StrCat("ingot-port-", digits); }

void Transmit(int socket, char* data, size_t bytes, bool sending, const Patience& patience) {
  while (bytes != 0) {
    const size_t piece = std::min(bytes, kPiece);
    const ssize_t moved = sending ? send(socket, data, piece, MSG_DONTWAIT | MSG_NOSIGNAL)
                                  : recv(socket, data, piece, MSG_DONTWAIT);
    if (moved < 0 && platform::ShouldRetry()) {
      patience.Await({{.fd = socket, .events = static_cast<short>(sending ? POLLOUT : POLLIN)}});
      continue;
    }
    Require(moved > 0, MPI_ERR_PORT, "the other side has hung up, or has closed its port");
    data += moved;
    bytes -= moved;
  }
}

void SendText(int socket, std::string text, const Patience& patience) {
  Transmit(socket, text.data(), text.size(), true, patience);
}

std::string ReceiveText(int socket, size_t bytes, const Patience& patience) {
  std::string text(bytes, '\0');
  Transmit(socket, text.data(), bytes, false, patience);
  return text;
}

// One end sends first, as both texts may be longer than the socket holds.
collective::Swap SwapInTurn(int socket, bool first, const Patience& patience,
                            std::shared_ptr<UniqueFd> owner = nullptr) {
  return [=, owner = std::move(owner)](const std::string& own) {
    const auto give = [&] {
      SendText(socket, std::string(AsBytes(uint64_t{own.size()})), patience);
      SendText(socket, own, patience);
    };
    if (first) give();
    const auto size = Load<uint64_t>(ReceiveText(socket, sizeof(uint64_t), patience).data());
    Require(size <= kLongestText, MPI_ERR_PORT, "the other side is not an Ingot program");
    std::string theirs = ReceiveText(socket, size, patience);
    if (!first) give();
    return theirs;
  };
}

collective::Swap SwapOverOwn(UniqueFd socket, bool first, const Patience& patience) {
  const int fd = socket.get();
  return SwapInTurn(fd, first, patience, std::make_shared<UniqueFd>(std::move(socket)));
}

// With no early exit, whose timing would give the key away.
bool IsSameKey(absl::string_view a, absl::string_view b) {
  unsigned difference = 0;
  for (size_t i = 0; i < kHalfKey; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

UniqueFd DialLocal(const std::string& name, const Patience& patience) {
  for (;; patience.Await({}, Clock::now() + std::chrono::milliseconds(10))) {
    auto socket = platform::ConnectLocal(name);
    Require(socket.ok(), MPI_ERR_PORT, "the port is closed, or its process has ended");
    if (*socket) return *std::move(socket);
  }
}

UniqueFd DialTcp(const std::vector<platform::IpAddress>& ips, uint16_t port,
                 const Patience& patience) {
  const std::chrono::milliseconds timeout(1000 * patience.worker.job().settings.connect_timeout_s);
  std::string failures;
  for (const platform::IpAddress& ip : ips) {
    sockaddr_storage address;
    const socklen_t size = ip.ToSocketAddress(port, &address);
    UniqueFd socket = platform::NewSocket(address.ss_family);
    int error = connect(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      socklen_t bytes = sizeof error;
      error = ETIMEDOUT;
      if (patience.Await({{.fd = socket.get(), .events = POLLOUT}},
                         Clock::now() + timeout / ips.size()))
        getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &bytes);
    }
    if (error == 0) return socket;
    absl::StrAppend(&failures, ip.ToString(), " (", std::strerror(error), "), ");
  }
  Fail(MPI_ERR_PORT, "cannot reach the port's host; tried ",
       failures.empty() ? "no address, " : failures,
       "so check routes and firewalls, or choose a network with INGOT_TCP_INTERFACES");
}

}  // namespace

bool Patience::Await(std::vector<pollfd> descriptors, Clock::time_point until) const {
  std::optional<Error> error;
  const auto ready = [&] { return poll(descriptors.data(), descriptors.size(), 0) > 0; };
  worker.SleepUntil(
      [&] { return error || ready() || Clock::now() >= until || (error = give_up()); },
      descriptors);
  if (error) throw Error(*error);
  return ready();
}

collective::Swap SwapOverSocket(int socket, const Patience& patience) {
  const std::string own = RandomDigits();
  SendText(socket, own, patience);
  return SwapInTurn(socket, own < ReceiveText(socket, own.size(), patience), patience);
}

// The name is "ingot;KEY;HOST;LOCAL SOCKET;TCP PORT;ADDRESS;...".
Port::Port(const Job& job) : key_(RandomDigits() + RandomDigits()) {
  const std::string digits = RandomDigits().substr(0, 16);
  local_name_ = LocalName(digits);
  auto local = platform::ListenLocal(local_name_);
  Require(local.ok(), MPI_ERR_PORT, local.status().message());
  listeners_[0] = *std::move(local);
  auto tcp = platform::ListenOnAnyPort();
  name_ = absl::StrCat("ingot;", key_, ";", absl::Hex(job.host_id), ";", digits, ";",
                       tcp.ok() ? tcp->port : 0);
  if (!tcp.ok()) return;
  listeners_[1] = std::move(tcp->socket);
  for (const auto& [interface, ip] :
       ChooseInterfaces(platform::Interfaces(), job.settings.tcp_interfaces)) {
    if (name_.size() + 1 + ip.ToString().size() <= kLongestName) name_ += ";" + ip.ToString();
  }
}

Port::~Port() { platform::ForgetLocal(local_name_); }

collective::Swap Port::Accept(const Patience& patience) {
  while (true) {
    std::vector<pollfd> descriptors;
    for (const UniqueFd& listener : listeners_) {
      if (UniqueFd socket = platform::Accept(listener.get()))
        callers_.push_back({std::move(socket)});
      descriptors.push_back({.fd = listener.get(), .events = POLLIN});
    }
    if (callers_.size() > kMostCallers) callers_.pop_front();
    for (auto caller = callers_.begin(); caller != callers_.end();) {
      // Asking for a byte too many shows a caller that has hung up since.
      char more[kHalfKey + 1];
      ssize_t got = 0;
      while (caller->said.size() <= kHalfKey &&
             (got = recv(caller->socket.get(), more, sizeof more, 0)) > 0)
        caller->said.append(more, got);
      const bool waits = got < 0 && platform::ShouldRetry();
      if (waits && caller->said.size() < kHalfKey) {
        descriptors.push_back({.fd = caller++->socket.get(), .events = POLLIN});
        continue;
      }
      Caller done = std::move(*caller);
      caller = callers_.erase(caller);
      if (waits && IsSameKey(done.said, key_) &&
          platform::WriteAll(done.socket.get(), key_.substr(kHalfKey)).ok())
        return SwapOverOwn(std::move(done.socket), false, patience);
    }
    patience.Await(std::move(descriptors));
  }
}

collective::Swap Port::Call(const std::string& name, const Patience& patience) {
  const std::vector<std::string> fields = absl::StrSplit(name, ';');
  uint32_t port = 0;
  Require(fields.size() >= 5 && fields[0] == "ingot" && fields[1].size() == 2 * kHalfKey &&
              absl::SimpleAtoi(fields[4], &port),
          MPI_ERR_PORT, "port_name is not one that MPI_Open_port has given");
  std::vector<platform::IpAddress> ips;
  for (const std::string& field : std::span(fields).subspan(5)) {
    if (const auto ip = platform::IpAddress::Parse(field)) ips.push_back(*ip);
  }
  UniqueFd socket = fields[2] == absl::StrCat(absl::Hex(patience.worker.job().host_id))
                        ? DialLocal(LocalName(fields[3]), patience)
                        : DialTcp(Candidates(ips, false, platform::Interfaces()), port, patience);
  SendText(socket.get(), fields[1].substr(0, kHalfKey), patience);
  Require(IsSameKey(ReceiveText(socket.get(), kHalfKey, patience), fields[1].substr(kHalfKey)),
          MPI_ERR_PORT, "another program has answered at the port");
  return SwapOverOwn(std::move(socket), true, patience);
}

}  // namespace ingot::mpi
