// What one rank has recorded. Parts are scratch files, which only the same build reads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ingot::profile {

// Times are in nanoseconds, and a `name` or its like is a place in Part::names.
struct Tally {
  void operator+=(const Tally& more) {
    count += more.count;
    time += more.time;
    bytes += more.bytes;
  }

  int64_t count = 0;
  int64_t time = 0;
  int64_t bytes = 0;
};

struct Part {
  struct Facts {
    uint64_t job;
    uint64_t host_id;
    int64_t rank;
    int64_t ranks;
    int64_t time;
    int64_t mpi_time;
    int64_t began;     // By the host's calendar clock.
    int64_t complete;  // It has reached MPI_Finalize.
    int64_t has_rdma;  // Its host has an adapter, usable or not.
    int64_t registrations;
    int64_t dropped_events;
    std::array<int64_t, 48> sizes;  // Calls that send, by the width of their size in bits.
  };
  struct Site {
    int32_t function;
    int32_t caller;
    uint64_t address;  // Within the caller's executable or library.
    Tally tally;
  };
  struct Comm {
    int64_t name;
    Tally tally;
  };
  struct Wait {
    int32_t site;
    int32_t peer;
    int64_t time;
  };
  struct Traffic {
    int32_t peer;
    int32_t transport;
    int64_t messages;
    int64_t bytes;
  };
  struct Event {
    static constexpr int32_t kSend = -1;
    static constexpr int32_t kArrival = -2;

    int64_t start;   // Since `began`.
    int64_t length;  // For a message, its number among those from the one rank to the other.
    int64_t bytes;
    int32_t site;
    int16_t thread;
    int16_t unused;
    int64_t peer;
  };

  std::string Serialize() const;
  static std::optional<Part> Parse(absl::string_view bytes);
  int32_t Name(absl::string_view name);

  Facts facts{};
  std::string host;
  std::string program;
  std::vector<int32_t> processors;
  std::vector<std::string> names;
  std::vector<Site> sites;
  std::vector<Comm> comms;
  std::vector<Wait> waits;
  std::vector<Traffic> traffic;
  std::vector<Event> events;
};

}  // namespace ingot::profile
