// Carries the records of a link that has no ring, as sends into the peer's buffer pool.
//
// The buffers at both ends are given back at once, so that no peer can hold up another. What must
// outlast them is copied: a record until it has been delivered, and for failover, a sent one until
// the peer says that it has been.
#include <endian.h>

#include "transports/verbs/verbs.h"

namespace ingot::verbs {
namespace {

constexpr size_t kWindow = 16;

// The immediate data of each send. The count of delivered records is above the flags.
constexpr uint32_t kHasRecord = 1;
constexpr uint32_t kOffersRing = 2;
constexpr int kFlagBits = 2;

}  // namespace

std::byte* VerbsTransport::RoomInPool(VerbsLink& link, size_t bytes) {
  const Rail& rail = *link.main->rail;
  // The last buffer is kept for inline records, which never take it.
  const size_t kept = bytes <= rail.inline_bytes ? 0 : 1;
  if (link.unacknowledged.size() >= kWindow || rail.pool->idle.size() <= kept) return nullptr;
  return rail.pool->At(rail.pool->idle.back());
}

void VerbsTransport::SendThroughPool(VerbsLink& link, std::optional<size_t> record_bytes) {
  Connection& connection = *link.main;
  const BufferPool& pool = *connection.rail->pool;
  if (record_bytes) {
    link.unacknowledged.emplace_back(reinterpret_cast<const char*>(pool.At(pool.idle.back())),
                                     *record_bytes);
  }
  link.unreported = 0;
  const uint32_t flags = (record_bytes ? kHasRecord : 0) | (OffersRing(link) ? kOffersRing : 0);
  if (!connection.PostFromPool(record_bytes.value_or(0), link.received << kFlagBits | flags))
    Fail(connection, DeviceError("cannot post a send", connection.rail->name));
}

void VerbsTransport::Acknowledge(VerbsLink& link, bool all) {
  if (link.unreported >= (all ? 1 : kWindow / 2) && link.main->state == Connection::State::kReady &&
      link.main->room() >= 2)
    SendThroughPool(link, std::nullopt);
}

void VerbsTransport::TakeFromPool(VerbsLink& link, const ibv_wc& completion) {
  const uint32_t immediate = be32toh(completion.imm_data);
  link.peer_offers_ring = (immediate & kOffersRing) != 0;
  const uint32_t delivered = immediate >> kFlagBits;
  for (uint32_t oldest = link.sent - link.unacknowledged.size();
       oldest != link.sent && static_cast<int32_t>((delivered - oldest) << kFlagBits) > 0; ++oldest)
    link.unacknowledged.pop_front();
  if ((immediate & kHasRecord) == 0) return;
  const std::byte* buffer = link.main->rail->pool->At(static_cast<uint16_t>(completion.wr_id));
  link.inbox.emplace_back(reinterpret_cast<const char*>(buffer), completion.byte_len);
}

}  // namespace ingot::verbs
