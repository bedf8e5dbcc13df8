// Point-to-point steps.
#include <algorithm>
#include <thread>

#include "tests/random/program.h"

namespace random_programs {
namespace {

enum class Mode { kStandard, kSynchronous, kBuffered, kReady };

// Two members that can talk, as ranks of the world. On an intracommunicator they may be the same.
std::pair<int, int> ChoosePair(Random& common, const Team& team) {
  const std::vector<int> all = team.Everyone();
  const int from = all[common.Below(static_cast<int>(all.size()))];
  const std::vector<int>& others = IndexOf(team.members, from) >= 0 ? team.peers() : team.members;
  return {from, others[common.Below(static_cast<int>(others.size()))]};
}

void CheckStatus(const MPI_Status& status, int source, int tag, int width, int elements) {
  int count;
  MPI_Get_count(&status, Type::Basic(width).handle(), &count);
  Require(status.MPI_SOURCE == source, "the sender's rank in the status");
  Require(status.MPI_TAG == tag, "the sender's tag in the status");
  Require(count == elements, "the message's length in the status");
}

void Poll(const std::function<void(int*)>& test) {
  int flag = 0;
  for (test(&flag); !flag; test(&flag)) std::this_thread::yield();
}

// Waits for a message by one of the four probes. The last two also match it.
MPI_Message Probe(int form, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  MPI_Message matched = MPI_MESSAGE_NULL;
  if (form == 0) MPI_Probe(source, tag, comm, status);
  if (form == 1) Poll([&](int* flag) { MPI_Iprobe(source, tag, comm, flag, status); });
  if (form == 2) MPI_Mprobe(source, tag, comm, &matched, status);
  if (form == 3) Poll([&](int* flag) { MPI_Improbe(source, tag, comm, flag, &matched, status); });
  return matched;
}

}  // namespace

struct Program::Message {
  int peer, tag, width, elements;
  uint64_t key;
  Mode mode;
  bool persistent;  // It is sent twice, through persistent requests on both sides.
  bool posted;      // The receive must be posted without waiting for the send.
};

void Program::PointToPoint(Team& team) {
  const int lot = common_.Below(10);
  if (lot < 5) return Messages(team);
  if (lot < 7) return Funnel(team);
  if (lot < 9 && !team.inter()) return Shift(team);
  Partitioned(team);
}

// Messages with one tag, so that only their order tells them apart.
void Program::Messages(Team& team) {
  Begin("messages");
  const int tag = team.NextTag();
  std::pair<int, int> pair = ChoosePair(common_, team);
  for (int left = common_.Between(1, 12); left > 0; --left) {
    if (common_.OneIn(2)) pair = ChoosePair(common_, team);
    const auto [from, to] = pair;
    Message message{.tag = tag, .width = common_.OneIn(3) ? 1 : 4};
    message.elements = Elements(message.width);
    message.key = common_.Next();
    message.mode = static_cast<Mode>(std::max(0, common_.Between(-2, 3)));
    message.posted = from == to || message.mode == Mode::kReady;
    message.persistent = common_.OneIn(6) && !message.posted;
    if (to == job_.rank) {
      message.peer = IndexOf(team.peers(), from);
      Receive(team, message);
    }
    if (from == job_.rank) {
      message.peer = IndexOf(team.peers(), to);
      Send(team, message);
    }
    // A ready send waits for word that its receive is posted, unless that receive is its own.
    if (message.mode == Mode::kReady && to == job_.rank && from != to) {
      MPI_Send(nullptr, 0, MPI_BYTE, message.peer, tag, team.comm);
    }
  }
}

void Program::Send(const Team& team, const Message& message) {
  static constexpr std::array kBlocking = {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
  static constexpr std::array kImmediate = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
  static constexpr std::array kInit = {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init,
                                       MPI_Rsend_init};
  const BufferPtr buffer = MakeBuffer(own_, message.width, message.elements);
  buffer->Write(MakeData(message.key, message.elements));
  const auto call = [&](const auto& functions, auto... request) {
    functions[static_cast<int>(message.mode)](buffer->data(), buffer->count, buffer->type.handle(),
                                              message.peer, message.tag, team.comm, request...);
  };
  if (message.mode == Mode::kReady && team.peers()[message.peer] != job_.rank) {
    MPI_Recv(nullptr, 0, MPI_BYTE, message.peer, message.tag, team.comm, MPI_STATUS_IGNORE);
  }
  Pause();
  MPI_Request request;
  const int form = own_.Below(8);
  if (message.persistent || form == 0) {
    call(kInit, &request);
    Start(request, {buffer}, message.persistent);
  } else if (form == 1) {
    call(kImmediate, &request);
    MPI_Request_free(&request);
    abandoned_.push_back(buffer);
  } else if (form < 5) {
    call(kImmediate, &request);
    Leave(request, {buffer});
  } else if (form == 5 && message.mode == Mode::kBuffered && !team.shared) {
    int size;
    MPI_Pack_size(buffer->count, buffer->type.handle(), team.comm, &size);
    std::vector<char> room(size + MPI_BSEND_OVERHEAD);
    MPI_Comm_attach_buffer(team.comm, room.data(), static_cast<int>(room.size()));
    call(kBlocking);
    buffer->Scramble();
    void* detached;
    MPI_Comm_detach_buffer(team.comm, &detached, &size);
    Require(detached == room.data(), "the attached buffer back");
  } else {
    call(kBlocking);
    buffer->Check();
    buffer->Scramble();
  }
}

void Program::Receive(const Team& team, const Message& message) {
  const int spare = own_.OneIn(3) ? own_.Below(40) : 0;
  const BufferPtr buffer = MakeBuffer(own_, message.width, message.elements + spare);
  buffer->Expect(MakeData(message.key, message.elements));
  const Done done = [message](const MPI_Status& status) {
    CheckStatus(status, message.peer, message.tag, message.width, message.elements);
  };
  // Earlier receives take the sender's earlier messages, so any tag means this one.
  const int tag = !team.shared && own_.OneIn(3) ? MPI_ANY_TAG : message.tag;
  const auto call = [&](auto function, auto* result) {
    function(buffer->data(), buffer->count, buffer->type.handle(), message.peer, tag, team.comm,
             result);
  };
  Pause();
  MPI_Request request;
  MPI_Status status;
  const int form = own_.Below(message.posted ? 4 : 10);
  if (message.persistent || form == 0) {
    call(MPI_Recv_init, &request);
    return Start(request, {buffer}, message.persistent, done);
  }
  if (form < 4) {
    call(MPI_Irecv, &request);
    return Leave(request, {buffer}, done);
  }
  if (form < 6) {
    call(MPI_Recv, &status);
  } else if (form == 6) {
    // The cancellation races with the message, which must arrive whole and once either way.
    call(MPI_Irecv, &request);
    Pause();
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    int cancelled;
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled) call(MPI_Recv, &status);
  } else {
    MPI_Message matched = Probe(own_.Below(4), message.peer, tag, team.comm, &status);
    done(status);
    if (matched == MPI_MESSAGE_NULL) {
      call(MPI_Recv, &status);
    } else if (own_.OneIn(2)) {
      MPI_Mrecv(buffer->data(), buffer->count, buffer->type.handle(), &matched, &status);
    } else {
      MPI_Imrecv(buffer->data(), buffer->count, buffer->type.handle(), &matched, &request);
      return Leave(request, {buffer}, done);
    }
  }
  done(status);
  buffer->Check();
}

// The two sides cut one message into different numbers of partitions.
void Program::Partitioned(Team& team) {
  Begin("partitioned");
  const int tag = team.NextTag();
  const auto [from, to] = ChoosePair(common_, team);
  const int parts[] = {common_.Between(1, 6), common_.Between(1, 4)};
  const int elements = (Elements(4) / (parts[0] * parts[1]) + 1) * parts[0] * parts[1];
  const int rounds = common_.Between(1, 3);
  const uint64_t key = common_.Next();
  const auto make = [&](int partitions) {
    const Type type = Type::Dividing(own_, 4, elements / partitions);
    return std::make_shared<Buffer>(type, elements / type.size());
  };
  BufferPtr source, sink;
  MPI_Request send = MPI_REQUEST_NULL, receive = MPI_REQUEST_NULL;
  if (from == job_.rank) {
    source = make(parts[0]);
    MPI_Psend_init(source->data(), parts[0], source->count / parts[0], source->type.handle(),
                   IndexOf(team.peers(), to), tag, team.comm, MPI_INFO_NULL, &send);
  }
  if (to == job_.rank) {
    sink = make(parts[1]);
    MPI_Precv_init(sink->data(), parts[1], sink->count / parts[1], sink->type.handle(),
                   IndexOf(team.peers(), from), tag, team.comm, MPI_INFO_NULL, &receive);
  }
  for (int round = 1; round <= rounds && (source || sink); ++round) {
    const Data values = MakeData(key + round, elements);
    const auto slice = [&](int partitions, int i) {
      const int length = elements / partitions;
      return Data(values.begin() + i * length, values.begin() + (i + 1) * length);
    };
    if (sink) {
      sink->Expect(values);
      MPI_Start(&receive);
    }
    if (source) {
      MPI_Start(&send);
      for (int i : own_.Permutation(parts[0])) {
        source->Write(slice(parts[0], i), i * (elements / parts[0]));
        Pause();
        const int form = own_.Below(3);
        if (form == 0) MPI_Pready(i, send);
        if (form == 1) MPI_Pready_range(i, i, send);
        if (form == 2) MPI_Pready_list(1, &i, send);
      }
    }
    if (sink && own_.OneIn(2)) {
      const int i = own_.Below(parts[1]), length = elements / parts[1];
      Poll([&](int* flag) { MPI_Parrived(receive, i, flag); });
      Require(sink->Read(length, i * length) == slice(parts[1], i), "an arrived partition's data");
    }
    if (round == rounds) break;
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    if (sink) sink->Check();
  }
  if (source) Leave(send, {source});
  if (sink) Leave(receive, {sink});
}

// Everyone sends to the member a fixed distance on, round a ring or off its end.
void Program::Shift(Team& team) {
  Begin("sendrecv");
  const int tag = team.NextTag(), distance = common_.Below(team.size());
  const int elements = Elements(4, 2);
  const bool ring = common_.OneIn(2);
  const uint64_t key = common_.Next();
  const auto neighbour = [&](int rank) {
    return ring || (rank >= 0 && rank < team.size()) ? (rank + team.size()) % team.size()
                                                     : MPI_PROC_NULL;
  };
  const int to = neighbour(team.rank + distance), from = neighbour(team.rank - distance);
  const int form = own_.Below(4);
  const BufferPtr source = MakeBuffer(own_, 4, elements);
  const BufferPtr sink = form < 2 ? MakeBuffer(own_, 4, elements) : source;
  source->Write(MakeData(key + team.rank, elements));
  if (from != MPI_PROC_NULL) sink->Expect(MakeData(key + from, elements));
  const auto apart = [&](auto function, auto* result) {
    function(source->data(), source->count, source->type.handle(), to, tag, sink->data(),
             sink->count, sink->type.handle(), from, tag, team.comm, result);
  };
  const auto replacing = [&](auto function, auto* result) {
    function(sink->data(), sink->count, sink->type.handle(), to, tag, from, tag, team.comm, result);
  };
  MPI_Request request;
  MPI_Status status;
  if (form == 0) apart(MPI_Sendrecv, &status);
  if (form == 1) apart(MPI_Isendrecv, &request);
  if (form == 2) replacing(MPI_Sendrecv_replace, &status);
  if (form == 3) replacing(MPI_Isendrecv_replace, &request);
  if (form % 2 == 1) return Leave(request, {source, sink});
  if (from != MPI_PROC_NULL) CheckStatus(status, from, tag, 4, elements);
  source->Check();
  sink->Check();
}

// One member receives from any source. Each sender's messages must match in the order sent.
void Program::Funnel(Team& team) {
  Begin("wildcards");
  const int tag = team.NextTag(), to = ChoosePair(common_, team).second;
  const int each = common_.Between(1, 5), longest = Elements(4, 4 * team.Everyone().size());
  const bool any_tag = common_.OneIn(2) && !team.shared;
  const uint64_t key = common_.Next();
  const auto contents = [&](int from, int i) {
    const uint64_t own_key = Hash(key, from, i);
    return MakeData(own_key, own_key % 2 == 0 ? longest : std::min(longest, 3));
  };
  const auto tag_of = [&](int i) { return any_tag ? (tag + 8 * i) % 32768 : tag; };
  const int target = IndexOf(team.peers(), to);
  for (int i = 0; i < each && target >= 0; ++i) {
    const Data values = contents(job_.rank, i);
    const BufferPtr buffer = MakeBuffer(own_, 4, static_cast<int>(values.size()));
    buffer->Write(values);
    MPI_Request request;
    (own_.OneIn(4) ? MPI_Issend : MPI_Isend)(buffer->data(), buffer->count, buffer->type.handle(),
                                             target, tag_of(i), team.comm, &request);
    Leave(request, {buffer});
    Pause();
  }
  if (to == job_.rank) {
    const int total = each * team.peer_count(), wanted = any_tag ? MPI_ANY_TAG : tag;
    Buffers buffers(total);
    std::vector<MPI_Request> requests(total);
    std::vector<MPI_Status> statuses(total);
    for (int i = 0; i < total; ++i) {
      Buffer& buffer = *(buffers[i] = MakeBuffer(own_, 4, longest));
      MPI_Status probed{.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = wanted};
      MPI_Message matched = Probe(own_.Below(12), MPI_ANY_SOURCE, wanted, team.comm, &probed);
      if (matched != MPI_MESSAGE_NULL) {
        MPI_Imrecv(buffer.data(), buffer.count, buffer.type.handle(), &matched, &requests[i]);
      } else {
        MPI_Irecv(buffer.data(), buffer.count, buffer.type.handle(), probed.MPI_SOURCE,
                  probed.MPI_TAG, team.comm, &requests[i]);
      }
    }
    MPI_Waitall(total, requests.data(), statuses.data());
    std::vector<int> seen(team.peer_count());
    for (int i = 0; i < total; ++i) {
      const int source = statuses[i].MPI_SOURCE;
      Require(source >= 0 && source < team.peer_count(), "a member as the source");
      const Data values = contents(team.peers()[source], seen[source]);
      CheckStatus(statuses[i], source, tag_of(seen[source]++), 4, static_cast<int>(values.size()));
      buffers[i]->Expect(values);
      buffers[i]->Check();
    }
  }
  // A later step's message would match these receives too.
  if (any_tag) MPI_Barrier(team.comm);
}

}  // namespace random_programs
