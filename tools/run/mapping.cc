#include "tools/run/mapping.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ingot::run {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kObjects = "node, socket, numa, l3cache, l2cache, l1cache, core or hwthread";

Words WordsOf(const std::string& text) {
  return absl::StrSplit(absl::AsciiStrToLower(text), absl::ByAnyChar(":,"));
}

template <class T>
bool ReadCount(absl::string_view word, T& into) {
  int count = 0;
  if (!absl::SimpleAtoi(word, &count) || count < 1 || count > UINT16_MAX) return false;
  into = count;
  return true;
}

// MPICH gives the count of cores bare.
bool Qualify(absl::string_view word, Binding& binding) {
  binding.hwthreads |= word == "hwtcpus";
  binding.report |= word == "report";
  constexpr absl::string_view kKnown[] = {
      "hwtcpus",       "report",          "corecpus",         "span",
      "oversubscribe", "nooversubscribe", "overload-allowed", "if-supported"};
  return std::ranges::count(kKnown, word) != 0 ||
         ReadCount(absl::StripPrefix(word, "pe="), binding.each);
}

bool QualifyAll(std::span<const std::string> words, Binding& binding) {
  return std::ranges::all_of(words,
                             [&](const std::string& word) { return Qualify(word, binding); });
}

bool MapBy(const Words& words, Options& options) {
  Binding& binding = options.binding;
  const size_t object = words[0] == "ppr" ? 2 : 0;
  if (object != 0 && (words.size() <= object || !ReadCount(words[1], binding.per_object)))
    return false;
  const auto level = LevelNamed(words[object]);
  if (level) binding.map = *level;
  options.by_node = words[0] == "node";
  return (level || words[0] == "slot" || words[0].empty()) &&
         QualifyAll(std::span(words).subspan(object + 1), binding);
}

bool BindTo(const Words& words, Binding& binding) {
  const auto level = LevelNamed(words[0]);
  if (level) binding.bind = *level;
  binding.none = words[0] == "none";
  return (level || binding.none || words[0].empty()) &&
         QualifyAll(std::span(words).subspan(1), binding);
}

bool RankBy(const std::string& word, Options& options) {
  if (word.empty()) return true;
  options.by_node = word == "node";
  options.binding.fill = word == "core" || word == "slot" || word == "fill";
  return options.binding.fill || word == "span" || LevelNamed(word);
}

}  // namespace

absl::Status ApplyMapping(const Mapping& mapping, Options& options) {
  const auto refuse = [](const char* takes, const std::string& given) {
    return absl::InvalidArgumentError(absl::StrCat(takes, kObjects, "; not '", given, "'"));
  };
  if (!MapBy(WordsOf(mapping.map_by), options))
    return refuse("--map-by takes OBJECT or ppr:N:OBJECT, and then perhaps :PE=N, where OBJECT is ",
                  mapping.map_by);
  if (!BindTo(WordsOf(mapping.bind_to), options.binding))
    return refuse("--bind-to takes none, ", mapping.bind_to);
  if (!RankBy(WordsOf(mapping.rank_by)[0], options))
    return refuse("--rank-by takes ", mapping.rank_by);
  return absl::OkStatus();
}

}  // namespace ingot::run
