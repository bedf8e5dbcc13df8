// What the worker asks of a transport. A transport knows bytes and peers, never tags or
// communicators. No call blocks.
#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/base/component.h"
#include "core/base/job.h"
#include "core/base/memory_kind.h"

namespace ingot {

using Bytes = std::span<const std::byte>;

inline constexpr int kMaxRails = 8;

// A transport's place in the list of those that are linked.
using Route = uint8_t;

// The start of each transport's state for one peer: an ordered, reliable channel of records.
struct Link {
  int peer = -1;
};

// A buffer that its owner has exposed to one peer, in the transport's own terms.
struct Region {
  uint64_t address = 0;
  std::array<uint32_t, kMaxRails> keys{};
};

struct MemoryHandle {
  Region region;
  void* handle = nullptr;  // Not null while the buffer is exposed.
  Route route = 0;         // For the worker: which transport it belongs to.
};

// A move of bulk data between a local buffer and a peer's region.
struct Transfer {
  std::byte* local;
  Region remote;
  uint64_t remote_offset;
  uint64_t bytes;
  uint64_t cookie;
};

// How a transport moves a large message between exposed buffers.
struct BulkAbilities {
  bool reads;
  bool writes;  // A record that is published after a write has finished arrives after its data.
};

struct RailTraffic {
  std::string device;
  uint64_t transfers = 0;
  uint64_t bytes = 0;
};

// What a sleeping rank waits for.
struct Wakeups {
  void Within(std::chrono::milliseconds limit) { timeout = std::min(timeout, limit); }

  std::vector<pollfd> descriptors;
  std::chrono::milliseconds timeout;
  bool for_records = true;  // If not, it only waits for callers.
};

// The worker, as a transport sees it. Transports queue events here and never call into the
// worker, so neither is entered twice.
struct TransportHost {
  struct Finished {
    uint64_t cookie;
    bool moved;  // If not, the worker sends the same bytes in records.
  };
  struct Broken {
    int peer;
    absl::Status cause;
    std::string device;  // Named only by a transport that FailsOver, if it can Detach the link.
  };

