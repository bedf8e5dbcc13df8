// Moves plain structures in and out of unaligned bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"

namespace ingot {

template <class T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void Store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
absl::string_view AsBytes(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would leak memory");
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Takes a T from the front of `bytes`, if there is one.
template <class T>
std::optional<T> Take(absl::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  const T value = Load<T>(bytes.data());
  bytes.remove_prefix(sizeof value);
  return value;
}

template <class T>
std::vector<T> TakeAll(absl::string_view bytes) {
  std::vector<T> values;
  while (const auto value = Take<T>(bytes)) values.push_back(*value);
  return values;
}

// A list of strings of any content as one string, and back. Malformed input gives nothing.
inline std::string JoinFields(const std::vector<std::string>& fields) {
  std::string joined;
  for (const std::string& field : fields) {
    const auto size = static_cast<uint32_t>(field.size());
    joined.append(AsBytes(size).data(), sizeof size).append(field);
  }
  return joined;
}

inline std::optional<std::vector<std::string>> SplitFields(absl::string_view joined) {
  std::vector<std::string> fields;
  while (!joined.empty()) {
    const auto size = Take<uint32_t>(joined);
    if (!size || *size > joined.size()) return std::nullopt;
    fields.emplace_back(joined.substr(0, *size));
    joined.remove_prefix(*size);
  }
  return fields;
}

// memcpy for at most 32 bytes, with no call.
[[gnu::always_inline]] inline void CopyFew(std::byte* to, const std::byte* from, size_t bytes) {
  const auto ends = [&](size_t each) __attribute__((always_inline)) {
    std::memcpy(to, from, each);
    std::memcpy(to + bytes - each, from + bytes - each, each);
  };
  if (bytes >= 8) [[likely]] {
    bytes <= 16 ? ends(8) : ends(16);
  } else if (bytes >= 2) {
    bytes >= 4 ? ends(4) : ends(2);
  } else if (bytes != 0) {
    *to = *from;
  }
}

// Above 2 KiB glibc copies with a string instruction, which between cores pays only from 6 KiB.
[[gnu::noinline]] inline void CopyMany(std::byte* to, const std::byte* from, size_t bytes) {
  constexpr size_t kPiece = 2048;
  while (bytes > kPiece && bytes <= 3 * kPiece) {
    size_t piece = kPiece;
    asm("" : "+r"(piece));  // Given a constant, GCC would use that instruction itself.
    std::memcpy(to, from, piece);
    to += piece;
    from += piece;
    bytes -= piece;
  }
  std::memcpy(to, from, bytes);
}

// memcpy, without the call for the sizes that most small messages have. Null is fine for 0 bytes.
[[gnu::always_inline]] inline void CopyBytes(std::byte* to, const std::byte* from, size_t bytes) {
  bytes <= 32 ? CopyFew(to, from, bytes) : CopyMany(to, from, bytes);
}

}  // namespace ingot
