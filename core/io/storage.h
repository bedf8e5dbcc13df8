// An open file. Each failure throws an Error of the standard's class, with the file's name.
//
// Call it with the library's lock, which it gives up around the system calls. Across that, the
// caller's pin keeps the Storage alive, and only opening and closing change its name and
// descriptor.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/io/view.h"
#include "platform/file_system.h"
#include "platform/handles.h"

namespace ingot::io {

class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  ~Storage() { CloseDescriptor(); }

  // `flags` are open()'s. A ROMIO prefix on the name, such as "ufs:", is dropped.
  void Open(const std::string& name, int flags, int permissions,
            const platform::Striping& striping);
  // Opens what another process has. O_CREAT, which is dear, is used only if the file is not seen.
  void Join(const std::string& name, int flags, int permissions);
  static void Delete(const std::string& name);
  // Network file systems report failed writes only here.
  void Close();

  const std::string& name() const { return name_; }
  const std::string& file_system() const { return file_system_.name; }
  bool on_nfs() const { return file_system_.name == "nfs"; }
  platform::Striping Striping() const;
  int64_t Size() const;
  void Resize(int64_t bytes, bool only_reserve) const;
  void Sync() const;

  // Why other nodes would not see this one's locks, and the remedy. Empty if they would.
  const std::string& LockFault();
  // Whether this process can lock each write, and will: by default, or else because it is `asked`.
  bool WillLock(bool asked);
  // Sieving writes gaps back, which is safe only if every writer locks.
  void SetSieving(bool all_lock, bool wanted);

  // The pieces' bytes lie one after another in memory. Read returns how many precede the file's
  // end. `locked` says that the caller is within Atomically.
  int64_t Read(std::span<const Piece> pieces, std::byte* to, bool locked = false) const;
  void Write(std::span<const Piece> pieces, const std::byte* from, bool locked = false) const;
  // Keeps other threads and processes out of a range during a step. An empty range is all the file.
  void Atomically(Piece range, bool writing, absl::FunctionRef<void()> step) const;

 private:
  class RangeLock;

  bool TryOpen(int flags, int permissions);
  void Identify();
  int CloseDescriptor();
  void CheckLimit(int64_t end) const;
  int64_t ReadPiece(Piece piece, std::byte* to) const;
  void WritePiece(Piece piece, const std::byte* from) const;

  std::string name_;
  platform::UniqueFd fd_;
  platform::FileSystem file_system_;
  // Shared by this process's handles on the file. POSIX locks do not keep those apart, and closing
  // any drops the locks of all. Nobody waits for it while holding the library's lock.
  std::shared_ptr<std::mutex> mutex_;
  std::optional<std::string> lock_fault_;
  bool regular_ = false;
  bool readable_ = false;
  bool locks_reads_ = false;
  bool locks_writes_ = false;
  bool sieves_ = false;
};

}  // namespace ingot::io
