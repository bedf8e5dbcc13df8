#include "transports/tcp/tcp.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/host.h"

namespace ingot::tcp {
namespace {

// Up to this many, trying each socket takes fewer system calls than asking which is ready.
constexpr size_t kFewLinks = 2;
constexpr size_t kMostAddresses = 16;
constexpr int kPromptPushes = 4;
constexpr size_t kLargestHeld = 1024;

}  // namespace

Component TcpTransport::Open(TransportHost& host) {
  host_ = &host;
  Component found{.name = std::string(kName)};
  const Selection& selection = host.job.settings.tcp_interfaces;
  const std::vector<platform::Interface> all = platform::Interfaces();
  std::vector<platform::Interface> chosen = ChooseInterfaces(all, selection);
  chosen.resize(std::min(chosen.size(), kMostAddresses));
  if (chosen.empty() && selection.names.empty()) {
    found.absent = true;
    found.problem = {"no network interface is up", "bring one up, if only lo"};
    return found;
  }
  if (chosen.empty()) {
    const auto describe = [](std::string* out, const platform::Interface& each) {
      absl::StrAppend(out, each.name, " (", each.address.ToString(), ")");
    };
    found.demanded = true;
    found.problem = {"INGOT_TCP_INTERFACES leaves no interface that is up",
                     "choose from " + absl::StrJoin(all, ", ", describe)};
    return found;
  }
  const auto port = connector_.Listen(host);
  if (const absl::Status status = port.ok() ? poller_.Open() : port.status(); !status.ok()) {
    found.problem = {std::string(status.message()), "allow TCP sockets in the job's sandbox"};
    return found;
  }
  platform::RaiseDescriptorLimit(size_t{2} * host.job.size + 512);
  address_ = {.host_id = host.job.host_id, .port = *port};
  for (const auto& [name, ip] : chosen) {
    address_.ips.push_back(ip);
    found.devices.push_back({name, {{"address", absl::StrCat(ip.ToString(), "/", ip.prefix)}}});
  }
  found.usable = true;
  return found;
}

Link* TcpTransport::Connect(int peer) {
  const auto [entry, is_new] = links_.try_emplace(peer);
  entry->second.peer = peer;
  if (is_new) {
    connector_.Dial(peer, TcpAddress::Parse(host_->address_of(peer, kName)).value_or(TcpAddress()));
    Progress();
  }
  return &entry->second;
}

void TcpTransport::Forget(int peer) {
  connector_.Forget(peer);
  auto entry = links_.extract(peer);
  if (entry.empty()) return;
  if (entry.mapped().socket) poller_.Forget(entry.mapped().socket.get());
  std::erase(bursting_, &entry.mapped());
}

bool TcpTransport::Progress() {
  std::vector<Connector::Connection> made = connector_.Advance();
  for (auto& [peer, socket] : made) {
    TcpLink& link = links_[peer];
    link.peer = peer;
    link.socket = std::move(socket);
    poller_.Watch(link.socket.get(), &link);
    scratch_.resize(4 * kLargestRecord);
  }
  return CheckLiveness() || !made.empty();
}

// Keep-alives cover only a connection with nothing to send. The kernel's own limit for the others
// cannot be used, as it also ends a connection whose peer is merely too busy to read.
bool TcpTransport::CheckLiveness() {
  if (Clock::now() < next_check_) return false;
  next_check_ = Clock::now() + std::chrono::milliseconds(500);
  const int64_t seconds = host_->job.settings.peer_timeout_s;
  bool any = false;
  for (auto& [peer, link] : links_) {
    if (!link.socket || platform::Unanswered(link.socket.get()) < std::chrono::seconds(seconds))
      continue;
    Break(link,
          absl::UnavailableError(absl::StrCat("its host has not answered for ", seconds, " s")));
    any = true;
  }
  return any;
}

std::byte* TcpTransport::Reserve(Link* link, size_t bytes) {
  if (!Own(link).socket) return nullptr;
  std::byte* room = Own(link).outgoing.Reserve(bytes);
  if (room != nullptr) return room;
  Push(link);
  return Own(link).socket ? Own(link).outgoing.Reserve(bytes) : nullptr;
}

// A packet costs far more than a call. So in a long run of small messages the kernel is told to
// gather them, until the next poll or, if the program goes off to compute, for 0.2 s at most.
void TcpTransport::Push(Link* link) {
  TcpLink& own = Own(link);
  if (own.congested) return;
  const bool small = own.outgoing.IsAtMost(kLargestHeld);
  if (small && own.burst++ == 0) bursting_.push_back(&own);
  Send(own, small && own.burst > kPromptPushes && platform::kHoldBack != 0);
}

void TcpTransport::EndBursts() {
  for (TcpLink* link : bursting_) {
    link->burst = 0;
    const int on = 1;  // Setting it again sends what is held.
    if (std::exchange(link->held, false))
      setsockopt(link->socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  bursting_.clear();
}

void TcpTransport::Send(TcpLink& link, bool hold) {
  if (!link.socket || link.outgoing.empty()) return;
  link.held = hold;
  if (absl::Status status = link.outgoing.SendTo(link.socket.get(), hold, host_->finished);
      !status.ok()) {
    return Break(link, std::move(status));
  }
  if (link.congested == !link.outgoing.empty()) return;
  link.congested = !link.congested;

  poller_.Watch(link.socket.get(), &link, link.congested);
}

bool TcpTransport::PollSockets(Deliverer deliver) {
  EndBursts();
  bool happened = connector_.busy() && Progress();
  if (links_.size() <= kFewLinks) {
    for (auto& [peer, link] : links_) happened |= Serve(link, deliver);
  } else {
    for (void* link : poller_.Ready()) happened |= Serve(*static_cast<TcpLink*>(link), deliver);
  }
  return happened;
}

bool TcpTransport::Serve(TcpLink& link, Deliverer deliver) {
  const bool was_congested = link.congested;
  if (was_congested) Send(link);
  bool happened = was_congested && !link.congested;
  // A read that fills its room may have left more; a bounded number keeps other peers served.
  for (int reads = 0; reads < 8 && link.socket; ++reads) {
    const std::span<std::byte> room = link.incoming.NextRoom(scratch_, !exposed_.empty());
    const ssize_t got = recv(link.socket.get(), room.data(), room.size(), 0);
    if (got < 0 && platform::ShouldRetry()) break;
    happened = true;
    if (got <= 0) {
      Break(link, got == 0 ? absl::UnavailableError("it closed the connection")
                           : platform::ErrnoStatus("cannot receive"));
    } else if (!link.incoming.Absorb(got, scratch_, link.peer, exposed_,
                                     [&](Bytes record) { deliver(&link, record); })) {
      Break(link, absl::DataLossError("it sent a malformed record"));
    } else if (static_cast<size_t>(got) < room.size()) {
      break;
    }
  }
  return happened;
}

void TcpTransport::Arm(Wakeups& wakeups) {
  connector_.Arm(wakeups);
  poller_.AppendTo(wakeups.descriptors);
}

MemoryHandle TcpTransport::RegisterMemory(Link* link, std::byte* data, size_t bytes) {
  exposed_[next_region_] = {link->peer, {data, bytes}};
  return {{.address = next_region_++}, data};
}

void TcpTransport::Write(Link* link, const Transfer& transfer) {
  Own(link).outgoing.AppendBulk(transfer);
  Push(link);
}

void TcpTransport::Break(TcpLink& link, absl::Status cause) {
  poller_.Forget(link.socket.get());
  link.socket = {};

  host_->broken.push_back({link.peer, std::move(cause)});
}

}  // namespace ingot::tcp
