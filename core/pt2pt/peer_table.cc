#include "core/pt2pt/peer_table.h"

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"

namespace ingot {

std::string Address::Serialize() const {
  return absl::StrCat(AsBytes(kProtocolVersion), AsBytes(host_id),
                      JoinFields({host, JoinFields(warnings), JoinFields(transports)}));
}

absl::StatusOr<Address> Address::Parse(absl::string_view bytes) {
  const bool same_protocol = Take<uint32_t>(bytes) == kProtocolVersion;
  const uint64_t host_id = Take<uint64_t>(bytes).value_or(0);
  const auto fields = SplitFields(bytes);
  if (same_protocol && fields && fields->size() == 3) {
    const auto warnings = SplitFields((*fields)[1]);
    const auto transports = SplitFields((*fields)[2]);
    if (warnings && transports && transports->size() % 2 == 0)
      return Address{(*fields)[0], host_id, *warnings, *transports};
  }
  return absl::FailedPreconditionError(
      "it runs an incompatible version of Ingot; link every program of a job with the same one");
}

std::string Address::On(absl::string_view transport) const {
  for (size_t i = 0; i < transports.size(); i += 2) {
    if (transports[i] == transport) return transports[i + 1];
  }
  return "";
}

std::string Address::TransportList() const {
  std::string list;
  for (size_t i = 0; i < transports.size(); i += 2)
    absl::StrAppend(&list, i == 0 ? "" : ", ", transports[i]);
  return list.empty() ? "no transport" : list;
}

std::optional<int> PeerTable::Find(ProcessName name) const {
  if (name.job == job_.id())
    return name.rank >= 0 && name.rank < job_.size ? std::optional<int>(name.rank) : std::nullopt;
  const auto found = index_of_.find(name);
  return found != index_of_.end() ? std::optional(found->second) : std::nullopt;
}

int PeerTable::Add(const Introduction& introduction, std::string address) {
  const std::optional<int> known = Find(introduction.name);
  if (known && !job_.IsForeign(*known)) return *known;
  const int peer = known ? *known : vacant_.empty() ? size() : *vacant_.begin();
  vacant_.erase(peer);
  foreigners_.resize(std::max(size(), peer + 1) - job_.size);
  foreigners_[peer - job_.size] = {introduction, std::move(address), true};
  job_.roster->foreigners.resize(foreigners_.size());
  job_.roster->foreigners[peer - job_.size] = {introduction.name, introduction.secret};
  return index_of_[introduction.name] = peer;
}

void PeerTable::Remove(int peer) {
  if (!vacant_.insert(peer).second) return;
  index_of_.erase(At(peer).introduction.name);
  foreigners_[peer - job_.size] = {};
  job_.roster->foreigners[peer - job_.size].reset();
  job_.roster->given_up.erase(peer);
  shares_host_.erase(peer);
  cached_peer_ = -1;
}

Introduction PeerTable::Introduce(int peer) const {
  if (job_.IsForeign(peer)) return At(peer).introduction;
  return {job_.NameOf(peer), job_.secret, job_.launcher, node_of_(peer)};
}

uint64_t PeerTable::NodeOf(int peer) const {
  return job_.IsForeign(peer) ? At(peer).introduction.name.job + At(peer).introduction.node
                              : node_of_(peer);
}

absl::StatusOr<Address> PeerTable::AddressOf(int peer) {
  if (peer == cached_peer_) return cached_address_;
  const auto bytes = job_.IsForeign(peer) ? At(peer).address : lookup_(peer);
  auto address = bytes.ok() ? Address::Parse(*bytes) : bytes.status();
  if (address.ok()) std::tie(cached_peer_, cached_address_) = std::pair(peer, *address);
  return address;
}

bool PeerTable::SharesHost(int peer) {
  const auto [entry, is_new] = shares_host_.try_emplace(peer);
  if (is_new) entry->second = AddressOf(peer).value_or(Address()).host_id == job_.host_id;
  return entry->second;
}

std::string PeerTable::Describe(int peer) {
  const std::string host = peer == job_.rank ? job_.host : AddressOf(peer).value_or(Address()).host;
  return absl::StrCat("rank ", job_.NameOf(peer).rank,
                      job_.IsForeign(peer) ? " of another job" : "", host.empty() ? "" : " on ",
                      host);
}

}  // namespace ingot
