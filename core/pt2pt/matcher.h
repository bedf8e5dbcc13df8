// Pairs messages with receives in MPI's order, in amortised constant time.
//
// Each side waits in a plain list, oldest first, so traffic that arrives in order costs no
// hashing. When a search has to pass more than a few entries, it moves them to a hash index,
// where they are never passed again. The index is thus always older than the list.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/pt2pt/request.h"

namespace ingot {

struct EnvelopeHash {
  size_t operator()(const Envelope& envelope) const;
};

class PostedReceives {
 public:
  void Add(Request* receive) {
    receive->stage = Request::Stage::kPosted;
    recent_.Append(receive);
  }

  // Removes and returns the oldest receive that selects the message, if any.
  [[gnu::always_inline]] Request* Take(const Envelope& message) {
    Request* first = recent_.first();
    if (!index_.empty() || first == nullptr || !first->envelope.Selects(message))
      return Search(message);
    recent_.Remove(first);
    return first;
  }

  // For a run of messages that the oldest receives select in turn. Oldest may give null for any
  // reason, and RequestList::After gives the next.
  Request* Oldest() const { return index_.empty() ? recent_.first() : nullptr; }
  void RemoveBefore(Request* receive) { recent_.RemoveBefore(receive); }

  void Remove(Request* receive);
  std::vector<Request*> All() const;
  bool empty() const { return recent_.empty() && index_.empty(); }

 private:
  Request* Search(Envelope message);

  RequestList recent_;
  absl::flat_hash_map<Envelope, RequestList, EnvelopeHash> index_;
  uint64_t indexed_ = 0;
  int wildcards_ = 0;  // In the index.
};

class UnexpectedMessages {
 public:
  UnexpectedMessages() = default;
  UnexpectedMessages(const UnexpectedMessages&) = delete;
  ~UnexpectedMessages();

  void Add(Message::Owner message) {
    recent_.Append(message.release());
    ++count_;
  }

  // The oldest message that the receive selects, if any.
  Message* Find(const Envelope& receive) { return empty() ? nullptr : Search(receive); }
  bool empty() const { return count_ == 0; }

  Message::Owner Remove(Message* message);
  std::vector<const Message*> Some(size_t most) const;

 private:
  template <int kPattern>
  static ListLinks<Message>& LinksFor(Message& message) {
    return message.links[kPattern];
  }
  template <int kPattern>
  using Index = absl::flat_hash_map<Envelope, List<Message, LinksFor<kPattern>>, EnvelopeHash>;

  Message* Search(const Envelope& receive);
  template <class Visit>
  void EachIndex(Visit visit);

  size_t count_ = 0;
  List<Message, LinksFor<0>> recent_;
  Index<0> exact_;
  Index<1> by_tag_;
  Index<2> by_source_;
  Index<3> by_context_;
};

}  // namespace ingot
