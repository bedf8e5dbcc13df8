#include "tools/run/hosts.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/host.h"
#include "platform/network.h"

namespace ingot::run {
namespace {

absl::Status Bad(absl::string_view word, absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("'", absl::CEscape(word.substr(0, 80)), "' ", problem));
}

// Removes the host's name from the front of an entry.
absl::StatusOr<std::string> TakeName(absl::string_view& entry) {
  absl::string_view name = entry.substr(0, entry.find_first_of(" \t"));
  size_t length = name.size();
  if (absl::StartsWith(name, "[") && absl::StrContains(name, ']')) {
    length = name.find(']') + 1;
    name = name.substr(1, length - 2);
  } else if (!platform::IpAddress::Parse(name)) {  // An IPv6 address has colons of its own.
    name = name.substr(0, name.find(':'));
    length = name.size();
  }
  // A leading dash would be an option to the remote shell, and a bare number is a stray count.
  const bool valid =
      !name.empty() && name.front() != '-' && !std::ranges::all_of(name, absl::ascii_isdigit) &&
      std::ranges::all_of(
          name, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains(".-_@:%", c); });
  if (!valid)
    return Bad(name.empty() ? entry : name,
               "is not a host name; write one host, such as node1 or node1:4");
  entry.remove_prefix(length);
  return std::string(name);
}

absl::StatusOr<Host> ParseEntry(absl::string_view entry) {
  const auto name = TakeName(entry);
  if (!name.ok()) return name.status();
  const std::string spaced = absl::StrReplaceAll(entry, {{"=", " = "}, {":", " : "}});
  std::vector<absl::string_view> words =
      absl::StrSplit(spaced, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  std::optional<int> slots;
  std::optional<int> most;
  // Grid Engine follows the count with a queue and a range of processors.
  if (words.size() > 1 && absl::StrContains(words[1], '@')) words.resize(1);
  for (size_t i = 0; i < words.size(); ++i) {
    std::optional<int>* field = &slots;
    if (i + 1 < words.size() && words[i + 1] == "=") {
      const std::string key = absl::StrReplaceAll(absl::AsciiStrToLower(words[i]), {{"-", "_"}});
      if (key == "max_slots") {
        field = &most;
      } else if (key != "slots" && key != "slot" && key != "cpu" && key != "cpus" &&
                 key != "count") {
        return Bad(words[i], "is not a known key; use slots, cpu or max_slots");
      }
      i += 2;
    } else if (words[i] == ":") {
      ++i;
    }
    const absl::string_view count = i < words.size() ? words[i] : "";
    int number = 0;
    if (!absl::SimpleAtoi(count, &number) || number < 1 || number > kMostRanks) {
      return Bad(count, absl::StrCat("is not a count of slots; write a number from 1 up, as in ",
                                     *name, ":4"));
    }
    if (field->has_value()) return Bad(count, "is a second count for this host; keep one");
    *field = number;
  }
  if (slots && most && *slots > *most) return Bad(*name, "has more slots than max_slots");
  return Host{*name, slots.value_or(most.value_or(1)), most.value_or(kMostRanks)};
}

class Merger {
 public:
  explicit Merger(std::vector<Host>& hosts) : hosts_(hosts) {
    for (size_t i = 0; i < hosts.size(); ++i) places_[absl::AsciiStrToLower(hosts[i].name)] = i;
  }

  absl::Status Add(absl::string_view entry) {
    const auto host = ParseEntry(entry);
    if (!host.ok()) return host.status();
    const auto [place, is_new] =
        places_.try_emplace(absl::AsciiStrToLower(host->name), hosts_.size());
    if (is_new) {
      hosts_.push_back(*host);
      return absl::OkStatus();
    }
    Host& known = hosts_[place->second];
    if (known.slots + host->slots > kMostRanks) return Bad(host->name, "has too many slots in all");
    known.slots += host->slots;
    known.most_ranks = std::min(known.most_ranks + host->most_ranks, kMostRanks);
    return absl::OkStatus();
  }

 private:
  std::vector<Host>& hosts_;
  absl::flat_hash_map<std::string, size_t> places_;
};

}  // namespace

absl::Status AddHostList(absl::string_view list, std::vector<Host>& hosts) {
  Merger merger(hosts);
  for (const absl::string_view entry : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    if (absl::Status status = merger.Add(absl::StripAsciiWhitespace(entry)); !status.ok())
      return status;
  }
  return hosts.empty() ? absl::InvalidArgumentError("the host list is empty") : absl::OkStatus();
}

absl::StatusOr<std::vector<Line>> LinesOf(absl::string_view name, absl::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, ":1: this is UTF-16 or binary; save it as UTF-8 text"));
  }
  // A byte-order mark may be anywhere, if files were joined; no-break spaces come from pasting.
  const std::string plain = absl::StrReplaceAll(
      text, {{"\xef\xbb\xbf", ""}, {"\xc2\xa0", " "}, {"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<Line> lines;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(plain, '\n')) {
    ++number;
    const absl::string_view entry = absl::StripAsciiWhitespace(line);
    if (!entry.empty() && entry[0] != '#') lines.push_back({number, std::string(entry)});
  }
  return lines;
}

absl::Status AddHostFile(absl::string_view name, absl::string_view text, std::vector<Host>& hosts) {
  const auto lines = LinesOf(name, text);
  if (!lines.ok()) return lines.status();
  if (lines->empty())
    return absl::InvalidArgumentError(absl::StrCat(name, " names no host; write one on each line"));
  Merger merger(hosts);
  for (const auto& [number, line] : *lines) {
    if (const absl::Status status = merger.Add(line.substr(0, line.find('#'))); !status.ok())
      return absl::InvalidArgumentError(absl::StrCat(name, ":", number, ": ", status.message()));
  }
  return absl::OkStatus();
}

bool IsThisHost(const std::string& name) {
  if (const auto ip = platform::IpAddress::Parse(name)) {
    return std::ranges::any_of(platform::Interfaces(),
                               [&](const auto& each) { return each.address.SameAs(*ip); });
  }
  const std::string own = platform::HostName();
  return absl::EqualsIgnoreCase(name, "localhost") || absl::EqualsIgnoreCase(name, own) ||
         absl::EqualsIgnoreCase(name, own.substr(0, own.find('.')));
}

}  // namespace ingot::run
