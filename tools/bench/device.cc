#include "tools/bench/device.h"

#include <cstdio>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "accel/device.h"
#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/base/text.h"
#include "tools/bench/duet.h"

namespace ingot::bench {
namespace {

constexpr int kSizes[] = {8, 64 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20};
constexpr int kWindow = 4;

struct Row {
  int bytes;
  double latency_us;
  double bandwidth_gb_s;
  double limit_gb_s;
};

// The limit is a copy within the GPU if that is all that a message needs, else one to the host.
std::vector<Row> MeasureSizes(int rank, int gpu, bool within_gpu) {
  constexpr size_t kMost = size_t{kWindow} * kSizes[std::size(kSizes) - 1];
  const accel::Block memory = accel::OnGpu(gpu, kMost);
  const accel::Block target =
      within_gpu ? accel::OnGpu(gpu, kMost) : accel::Pinned(memory.get(), kMost);
  const auto copier = accel::Copier::On(memory.get());
  const Duet duet(1 - rank, rank == 0, 0.03, memory.get());
  std::vector<Row> rows;
  rows.reserve(std::size(kSizes));
  for (const int bytes : kSizes) {
    const auto copy = [&] {
      for (int64_t i = 0; rank == 0 && i < kWindow; ++i) {
        const accel::Run run{&memory[i * bytes], bytes, 1, 0};
        copier->Gather({&run, 1}, &target[i * bytes]);
      }
      copier->Wait();
    };
    rows.push_back({bytes, duet.Latency(bytes) * 1e6, duet.Rate(bytes, kWindow) * bytes / 1e9,
                    kWindow / duet.SecondsPer(copy) * bytes / 1e9});
  }
  return rows;
}

std::string Describe(const std::vector<Row>& rows, const char* limit, bool json) {
  if (json) {
    const auto append = [](std::string* out, const Row& row) {
      absl::StrAppend(out, "\n  {\"bytes\": ", row.bytes, ", \"latency_us\": ", row.latency_us,
                      ", \"bandwidth_gb_s\": ", row.bandwidth_gb_s,
                      ", \"limit_gb_s\": ", row.limit_gb_s, "}");
    };
    return absl::StrCat("{\"memory\": \"cuda\", \"limit\": ", JsonString(limit), ", \"sizes\": [",
                        absl::StrJoin(rows, ",", append), "]}\n");
  }
  const auto figure = [](double value) { return absl::StrFormat("%.4g", value); };
  std::vector<std::vector<std::string>> table = {{"size", "latency (us)", "bandwidth (GB/s)",
                                                  absl::StrCat("cuMemcpy ", limit, " (GB/s)"),
                                                  "of that limit"}};
  for (const Row& row : rows) {
    table.push_back({FormatBytes(row.bytes), figure(row.latency_us), figure(row.bandwidth_gb_s),
                     figure(row.limit_gb_s),
                     absl::StrFormat("%.0f%%", 100 * row.bandwidth_gb_s / row.limit_gb_s)});
  }
  return FormatTable(table);
}

}  // namespace

int MeasureDevices(bool json) {
  int rank = 0;
  int size = 0;
  MPI_Comm node = MPI_COMM_NULL;
  int place = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  try {
    Require(size >= 2, MPI_ERR_OTHER, "bench needs two ranks");
    int second_place = place;
    MPI_Bcast(&second_place, 1, MPI_INT, 1, MPI_COMM_WORLD);
    const bool within_gpu = second_place != 0 && Settings::FromEnvironment()->cuda_ipc;
    const std::vector<Row> rows =
        rank < 2 ? MeasureSizes(rank, place, within_gpu) : std::vector<Row>();
    if (rank == 0)
      std::fputs(Describe(rows, within_gpu ? "within the GPU" : "to the host", json).c_str(),
                 stdout);
  } catch (const Error& error) {
    Say(error.message + "; see 'ingot probe'");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}

}  // namespace ingot::bench
