// Adaptors, which stand for an argument while Ingot's function runs, and then write its result
// back. `L` is the caller's language: Fortran, below, or another library's C.
#pragma once

#include <algorithm>
#include <climits>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/bindings/abi.h"

namespace ingot::bindings {

struct Fortran {
  static constexpr bool kByReference = true;

  template <class>
  using Handle = int;
  template <class H>
  static H In(int number) {
    return FromNumber<H>(number);
  }
  static int Out(auto handle) { return ToNumber(handle); }

  static void* Buffer(void* address) {
    return address == kSentinels.in_place           ? MPI_IN_PLACE
           : address == kSentinels.bottom           ? MPI_BOTTOM
           : address == kSentinels.buffer_automatic ? MPI_BUFFER_AUTOMATIC
                                                    : address;
  }
  static void* Automatic() { return const_cast<void*>(kSentinels.buffer_automatic); }
  static int* Weights(int* weights) {
    return weights == kSentinels.unweighted      ? MPI_UNWEIGHTED
           : weights == kSentinels.weights_empty ? MPI_WEIGHTS_EMPTY
                                                 : weights;
  }
  static bool Ignores(const void* status) {
    return status == kSentinels.status_ignore || status == kSentinels.statuses_ignore;
  }
  static intptr_t State(const auto* state) { return *state; }

  // mpi_f08 makes `ierror` optional.
  static void Return(int code, int* ierror) {
    if (ierror != nullptr) *ierror = ToAbi<Kind::kError>(code);
  }
};

enum Access : uint8_t { kIn, kOut, kInOut };

// Room for an array, or a null pointer in place of one that is missing.
template <class T, int kInline>
class Room {
 public:
  Room(bool wanted, int64_t count)
      : count_(wanted ? std::max<int64_t>(count, 0) : 0),
        more_(count_ > kInline ? new T[count_] : nullptr),
        data_(!wanted            ? nullptr
              : count_ > kInline ? more_.get()
                                 : few_) {}
  Room(const Room&) = delete;

  operator T*() const { return data_; }  // NOLINT(google-explicit-constructor)

 protected:
  int64_t count_;
  T few_[kInline];
  std::unique_ptr<T[]> more_;
  T* data_;
};

template <class L, class H, Access kAccess, int kInline>
class Handles : public Room<H, kInline> {
 public:
  using Own = typename L::template Handle<H>;

  Handles(Own* own, int64_t count) : Room<H, kInline>(own != nullptr, count), own_(own) {
    for (int64_t i = 0; i < this->count_; ++i)
      this->data_[i] = kAccess == kOut ? nullptr : L::template In<H>(own[i]);
  }
  ~Handles() {
    for (int64_t i = 0; kAccess != kIn && i < this->count_; ++i) {
      // A handle that goes in and out can only become a null one.
      const auto bits = reinterpret_cast<uintptr_t>(this->data_[i]);
      if (bits == 0 || (kAccess == kInOut && bits >= 4096)) continue;
      // It may be a constant, in memory that cannot be written.
      if (const Own own = L::Out(this->data_[i]); kAccess == kOut || own != own_[i]) own_[i] = own;
    }
  }

 private:
  Own* own_;
};

// No call stores this, so it shows what was left alone.
inline constexpr int kUntouched = INT_MIN + 1;

template <Kind kKind, Access kAccess, int kInline = 8>
class Numbers : public Room<int, kInline> {
 public:
  explicit Numbers(int* own, int64_t count = 1)
      : Room<int, kInline>(own != nullptr, count), own_(own) {
    for (int64_t i = 0; i < this->count_; ++i)
      this->data_[i] = kAccess == kOut ? kUntouched : FromAbi<kKind>(own[i]);
  }
  ~Numbers() {
    for (int64_t i = 0; kAccess != kIn && i < this->count_; ++i) {
      if (this->data_[i] != kUntouched) own_[i] = ToAbi<kKind>(this->data_[i]);
    }
  }

 private:
  int* own_;
};
template <Kind kKind, Access kAccess>
using Number = Numbers<kKind, kAccess, 1>;

// `Native` is MPI_Status, or another name for its bytes.
template <class L, class Native, Access kAccess>
class Statuses : Room<MPI_Status, 4> {
 public:
  static constexpr bool kSame = std::is_same_v<AbiStatus, MPI_Status>;

  Statuses(AbiStatus* own, int64_t count)
      : Room(!kSame && own != nullptr && !L::Ignores(own), count), own_(own) {
    for (int64_t i = 0; i < count_; ++i)
      data_[i] = kAccess == kOut ? MPI_Status{kUntouched, 0, kUntouched} : Decode(own[i]);
  }
  ~Statuses() {
    for (int64_t i = 0; kAccess != kIn && i < count_; ++i) {
      if (data_[i].MPI_SOURCE != kUntouched) Encode(data_[i], own_[i]);
      if (data_[i].MPI_ERROR != kUntouched)
        own_[i].MPI_ERROR = ToAbi<Kind::kError>(data_[i].MPI_ERROR);
    }
  }

  operator Native*() const {  // NOLINT(google-explicit-constructor)
    return kSame && !L::Ignores(own_) ? reinterpret_cast<Native*>(own_)
                                      : reinterpret_cast<Native*>(data_);
  }

