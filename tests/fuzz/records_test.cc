// Plays damaged conversations to a real worker, each in a process of its own. The worker must
// carry on or end the job with its message, and never touch memory outside a receive's buffer.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/pt2pt/router.h"
#include "core/pt2pt/worker.h"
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

std::string RecordOf(const ControlRecord& record) {
  return {reinterpret_cast<const char*>(&record), record.size()};
}

// The worker's first rendezvous, number 1, is its own send.
std::vector<std::string> Conversation() {
  return {RecordOf(EagerRecord{Kind::kEager, 100, {0, 0, 1}}, 30),
          RecordOf(FragmentRecord{Kind::kFragment}, 70),
          RecordOf(EagerRecord{Kind::kEager, 20, {0, 0, 3}}, 20),
          RecordOf(RtsRecord{.kind = Kind::kRts, .envelope = {0, 0, 2}, .total = 50, .send_id = 7}),
          RecordOf(DataRecord{Kind::kData, 0, 2, 10}, 30),
          RecordOf(ControlRecord{.kind = Kind::kPutFin, .receive_id = 2, .bytes = 10}),
          RecordOf(ControlRecord{
              .kind = Kind::kCts, .send_id = 1, .receive_id = 2, .offset = 8, .bytes = 8}),
          RecordOf(ControlRecord{.kind = Kind::kFin, .send_id = 1, .bytes = 4}),
          RecordOf(ControlRecord{.kind = Kind::kCancel, .send_id = 5}),
          RecordOf(ControlRecord{.kind = Kind::kCredit}),
          RecordOf(ControlRecord{.kind = Kind::kAbort, .send_id = 5, .bytes = MPI_ERR_OTHER}),
          RecordOf(ControlRecord{.kind = Kind::kHolding}),
          RecordOf(ControlRecord{.kind = Kind::kPull})};
}

[[noreturn]] void Play(const std::vector<std::string>& records) {
  struct Ending final : Supervisor {
    void Abort(int exit_code, absl::string_view message) override {
      if (conversation_is_over()) return finish();
      Say(message);
      _exit(exit_code);
    }
    void Warn(const std::string&, const std::string&) override {}
    void OnUnreachable(int, const std::string&) override {}

    std::function<bool()> conversation_is_over;
    std::function<void()> finish;
  } ending;
  DefinePredefinedTypes();
  const Job job = LoneJob(*Settings::FromEnvironment());
  PeerTable table(job, nullptr, nullptr);
  Router router(job, table, ending);
  router.Open(job.settings.transports);
  const auto worker = std::make_unique<Worker>(job, router, table, ending);
  std::vector<std::byte> memory(5 * kRoom);
  std::vector<std::byte> source(kRoom);
  Request send{
      .buffer = Buffer::OfBytes(source.data(), kRoom), .envelope = {0, 0, 9}, .synchronous = true};
  Request first{.buffer = Buffer::OfBytes(&memory[kRoom], kRoom), .envelope = {0, 0, 1}};
  Request second{.buffer = Buffer::OfBytes(&memory[3 * kRoom], kRoom), .envelope = {0, 0, 2}};
  worker->Send(0, &send);
  worker->Poll();
  worker->Receive(&first);
  worker->Receive(&second);
  // The worker's answers come back to it after these, and it may well refuse them.
  ending.conversation_is_over = [&] { return worker->records_received() > 1 + records.size(); };
  ending.finish = [&] {
    for (const int64_t gap : {0, 2, 4}) {
      if (std::count(&memory[gap * kRoom], &memory[gap * kRoom] + kRoom, std::byte{0}) != kRoom)
        _exit(kScribbled);
    }
    _exit(0);
  };
  router.With(kSelfRoute, [&](auto& transport) {
    Link* link = transport.Connect(0);
    for (const std::string& record : records) {
      record.copy(reinterpret_cast<char*>(transport.Reserve(link, record.size())), record.size());
      transport.Publish(link, record.size());
    }
  });
  worker->Progress();
  ending.finish();
  std::abort();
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
