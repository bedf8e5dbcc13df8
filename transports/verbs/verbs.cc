#include "transports/verbs/verbs.h"

#include <endian.h>

#include "absl/strings/str_cat.h"

namespace ingot::verbs {

Component VerbsTransport::Open(TransportHost& host) {
  host_ = &host;
  const Settings& settings = host.job.settings;
  Component found = Probe(host.job, &ports_);
  if (!found.usable) return found;

  absl::Status status = poller_.Open();
  SetBudget();
  for (const auto& rail : ports_.rails) {
    if (rail->address.fabric != Fabric::kIwarp && settings.verbs_connect != VerbsConnect::kCm) {
      const absl::Status opened =
          direct_.emplace_back(static_cast<ConnectionOwner&>(*this), *rail).Open();
      if (!opened.ok()) direct_.pop_back();
      if (rail->address.cm_port == 0) status.Update(opened);
    }
    address_.rails.push_back(rail->address);
  }
  if (!status.ok()) {
    found.usable = false;
    found.problem = {std::string(status.message()), "see the kernel's log"};
    return found;
  }
  for (const auto& rail : ports_.rails) {
    poller_.Watch(rail->channel->fd, rail.get());
    platform::SetNonBlocking(rail->context->async_fd);
  }
  if (ports_.events) {
    platform::SetNonBlocking(ports_.events->fd);
    poller_.Watch(ports_.events->fd, nullptr);
  }
  cache_.registrations = &host.registrations;
  cache_.Configure(settings.verbs_cache, [&host] {
    host.warn(
        "registration cache",
        absl::StrCat(host.name_of(host.job.rank),
                     " registers the buffer of each large message anew, which is slow, as it "
                     "cannot use userfaultfd. Fix: use Linux 5.7 or later, and in a container "
                     "allow that call; or set INGOT_VERBS_CACHE=0"));
  });
  return found;
}

bool VerbsTransport::Joins(const std::string& a, const std::string& b) {
  const auto one = VerbsAddress::Parse(a);
  const auto other = VerbsAddress::Parse(b);
  return one && other && !PairRails(*one, *other).empty();
}

std::byte* VerbsTransport::RoomFor(VerbsLink& link, size_t bytes) {
  if (link.main == nullptr || link.main->state != Connection::State::kReady ||
      link.main->room() < kRoomForRecord) {
    return nullptr;
  }
  return link.region ? link.rings.Reserve(bytes) : RoomInPool(link, bytes);
}

void VerbsTransport::Publish(Link* link, size_t bytes) {
  ++Own(link).sent;
  if (!Own(link).region) return SendThroughPool(Own(link), bytes);
  Post(*Own(link).main, Own(link).rings.Publish(bytes));
}

void VerbsTransport::Post(Connection& connection, const rdma::Write& write) {
  if (!connection.PostWrite(write))
    Fail(connection, DeviceError("cannot post a write", connection.rail->name));
}

// If it cannot go now, the next completion tries again.
void VerbsTransport::SendCredit(VerbsLink& link) {
  Connection& connection = *link.main;
  if (connection.state == Connection::State::kReady && connection.room() >= 2)
    Post(connection, link.rings.Credit());
}

bool VerbsTransport::TakeCompletions() {
  bool any = false;
  for (const auto& rail : ports_.rails) {
    for (SharedQueues& queues : rail->queues) {
      ibv_wc completions[kCompletionBatch];
      for (int count = kCompletionBatch; count == kCompletionBatch;) {
        count = queues.Poll(completions);
        uint32_t receives = 0;
        for (int i = 0; i < count; ++i) {
          any = true;
          const uint64_t request = completions[i].wr_id;
          if (request == 0 && queues.receives) ++receives;
          const auto found = rail->connection_of_queue_pair.find(completions[i].qp_num);
          if (found != rail->connection_of_queue_pair.end())
            Complete(*found->second, completions[i]);
          if ((request & BufferPool::kReceiveTag) != 0 &&
              !queues.pool->PostReceive(static_cast<uint16_t>(request)))
            host_->broken.push_back({-1, DeviceError("a shared queue has failed", rail->name)});
        }
        // Before the records are read and credited, so that the peer never finds too few.
        if (count < 0 || (receives != 0 && !rail->PostReceives(queues, receives))) {
          host_->broken.push_back({-1, DeviceError("a shared queue has failed", rail->name)});
        }
      }
    }
  }
  if (!waiting_to_bounce_.empty()) StartWaitingToBounce();
  return any;
}

void VerbsTransport::Complete(Connection& connection, const ibv_wc& completion) {
  VerbsLink& link = *connection.link;
  if (completion.status != IBV_WC_SUCCESS) [[unlikely]] {
    // While it is connecting, librdmacm's events decide what becomes of the connection.
    if (connection.state != Connection::State::kReady) return;
    return Fail(connection, absl::UnavailableError(connection.rail->name + " reports: " +
                                                   ibv_wc_status_str(completion.status)));
  }
  if (completion.wr_id == 0 || (completion.wr_id & BufferPool::kReceiveTag) != 0)
    return CompleteReceive(connection, completion);
  // Soft-iWARP completes a read after later sends, and the count must not go back.
  const auto count = static_cast<uint32_t>(completion.wr_id);
  if (static_cast<int32_t>(count - connection.retired) > 0) connection.retired = count;
  if ((completion.wr_id & Connection::kReadTag) != 0) CompleteRead(connection);
  if ((completion.wr_id & Connection::kBufferTag) != 0) {
    connection.rail->pool->idle.push_back(connection.borrowed.front());
    connection.borrowed.erase(connection.borrowed.begin());
  }
  ReturnCredit(link);
  if (connection.chunks.empty()) connection.asked = {};
  if (!link.replay.empty()) Resend(link);
  if (!link.reads.empty() || link.wants_proof) IssueReads(link);
}

void VerbsTransport::CompleteReceive(Connection& connection, const ibv_wc& completion) {
  VerbsLink& link = *connection.link;
  Rail& rail = *connection.rail;
  if (!rail.shares_receives && !rail.PostReceives(*connection.queues, 1, connection.queue_pair))
    Fail(connection, DeviceError("cannot post a receive", rail.name));
  if (connection.state != Connection::State::kReady) [[unlikely]]
    Ready(connection);
  if (&connection != link.main) return;
  const bool immediate = (completion.wc_flags & IBV_WC_WITH_IMM) != 0;
  const auto news =
      static_cast<News>(immediate ? be32toh(completion.imm_data) : completion.byte_len);
  if (immediate && completion.opcode == IBV_WC_RECV) {
    TakeFromPool(link, completion);
  } else if (news == News::kStop || news == News::kDone) {
    (news == News::kStop ? link.heard_stop : link.heard_done) = true;
    BeginClosing(link);
  } else {
    link.rings.Hear(news);
  }
  if (!std::exchange(link.has_news, true)) with_news_.push_back(&link);
}

bool VerbsTransport::Progress() {
  bool happened = false;
  for (void* token : poller_.Ready()) {
    happened = true;
    if (token == nullptr) {
      cm_.HandleEvents();
      continue;
    }
    ibv_cq* queue = nullptr;
    void* unused = nullptr;
    while (ibv_get_cq_event(static_cast<Rail*>(token)->channel.get(), &queue, &unused) == 0) {
      ibv_ack_cq_events(queue, 1);
    }
  }
  for (DirectConnector& connector : direct_) happened |= connector.HandleDatagrams();
  ProgressConnections();
  CheckLiveness();
  happened |= Recover();
  ++passes_;
  if (!waiting_.empty()) MakeRoom();
  if (!closing_.empty()) happened |= ProgressClosings();
  if (!waiting_.empty()) DialWaiting();
  return polled_.Review() || happened || !with_news_.empty();
}

void VerbsTransport::Arm(Wakeups& wakeups) {
  for (const auto& rail : ports_.rails) {
    for (const SharedQueues& queues : rail->queues) {
      ibv_req_notify_cq(queues.completions.get(), 0);
      if (!queues.rescued.empty()) wakeups.Within({});
    }
  }
  for (const DirectConnector& connector : direct_) connector.Arm();
  poller_.AppendTo(wakeups.descriptors);
  if (!connecting_.empty()) wakeups.Within(std::chrono::milliseconds(20));
  // Closing takes turns that no event announces, and a plain RDMA write wakes nobody.
  const bool closes = std::ranges::any_of(closing_, [](const VerbsLink* link) {
    return link->stage != VerbsLink::Stage::kStopped || link->heard_stop;
  });
  if (closes || !waiting_.empty() || (wakeups.for_records && !polled_.empty()))
    wakeups.Within(std::chrono::milliseconds(1));
}

std::vector<RailTraffic> VerbsTransport::ReadsByRail() const {
  std::vector<RailTraffic> traffic;
  for (const auto& rail : ports_.rails) {
    if (rail->reads.transfers != 0) traffic.push_back(rail->reads);
  }
  return traffic;
}

}  // namespace ingot::verbs
