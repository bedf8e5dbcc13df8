// Plays damaged conversations to a real engine, each in a process of its own. The engine must
// carry on or end the job with its message, and never touch memory outside a receive's buffer.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include <gtest/gtest.h>

#include "core/engine/engine.h"
#include "tests/fuzz/mutator.h"

namespace ingot::test {
namespace {

constexpr int kRefused = 1;
constexpr int kScribbled = 99;
constexpr int64_t kRoom = 64;

template <class Header>
std::string RecordOf(const Header& header, size_t payload = 0) {
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) +
         std::string(payload, 'x');
}

// The engine's first rendezvous, number 1, is its own send.
std::vector<std::string> Conversation() {
  return {RecordOf(EagerRecord{Kind::kEager, 100, {0, 0, 1}}, 30),
          RecordOf(MoreRecord{Kind::kMore}, 70),
          RecordOf(EagerRecord{Kind::kEager, 20, {0, 0, 3}}, 20),
          RecordOf(OfferRecord{Kind::kOffer, 0, 0, 0, 0, {0, 0, 2}, 50, 1}),
          RecordOf(DataRecord{Kind::kData, 0, 2, 10}, 30),
          RecordOf(ControlRecord{.kind = Kind::kWritten, .receive_id = 2, .bytes = 10}),
          RecordOf(ControlRecord{
              .kind = Kind::kClear, .send_id = 1, .receive_id = 2, .offset = 8, .bytes = 8}),
          RecordOf(ControlRecord{.kind = Kind::kSettled, .send_id = 1, .bytes = 4}),
          RecordOf(ControlRecord{.kind = Kind::kCancel, .send_id = 5}),
          RecordOf(ControlRecord{.kind = Kind::kGrant})};
}

[[noreturn]] void Play(const std::vector<std::string>& records) {
  const std::shared_ptr<Engine> engine = Engine::Acquire();
  std::vector<std::byte> memory(5 * kRoom);
  std::vector<std::byte> source(kRoom);
  Request send{
      .buffer = Buffer::OfBytes(source.data(), kRoom), .envelope = {0, 0, 9}, .synchronous = true};
  Request first{.buffer = Buffer::OfBytes(&memory[kRoom], kRoom), .envelope = {0, 0, 1}};
  Request second{.buffer = Buffer::OfBytes(&memory[3 * kRoom], kRoom), .envelope = {0, 0, 2}};
  engine->Send(0, &send);
  engine->Poll();
  engine->Receive(&first);
  engine->Receive(&second);
  for (const std::string& record : records) engine->Deliver(0, std::as_bytes(std::span(record)));
  for (const int64_t gap : {0, 2, 4}) {
    if (std::count(&memory[gap * kRoom], &memory[gap * kRoom] + kRoom, std::byte{0}) != kRoom)
      _exit(kScribbled);
  }
  _exit(0);
}

// The exit status, or the negated signal.
int Outcome(const std::vector<std::string>& records) {
  int messages[2];
  if (pipe(messages) != 0) return kScribbled;
  const pid_t child = fork();
  if (child == 0) {
    dup2(messages[1], STDERR_FILENO);
    Play(records);
  }
  close(messages[1]);
  const std::string said = platform::ReadAll(messages[0]).value_or("");
  close(messages[0]);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(status == 0 || said.ends_with("it sent a malformed record\n")) << said;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(Fuzz, EngineRecords) {
  setenv("INGOT_TRANSPORTS", "^shm,tcp,verbs,udapl", 1);
  ASSERT_EQ(Outcome(Conversation()), 0);
  Mutator mutator;
  int refused = 0;
  for (int64_t round = Mutator::Rounds(600); round > 0; --round) {
    std::vector<std::string> records = Conversation();
    std::string& victim = records[mutator.Below(records.size())];
    victim = mutator.Damage({victim});
    if (mutator.Below(4) == 0) std::swap(victim, records[mutator.Below(records.size())]);
    const int outcome = Outcome(records);
    ASSERT_TRUE(outcome == 0 || outcome == kRefused) << outcome;
    refused += outcome;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace ingot::test