  const Job& job;
  // What a peer's Address() returned for the named transport; empty if it has none.
  std::function<std::string(int peer, absl::string_view transport)> address_of;
  // "rank 3 on node7".
  std::function<std::string(int peer)> name_of;
  // Whether another transport could take over a link to that peer.
  std::function<bool(int peer)> has_fallback;
  // Prints one warning about each device.
  std::function<void(const std::string& device, const std::string& message)> warn;
  std::vector<Finished> finished;
  std::vector<Broken> broken;
  // Set by a transport whose peers may need this rank's answer when it has nothing pending.
  bool expects_callers = false;
  // Of the program's buffers, with an adapter.
  uint64_t registrations = 0;
};

template <class T>
concept Transport =
    requires(T t, TransportHost& host, Link* link, size_t bytes, MemoryHandle memory,
             Transfer transfer, Wakeups wakeups, bool (*deliver)(Link*, Bytes)) {
      { T::kName } -> std::convertible_to<absl::string_view>;
      { T::kBulk } -> std::convertible_to<BulkAbilities>;
      // The largest message that is better copied through records than moved in bulk.
      { T::kEagerLimit } -> std::convertible_to<size_t>;

      // The probe: opens the real devices. Nothing else is called unless the result is usable.
      { t.Open(host) } -> std::same_as<Component>;
      { t.Address() } -> std::same_as<std::string>;
      // Whether two addresses can reach each other. It must not depend on their order.
      { T::Joins(std::string(), std::string()) } -> std::same_as<bool>;
      // Starts to connect, unless that has happened. Reserve fails until the link is ready.
      { t.Connect(0) } -> std::same_as<Link*>;
      // Drops all that it has for a peer that is gone. Its transfers end, or have ended.
      t.Forget(0);

      // At least 512 bytes, and constant for a link.
      { t.MaxRecord(link) } -> std::same_as<size_t>;
      // Room for a record, aligned to 8 bytes; null if there is none now.
      { t.Reserve(link, bytes) } -> std::same_as<std::byte*>;
      t.Publish(link, bytes);
      // Sees to it that what was published leaves now, and is noticed.
      t.Push(link);

      // Calls `deliver` for each new record, in order, and says whether anything happened.
      // `deliver` may send; it returns false to hint that the rest can wait for the next call. Poll
      // costs no more as silent peers are added; it may leave them to Progress.
      { t.Poll(deliver) } -> std::same_as<bool>;
      // The rarer work: connections, deadlines and silent peers.
      { t.Progress() } -> std::same_as<bool>;
      // After Arm, whatever Progress and Poll have not yet found will trigger one of the wake-ups.
      t.Arm(wakeups);
      t.Disarm();
      // Whether all that was pushed will arrive with no further call here. Unless kStages, it
      // always is.
      { t.Drained(link) } -> std::same_as<bool>;
      { T::kStages } -> std::convertible_to<bool>;

      // RegisterMemory may decline, by leaving the handle null.
      {
        t.RegisterMemory(link, static_cast<std::byte*>(nullptr), bytes)
      } -> std::same_as<MemoryHandle>;
      t.DeregisterMemory(memory);
      // Each ends with an entry in TransportHost::finished.
      t.Read(link, transfer);
      t.Write(link, transfer);

      // For reports: the device under the link to a peer, and the reads by device, where there is a
      // choice.
      { T::kHasRails } -> std::convertible_to<bool>;
      { t.DeviceOf(0) } -> std::same_as<std::string>;
      { t.ReadsByRail() } -> std::same_as<std::vector<RailTraffic>>;
    };

// A transport that keeps something for the whole process, which must go before that is saved.
template <class T>
concept OutlivesItself = requires { std::remove_reference_t<T>::ReleaseProcess(); };

// A transport that drives the same adapters as a better one, which it names. A job opens it only
// where that one is unusable, or if INGOT_TRANSPORTS names it.
template <class T>
concept IsLayer = requires { std::remove_reference_t<T>::kLayerOver; };

// A transport whose links differ, so that kEagerLimit is only the most that any has.
template <class T>
concept LimitsEachLink = requires(T t, Link* link) {
  { t.EagerLimit(link) } -> std::same_as<size_t>;
};

// The largest record that ReserveLine has room for.
inline constexpr size_t kLineRecord = 56;

// A transport so fast that instructions count. Peek, TakeLines and HasLine may give nothing for any
// reason.
template <class T>
concept Peeks =
    requires(T t, Link* link, Bytes record, bool (*deliver)(Link*, Bytes),
             bool (*after_line)(Link*), bool (*take)(const std::byte*, size_t), bool (*more)()) {
      // Shows one peer's next record where it lies, and Consume takes it.
      { t.Peek(link) } -> std::same_as<Bytes>;
      t.Consume(link, record);
      // After each record of at most kLineRecord, this calls `after_line`, whose result is a hint
      // like that of `deliver`. It may call TakeLines, which is as in ring::Reader.
      { t.Poll(deliver, after_line) } -> std::same_as<bool>;
      { t.TakeLines(link, take, more) } -> std::same_as<uint32_t>;

      // A hint that this rank may soon send there.
      t.ExpectReply(link);
      // Whether ReserveLine may be called. PublishLine also pushes.
      { t.HasLine(link) } -> std::same_as<bool>;
      t.PublishLine(link, t.ReserveLine(link), kLineRecord);
    };

// A transport on which both ranks copy part of a large message. The receiver asks the sender for
// its share, and may later take that over. Shares have rising ids, and each side tries for them in
// that order; just one of these two calls then gets each.
template <class T>
concept SharesCopies = requires(T t, Link* link, uint64_t id) {
  { t.RetractShare(link, id) } -> std::same_as<bool>;
  { t.ClaimShare(link, id) } -> std::same_as<bool>;
};

// What is left of a channel. The records of each direction are numbered from 0.
struct Unacknowledged {
  uint32_t received = 0;           // How many were delivered here.
  uint32_t first = 0;              // The number of the first of these:
  std::list<std::string> records;  // Published, and not known to have been delivered.
};

// A transport whose channel can be continued on another. After Detach it delivers nothing from
// that peer, has ended all its transfers, and touches none of their memory.
template <class T>
concept FailsOver = requires(T t) {
  { t.Detach(0) } -> std::same_as<Unacknowledged>;
};

// A transport on which a transfer may still touch its buffer after Forget, unless the link has
// broken.
template <class T>
concept TransfersOutliveLinks = std::remove_reference_t<T>::kTransfersOutliveLinks;

// A transport that can expose memory to be both read and written, for as long as it is wanted. Its
// Write finishes only when the bytes are in place.
template <class T>
concept OneSided = requires(T t, Link* link, std::byte* data, size_t bytes) {
  { t.RegisterWindow(link, data, bytes) } -> std::same_as<MemoryHandle>;
};

// A transport that can copy to and from any address of a peer, within the call. It may decline.
template <class T>
concept ReachesProcesses =
    requires(T t, Link* link, std::byte* local, uint64_t remote, size_t bytes) {
      { t.Copy(link, local, remote, bytes, true) } -> std::same_as<bool>;
    };

// A transport whose adapters can read an accelerator's memory, and read into it. Both calls are
// otherwise like RegisterMemory and Read.
template <class T>
concept ReachesDevices =
    requires(T t, Link* link, std::byte* data, Transfer transfer, DeviceMemory memory) {
      { t.RegisterDevice(link, data, memory) } -> std::same_as<MemoryHandle>;
      t.ReadToDevice(link, transfer, memory);
    };

// Defaults for a transport that has no devices to choose between.
struct WithoutRails {
  static constexpr bool kHasRails = false;
  static std::string DeviceOf(int) { return ""; }
  static std::vector<RailTraffic> ReadsByRail() { return {}; }
};

}  // namespace ingot
