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

int PeerTable::Add(ProcessName name) {
  if (name.job == ProcessName::kOwnJob) return name.rank;
  const auto [entry, is_new] = index_of_.try_emplace({name.job, name.rank}, size());
  if (is_new) added_.push_back(name);
  return entry->second;
}

absl::StatusOr<Address> PeerTable::AddressOf(int peer) {
  if (peer == cached_peer_) return cached_address_;
  const auto bytes = lookup_(NameAt(peer));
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
  return absl::StrCat("rank ", NameAt(peer).rank, host.empty() ? "" : " on ", host);
}

}  // namespace ingot
