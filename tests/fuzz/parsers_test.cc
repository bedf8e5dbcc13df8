// Whatever the input, each parser refuses it or gives a result that keeps its promises.
#include <algorithm>

#include <gtest/gtest.h>

#include "core/base/bytes.h"
#include "core/ring/ring.h"
#include "tests/fuzz/mutator.h"
#include "tools/run/hosts.h"
#include "tools/run/pmi_server.h"
#include "transports/tcp/address.h"
#include "transports/tcp/stream.h"
#include "transports/verbs/address.h"

namespace ingot::test {
namespace {

class Fuzz : public testing::Test {
 protected:
  // `accepts(input)` checks one input. A run that accepts all or none has tested too little.
  template <class Accepts>
  void Feed(const std::vector<std::string>& samples, Accepts accepts) {
    const int64_t rounds = Mutator::Rounds(20000);
    int64_t accepted = 0;
    for (int64_t round = 0; round < rounds && !HasFailure(); ++round)
      accepted += accepts(mutator_.Damage(samples)) ? 1 : 0;
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, rounds);
  }

  Mutator mutator_;
};

TEST_F(Fuzz, HostFile) {
  Feed({"a:4\r\nb slots=2 max_slots=3 # c\n", "[fd00::1]:2\nme@c cpu=8\n10.0.0.1 3"},
       [](const std::string& text) {
         std::vector<run::Host> hosts;
         const absl::Status status = run::AddHostFile("hosts", text, hosts);
         EXPECT_TRUE(status.ok() || std::string(status.message()).starts_with("hosts"));
         for (const run::Host& host : hosts) {
           EXPECT_TRUE(host.slots >= 1 && host.slots <= host.most_ranks);
           EXPECT_TRUE(!host.name.empty() && host.name[0] != '-' &&
                       host.name.find_first_of(" ;$`'\"\n") == std::string::npos);
         }
         return status.ok();
       });
}

TEST_F(Fuzz, PmiCommands) {
  Feed({"cmd=init pmi_version=1\ncmd=put kvsname=x key=k value=v\ncmd=barrier_in\ncmd=get key=k\n",
        "cmd=abort exitcode=3 message=aGk\n"},
       [](const std::string& text) {
         run::PmiServer server({{"rank 0"}, {"rank 1"}}, [](int rank, const std::string& line) {
           EXPECT_TRUE(rank >= 0 && rank < 2 && line.starts_with("cmd="));
           EXPECT_EQ(line.find('\n'), line.size() - 1);
         });
         return !server.Receive(0, text) && !server.Receive(1, text);
       });
}

TEST_F(Fuzz, ProcessMapping) {
  Feed({"(vector,(0,4,16),(4,1,3))"}, [&](const std::string& text) {
    const auto map = NodeMap::Parse(text);
    EXPECT_GE(map.value_or(NodeMap()).NodeOf(static_cast<int>(mutator_.Below(1 << 22))), 0);
    return map.has_value();
  });
}

TEST_F(Fuzz, Handshake) {
  const Job job{.rank = 1, .size = 4, .secret = RandomSecret()};
  const Job caller{.rank = 3, .size = 4, .secret = job.secret};
  Feed({std::string(AsBytes(caller.HelloTo(1)))}, [&](const std::string& text) {
    absl::string_view bytes = text;
    const auto hello = Take<Hello>(bytes);
    if (!hello || !job.PeerOf(*hello)) return false;
    EXPECT_TRUE(hello->secret == job.secret && hello->protocol == kProtocolVersion &&
                hello->to == 1);
    EXPECT_TRUE(hello->from == 0 || hello->from == 2 || hello->from == 3);
    return true;
  });
}

TEST_F(Fuzz, PublishedAddresses) {
  const auto ip = platform::IpAddress::Parse("10.0.0.1/24").value();
  const verbs::VerbsAddress own{4096, {{.ip = ip, .cm_port = 1, .fabric = verbs::Fabric::kRoce}}};
  Feed({own.Serialize(), tcp::TcpAddress{1, 2, {ip}}.Serialize()}, [&](const std::string& text) {
    for (const auto& tried : Candidates(
             tcp::TcpAddress::Parse(text).value_or(tcp::TcpAddress()).ips, false, {{"eth0", ip}})) {
      EXPECT_FALSE(tried.SameAs(ip));
    }
    const auto theirs = verbs::VerbsAddress::Parse(text).value_or(verbs::VerbsAddress());
    // If the two ends disagreed, one would wait on another transport than the other.
    EXPECT_EQ(PairRails(own, theirs).empty(), PairRails(theirs, own).empty());
    return !PairRails(own, theirs).empty();
  });
}

TEST_F(Fuzz, TcpStream) {
  const std::string record = std::string(AsBytes(tcp::Frame{tcp::Frame::kRecord, 5})) + "hello...";
  const std::string bulk =
      std::string(AsBytes(tcp::Frame{tcp::Frame::kBulk, sizeof(tcp::BulkTarget)})) +
      std::string(AsBytes(tcp::BulkTarget{7, 8, 40})) + std::string(40, 'x');
  std::vector<std::byte> scratch(4 * tcp::kLargestRecord);
  Feed({record + bulk + record, bulk + bulk}, [&](const std::string& text) {
    std::vector<std::byte> memory(3 * size_t{48});
    const tcp::ExposedBuffers exposed = {{7, {1, std::span(memory).subspan(48, 48)}},
                                         {6, {2, std::span(memory).first(48)}}};
    tcp::Incoming incoming;
    bool valid = true;
    for (size_t at = 0, piece = 0; valid && at < text.size(); at += piece) {
      const std::span<std::byte> room = incoming.NextRoom(scratch, true);
      piece = std::min({room.size(), text.size() - at, 1 + mutator_.Below(60)});
      std::memcpy(room.data(), &text[at], piece);
      valid = incoming.Absorb(piece, scratch, 1, exposed,
                              [](Bytes got) { EXPECT_LE(got.size(), tcp::kLargestRecord); });
    }
    EXPECT_EQ(std::count(memory.begin(), memory.begin() + 48, std::byte{0}) +
                  std::count(memory.end() - 48, memory.end(), std::byte{0}),
              96);
    return valid;
  });
}

TEST_F(Fuzz, RingMemory) {
  const ring::Shape shape(ring::Shape::kSmallest, false);
  std::vector<uint64_t> memory(shape.footprint() / ring::kWord);
  auto* start = reinterpret_cast<std::byte*>(memory.data());
  for (ring::Writer writer(start, shape); writer.Reserve(300) != nullptr;) writer.Publish(300);
  Feed({std::string(reinterpret_cast<char*>(start), shape.footprint())},
       [&](const std::string& text) {
         std::memcpy(start, text.data(), std::min(text.size(), shape.footprint()));
         ring::Reader reader(start, shape);
         for (ring::Record record; reader.Peek(&record) == ring::Arrival::kRecord;
              reader.Consume(record)) {
           EXPECT_LE(record.payload + record.length, start + shape.footprint());
         }
         return reader.consumed() > shape.lines() - shape.LinesFor(300);
       });
}

}  // namespace
}  // namespace ingot::test
