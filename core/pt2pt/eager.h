// The one encoder and the one decoder of eager records, and the calls that inline them. Only code
// that counts its instructions includes this, as it depends on the transports that are linked.
#pragma once

#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"

namespace ingot {

// Publishes a record that `fill(place)` writes, if the link has room. With kLineOnly that is
// compiled for one cache line alone, and makes no call. Without kPush, the caller must push.
template <bool kLineOnly, bool kPush, class T, class Fill>
[[gnu::always_inline]] inline bool PutRecord(T& transport, Link* link, size_t bytes, Fill fill) {
  if constexpr (Peeks<T>) {
    if (bytes <= kLineRecord && transport.HasLine(link)) [[likely]] {
      std::byte* record = transport.ReserveLine(link);
      fill(record);
      transport.PublishLine(link, record, bytes);
      return true;
    }
  }
  std::byte* record = kLineOnly ? nullptr : transport.Reserve(link, bytes);
  if (record == nullptr) return false;
  fill(record);
  transport.Publish(link, bytes);
  if (kPush) transport.Push(link);
  return true;
}

// Writes the first record of a message of `total` bytes. `pack(place)` adds its payload.
template <class Pack>
[[gnu::always_inline]] inline void EncodeEager(std::byte* record, Peer& peer, Envelope envelope,
                                               size_t total, Pack pack) {
  peer.credits -= static_cast<int64_t>(total) + kMessageOverhead;
  new (record) EagerRecord{Kind::kEager, static_cast<uint32_t>(total), envelope};
  pack(record + sizeof(EagerRecord));
}

// A record that is at least as long as an EagerRecord, read where it lies.
struct DecodedEager {
  explicit DecodedEager(Bytes record)
      : header(*reinterpret_cast<const EagerRecord*>(record.data())),
        payload(record.data() + sizeof header, record.size() - sizeof header) {}

  const EagerRecord& header;
  Bytes payload;
};

// Copies a record out if it is a whole eager message that `selector` selects and that fits, and
// turns the selector into its envelope. Returns its size, or -1. `capacity` is as in a Request.
template <bool kLineOnly = false>
[[gnu::always_inline]] inline int64_t TakeWhole(Bytes record, Envelope& selector, std::byte* data,
                                                uint64_t capacity) {
  // A record that is shorter than a header wraps around, and so fails this too.
  if (record.size() - sizeof(EagerRecord) >= capacity) [[unlikely]]
    return -1;
  const auto [header, payload] = DecodedEager(record);
  if (header.kind != Kind::kEager || header.total != payload.size()) [[unlikely]]
    return -1;
  // A wait for many small messages is short enough for two wide compares to matter.
  if (!kLineOnly ||
      __builtin_expect(std::memcmp(&selector, &header.envelope, sizeof selector), 0) != 0) {
    if (!selector.Selects(header.envelope)) [[unlikely]]
      return -1;
    std::memcpy(&selector.source, &header.envelope.source,
                sizeof selector.source + sizeof selector.tag);
  }
  (kLineOnly ? CopyFew : CopyBytes)(data, payload.data(), payload.size());
  return static_cast<int64_t>(payload.size());
}

template <bool kLineOnly, class Pack>
[[gnu::always_inline]] inline bool Worker::TrySendWith(int rank, Envelope envelope, size_t bytes,
                                                       Pack pack) {
  Peer* peer = peers_[rank].get();
  const auto size = static_cast<int64_t>(bytes);
  if (peer == nullptr || size > peer->immediate_limit || !peer->sends.empty() ||
      peer->credits - (size + kMessageOverhead) < 0) [[unlikely]]
    return false;
  const auto fill = [&](std::byte * record) __attribute__((always_inline)) {
    peer->messages += 1;
    peer->bytes += bytes;
    EncodeEager(record, *peer, envelope, bytes, pack);
  };
  return router_.With(
      peer->route, [&](auto& transport) __attribute__((always_inline)) {
        if constexpr (std::remove_reference_t<decltype(transport)>::kStages) return false;
        return PutRecord<kLineOnly, true>(transport, peer->link, sizeof(EagerRecord) + bytes, fill);
      });
}

[[gnu::always_inline]] inline bool Worker::TrySendLine(int rank, Envelope envelope,
                                                       const std::byte* data, size_t bytes) {
  return TrySendWith<true>(
      rank, envelope,
      bytes, [&](std::byte * to) __attribute__((always_inline)) { CopyFew(to, data, bytes); });
}

[[gnu::always_inline]] inline int64_t Worker::TryReceive(int rank, Envelope& selector,
                                                         std::byte* data, uint64_t capacity) {
  constexpr int kPeeks = 1024;  // About a microsecond.
  Peer* peer = rank >= 0 ? peers_[rank].get() : spun_;
  if (peer == nullptr || peer->spin_link == nullptr || spins_left_ == 0 || !posted_.empty() ||
      !unexpected_.empty() || !backlog_.empty()) [[unlikely]]
    return -1;
  --spins_left_;
  return router_.With(
      peer->route, [&](auto& transport) __attribute__((always_inline))->int64_t {
        if constexpr (Peeks<decltype(transport)>) {
          Bytes record;
          for (int tries = kPeeks;
               (record = transport.Peek(peer->spin_link)).empty() && --tries != 0;) {
            if (rank < 0) spun_ = peer = peer->next_spun;
          }
          transport.ExpectReply(peer->spin_link);
          const int64_t bytes = TakeWhole(record, selector, data, capacity);
          if (bytes < 0) [[unlikely]] {
            spins_left_ = 0;
            return -1;
          }
          transport.Consume(peer->spin_link, record);
          ++received_;
          flow_control_.OnEager(*peer, bytes);
          return bytes;
        }
        return -1;
      });
}

inline bool Worker::HasChores() const {
  return !backlog_.empty() || !ready_.empty() || !router_.host.finished.empty() ||
         !router_.host.broken.empty() || !polling_.empty() || flow_control_.peers_hold_sends();
}

[[gnu::always_inline]] inline bool Worker::PollFindsNothing() {
  if (spun_ == nullptr || spins_left_ == 0 || HasChores() || is_doomed() ||
      !router_.OwnRingIsEmpty() || CoarseTime() != last_coarse_time_)
    return false;
  --spins_left_;
  return router_.With(spun_->route, [&](auto& transport) {
    if constexpr (Peeks<decltype(transport)>) {
      for (const Peer* peer = spun_; transport.Peek(peer->spin_link).empty();) {
        peer = peer->next_spun;
        if (peer == spun_) return true;
      }
    }
    return false;
  });
}

}  // namespace ingot
