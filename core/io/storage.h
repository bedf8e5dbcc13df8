// An open file. Each failure throws an Error of the standard's class, with the file's name.
#pragma once

#include <span>
#include <string>

#include "core/io/view.h"
#include "platform/handles.h"

namespace ingot::io {

class Storage {
 public:
  // `flags` are open()'s. A ROMIO prefix on the name, such as "ufs:", is dropped.
  void Open(const std::string& name, int flags, int permissions);
  static void Delete(const std::string& name);
  // Network file systems report failed writes only here.
  void Close();

  const std::string& name() const { return name_; }
  int64_t Size() const;
  void Resize(int64_t bytes) const;
  void Reserve(int64_t bytes) const;
  void Sync() const;

  // The pieces' bytes lie one after another in memory. Read returns how many precede the file's
  // end.
  int64_t Read(std::span<const Piece> pieces, std::byte* to) const;
  void Write(std::span<const Piece> pieces, const std::byte* from) const;

  // Keeps other processes out of a range, for as long as it lives.
  class RangeLock {
   public:
    RangeLock(const Storage& storage, Piece range, bool writing);
    RangeLock(const RangeLock&) = delete;
    ~RangeLock();

   private:
    int Set(int type) const;

    int fd_;
    Piece range_;
  };

 private:
  int64_t ReadPiece(Piece piece, std::byte* to) const;

  std::string name_;
  platform::UniqueFd fd_;
};

}  // namespace ingot::io
