#include "core/pt2pt/matcher.h"

#include "absl/hash/hash.h"

namespace ingot {
namespace {

// Passing this many entries costs less than hashing them.
constexpr int kShortSearch = 8;

int PatternOf(const Envelope& receive) {
  return (receive.source == MPI_ANY_SOURCE ? 1 : 0) | (receive.tag == MPI_ANY_TAG ? 2 : 0);
}

// The receive of that pattern which would select the message.
Envelope KeyFor(const Envelope& message, int pattern) {
  return {message.context, (pattern & 1) != 0 ? MPI_ANY_SOURCE : message.source,
          (pattern & 2) != 0 ? MPI_ANY_TAG : message.tag};
}

template <class Map>
auto* FirstUnder(Map& index, const Envelope& key) {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : found->second.first();
}

template <class Map, class Entry>
void RemoveUnder(Map& index, const Envelope& key, Entry* entry) {
  const auto found = index.find(key);
  found->second.Remove(entry);
  if (found->second.empty()) index.erase(found);
}

template <class Entries, class Entry>
void Gather(const Entries& list, size_t most, std::vector<Entry*>& into) {
  for (auto* entry = list.first(); entry != nullptr && into.size() < most;
       entry = Entries::After(entry))
    into.push_back(entry);
}

// Returns the first entry that matches, after handing a long run of others to `index`.
template <class Entries, class Matches, class Index>
auto* SearchRecent(Entries& recent, Matches matches, Index index) {
  auto* found = recent.first();
  int passed = 0;
  for (; found != nullptr && !matches(*found); found = Entries::After(found)) ++passed;
  while (passed > kShortSearch && recent.first() != found) {
    auto* entry = recent.first();
    recent.Remove(entry);
    index(entry);
  }
  return found;
}

}  // namespace

// Programs number their tags in runs. The map picks a place by the high bits and tells entries
// apart by the low seven, so this keeps neighbouring tags in neighbouring memory.
size_t EnvelopeHash::operator()(const Envelope& envelope) const {
  return absl::HashOf(envelope.context, envelope.source, envelope.tag >> 3) ^ (envelope.tag & 7);
}

Request* PostedReceives::Search(Envelope message) {
  Request* found = nullptr;
  const int patterns = index_.empty() ? 0 : wildcards_ == 0 ? 1 : Message::kPatterns;
  for (int pattern = 0; pattern < patterns; ++pattern) {
    Request* candidate = FirstUnder(index_, KeyFor(message, pattern));
    if (candidate != nullptr && (found == nullptr || candidate->number < found->number))
      found = candidate;
  }
  if (found == nullptr) {
    found = SearchRecent(
        recent_, [&](const Request& receive) { return receive.envelope.Selects(message); },
        [&](Request* receive) {
          receive->stage = Request::Stage::kIndexed;
          receive->number = indexed_++;
          if (PatternOf(receive->envelope) != 0) ++wildcards_;
          index_[receive->envelope].Append(receive);
        });
  }
  if (found != nullptr) Remove(found);
  return found;
}

void PostedReceives::Remove(Request* receive) {
  if (receive->stage == Request::Stage::kPosted) return recent_.Remove(receive);
  if (PatternOf(receive->envelope) != 0) --wildcards_;
  RemoveUnder(index_, receive->envelope, receive);
}

std::vector<Request*> PostedReceives::All() const {
  std::vector<Request*> all;
  for (const auto& [key, list] : index_) Gather(list, SIZE_MAX, all);
  Gather(recent_, SIZE_MAX, all);
  return all;
}

std::vector<const Message*> UnexpectedMessages::Some(size_t most) const {
  std::vector<const Message*> some;
  Gather(recent_, most, some);
  for (auto each = by_context_.begin(); each != by_context_.end() && some.size() < most; ++each)
    Gather(each->second, most, some);
  return some;
}

template <class Visit>
void UnexpectedMessages::EachIndex(Visit visit) {
  visit(exact_, 0);
  visit(by_tag_, 1);
  visit(by_source_, 2);
  visit(by_context_, 3);
}

UnexpectedMessages::~UnexpectedMessages() {
  while (!recent_.empty()) Remove(recent_.first());
  while (!by_context_.empty()) Remove(by_context_.begin()->second.first());
}

Message* UnexpectedMessages::Search(const Envelope& receive) {
  Message* found = nullptr;
  EachIndex([&](auto& index, int pattern) {
    if (pattern == PatternOf(receive) && !index.empty()) found = FirstUnder(index, receive);
  });
  if (found != nullptr) return found;
  return SearchRecent(
      recent_, [&](const Message& message) { return receive.Selects(message.envelope); },
      [&](Message* message) {
        message->indexed = true;
        EachIndex([&](auto& index, int pattern) {
          index[KeyFor(message->envelope, pattern)].Append(message);
        });
      });
}

Message::Owner UnexpectedMessages::Remove(Message* message) {
  if (message->indexed) {
    EachIndex([&](auto& index, int pattern) {
      RemoveUnder(index, KeyFor(message->envelope, pattern), message);
    });
  } else {
    recent_.Remove(message);
  }
  --count_;
  return Message::Owner(message);
}

}  // namespace ingot
