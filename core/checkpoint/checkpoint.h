// Saves and restores the named memory of all ranks of a communicator, as one.
//
// Each rank writes and flushes NUMBER.partial in a folder of its own. Only when all have does any
// rename it to NUMBER.ckpt. So one published part proves that all were complete, and that rename
// is the moment at which the checkpoint exists. No rank ever reads another's files.
#pragma once

#include <optional>

#include "core/checkpoint/part.h"
#include "core/comm/communicator.h"

namespace ingot {

class Checkpoint : public Object {
 public:
  static constexpr ObjectKind kObjectKind = ObjectKind::kCheckpoint;

  // All but Add are collective.
  Checkpoint(Communicator& over, const std::string& folder);
  void Add(const std::string& name, const Buffer& region);
  // False if nothing was ever saved.
  bool Restore();
  void Save();

  Ref<Communicator> owner;  // Its error handler applies.

 private:
  std::filesystem::path PathOf(int64_t number, bool published) const;
  std::map<std::filesystem::path, int64_t> OwnFiles() const;
  // The highest number under `bound` that any rank has published, or 0.
  int64_t LatestBefore(int64_t bound);
  // Returns why not, if that checkpoint is not whole.
  std::optional<std::string> TryToRestore(int64_t number);
  void Publish(int64_t number) const;

  Ref<Communicator> comm_;
  std::filesystem::path folder_;
  checkpoint::Regions regions_;
  int64_t good_ = 0;  // The last that was saved or restored.
};

}  // namespace ingot
