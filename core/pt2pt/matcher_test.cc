#include "core/pt2pt/matcher.h"

#include <algorithm>
#include <list>
#include <random>

#include <gtest/gtest.h>

namespace ingot {
namespace {

// Each test compares the matcher with a linear search, which is MPI's rule as written.
class MatcherTest : public testing::Test {
 protected:
  Envelope RandomEnvelope(bool wildcards) {
    Envelope made{random_() % 2, static_cast<int>(random_() % 4), static_cast<int>(random_() % 12)};
    if (wildcards && random_() % 8 == 0) made.source = MPI_ANY_SOURCE;
    if (wildcards && random_() % 8 == 0) made.tag = MPI_ANY_TAG;
    return made;
  }
  // Phases in which the queue grows alternate with phases in which it empties.
  bool ShouldAdd(int step) { return random_() % 10 < (step / 500 % 3 == 0 ? 7 : 1); }

  std::mt19937 random_{5};
};

TEST_F(MatcherTest, MessageTakesTheOldestReceiveThatSelectsIt) {
  PostedReceives posted;
  std::list<Request> model;
  int matched = 0;
  for (int step = 0; step < 100000; ++step) {
    if (ShouldAdd(step)) {
      posted.Add(&model.emplace_back(Request{.envelope = RandomEnvelope(true)}));
    } else if (!model.empty() && random_() % 20 == 0) {
      const auto cancelled = std::next(model.begin(), static_cast<int>(random_() % model.size()));
      posted.Remove(&*cancelled);
      model.erase(cancelled);
    } else {
      const Envelope message = RandomEnvelope(false);
      const auto oldest = std::ranges::find_if(
          model, [&](const Request& r) { return r.envelope.Selects(message); });
      ASSERT_EQ(posted.Take(message), oldest == model.end() ? nullptr : &*oldest);
      if (oldest == model.end()) continue;
      model.erase(oldest);
      ++matched;
    }
  }
  EXPECT_GT(matched, 10000);
}

TEST_F(MatcherTest, ReceiveFindsTheOldestMessageThatItSelects) {
  UnexpectedMessages unexpected;
  std::list<Message*> model;
  int matched = 0;
  for (int step = 0; step < 100000; ++step) {
    if (ShouldAdd(step)) {
      Message::Owner message = Message::New(RandomEnvelope(false), nullptr, 0, 0, false);
      model.push_back(message.get());
      unexpected.Add(std::move(message));
      continue;
    }
    const Envelope receive = RandomEnvelope(true);
    const auto oldest =
        std::ranges::find_if(model, [&](Message* m) { return receive.Selects(m->envelope); });
    ASSERT_EQ(unexpected.Find(receive), oldest == model.end() ? nullptr : *oldest);
    if (oldest == model.end()) continue;
    unexpected.Remove(*oldest);
    model.erase(oldest);
    ++matched;
  }
  EXPECT_GT(matched, 10000);
}

}  // namespace
}  // namespace ingot