 private:
  AbiStatus* own_;
};

[[gnu::noinline]] inline std::string Trimmed(const char* text, size_t length, bool keeps_indent) {
  std::string_view view(text, length);
  view = view.substr(0, view.find_last_not_of(' ') + 1);
  return std::string(view.substr(keeps_indent || view.empty() ? 0 : view.find_first_not_of(' ')));
}

// An array of Fortran's strings as C has it, with a null after the last.
class Strings {
 public:
  // Every `step`th one. With a negative `count`, a blank one ends them.
  Strings(const void* first, size_t length, int count, size_t step = 1) {
    for (const char* each = static_cast<const char*>(first); count-- != 0; each += step * length) {
      std::string text = Trimmed(each, length, false);
      if (count < 0 && text.empty()) break;
      texts_.push_back(std::move(text));
    }
    for (std::string& text : texts_) pointers_.push_back(text.data());
    pointers_.push_back(nullptr);
  }

  operator char**() { return pointers_.data(); }  // NOLINT(google-explicit-constructor)

 private:
  std::vector<std::string> texts_;
  std::vector<char*> pointers_;
};

// The arguments of each of `count` commands, which Fortran keeps in the rows of an array.
class CommandLines {
 public:
  CommandLines(const void* array, size_t length, int count) {
    if (array == kSentinels.argv_null || array == kSentinels.argvs_null) return;
    rows_.reserve(std::max(count, 0));
    for (int i = 0; i < count; ++i)
      pointers_.push_back(
          rows_.emplace_back(static_cast<const char*>(array) + i * length, length, -1, count));
  }

  char** only() { return pointers_.empty() ? MPI_ARGV_NULL : pointers_.front(); }
  operator char***() {  // NOLINT(google-explicit-constructor)
    return pointers_.empty() ? MPI_ARGVS_NULL : pointers_.data();
  }

 private:
  std::vector<Strings> rows_;
  std::vector<char**> pointers_;
};

inline int* ErrorCodes(int* codes) {
  return codes == kSentinels.errcodes_ignore ? MPI_ERRCODES_IGNORE : codes;
}

inline bool IsRoot(int root, MPI_Comm comm) {
  int rank = 0;
  return api::Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

// For a string of up to `capacity` characters, which a call may or may not return.
class Text {
 public:
  explicit Text(int capacity) : text_(std::clamp(capacity, 0, 1 << 16) + 1, '?') {}

  operator char*() { return text_.data(); }  // NOLINT(google-explicit-constructor)

 protected:
  // Nothing unless the call has written one.
  size_t length() const { return text_.find('\0'); }

  std::string text_;
};

class Padded : public Text {
 public:
  [[gnu::noinline]] Padded(char* own, size_t room, int capacity)
      : Text(capacity), own_(own), room_(room) {}
  [[gnu::noinline]] ~Padded() {
    if (length() == std::string::npos) return;
    std::memset(own_, ' ', room_);
    text_.copy(own_, std::min(room_, length()));
  }

 private:
  char* own_;
  size_t room_;
};

// A length that counts a final null in C, and none in Fortran.
class WithNull {
 public:
  explicit WithNull(int* own) : own_(own), length_(*own > 0 && *own < INT_MAX ? *own + 1 : *own) {}
  ~WithNull() {
    if (length_ > 0) *own_ = length_ - 1;
  }

  operator int*() { return &length_; }  // NOLINT(google-explicit-constructor)

 private:
  int* own_;
  int length_;
};

// One index, or as many as `count` will say.
class FromOne {
 public:
  FromOne(int* indices, int* count) : indices_(indices), count_(count) {
    (count != nullptr ? *count : *indices) = MPI_UNDEFINED;
  }
  ~FromOne() {
    const int count = count_ != nullptr ? *count_ : int{*indices_ != MPI_UNDEFINED};
    for (int i = 0; i < count; ++i) ++indices_[i];
  }

  operator int*() const { return indices_; }  // NOLINT(google-explicit-constructor)

 private:
  int* indices_;
  int* count_;
};

// The address of a buffer for MPI_Bsend, for which there may be no place.
template <class L>
class Detached {
 public:
  explicit Detached(void* own) : own_(own) {}
  ~Detached() {
    if (address_ == MPI_BUFFER_AUTOMATIC) address_ = L::Automatic();
    if (own_ != nullptr && address_ != this) std::memcpy(own_, &address_, sizeof address_);
  }

  operator void*() { return &address_; }  // NOLINT(google-explicit-constructor)

 private:
  void* own_;
  void* address_ = this;
};

// The lengths of arrays that have an item for each peer, or for each neighbour.
inline int Peers(MPI_Comm comm) {
  int answer = 0;
  if (api::Comm_test_inter(comm, &answer) == MPI_SUCCESS)
    (answer != 0 ? api::Comm_remote_size : api::Comm_size)(comm, &answer);
  return answer;
}

inline std::pair<int, int> Degrees(MPI_Comm comm) {
  int kind = MPI_UNDEFINED;
  int in = 0;
  int out = 0;
  int other = 0;
  api::Topo_test(comm, &kind);
  if (kind == MPI_CART && api::Cartdim_get(comm, &other) == MPI_SUCCESS) in = out = 2 * other;
  if (kind == MPI_GRAPH && api::Comm_rank(comm, &other) == MPI_SUCCESS &&
      api::Graph_neighbors_count(comm, other, &in) == MPI_SUCCESS)
    out = in;
  if (kind == MPI_DIST_GRAPH) api::Dist_graph_neighbors_count(comm, &in, &out, &other);
  return {in, out};
}
inline int Indegree(MPI_Comm comm) { return Degrees(comm).first; }
inline int Outdegree(MPI_Comm comm) { return Degrees(comm).second; }

}  // namespace ingot::bindings
