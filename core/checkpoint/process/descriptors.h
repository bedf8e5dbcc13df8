// Opens again what an image says was open.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/checkpoint/process/sections.h"
#include "platform/handles.h"

namespace ingot::image {

class Descriptors {
 public:
  void Add(const DescriptorState& state, std::string tail);
  // Checks and opens them, under numbers that are in nobody's way. It changes no file.
  absl::Status Open();
  // A file that is appended to would otherwise get the same lines twice.
  absl::Status CutBackAppended();
  // Gives them their old numbers. What this process has there moves up, and PMI_FD follows it.
  void PutInPlace();
  platform::UniqueFd OutOfTheWay(int fd) const;

 private:
  struct Entry {
    DescriptorState state;
    std::string tail;
    platform::UniqueFd opened;
  };

  absl::Status Reopen(Entry& entry) const;

  std::vector<Entry> entries_;
  int free_from_ = 3;
};

}  // namespace ingot::image
