#include "transports/udapl/connection.h"

namespace ingot::udapl {
namespace {

DAT_DTO_COOKIE Cookie(uint64_t number) { return {.as_64 = number}; }

DAT_LMR_TRIPLET ScratchOf(const Adapter& adapter, uint32_t bytes) {
  return LocalSegment(adapter.scratch_region.local_key, adapter.scratch.data(), bytes);
}

absl::Status StartRead(Connection& connection, const Connection::Posted& entry,
                       DAT_LMR_TRIPLET target, const DAT_RMR_TRIPLET& source) {
  const DAT_DTO_COOKIE cookie = Cookie(connection.oldest_cookie + connection.posted.size());
  connection.posted.push_back(entry);
  ++connection.in_flight;
  ++connection.reads;
  connection.Ask();
  return connection.adapter->Check(
      dat_ep_post_rdma_read(connection.endpoint.get(), 1, &target, cookie, &source,
                            DAT_COMPLETION_DEFAULT_FLAG),
      "cannot post a read");
}

}  // namespace

absl::Status Connection::PostReceives(uint32_t count) const {
  DAT_LMR_TRIPLET target = ScratchOf(*adapter, rdma::kLongestNews);
  DAT_RETURN result = DAT_SUCCESS;
  for (; count > 0 && result == DAT_SUCCESS; --count) {
    result =
        dat_ep_post_recv(endpoint.get(), 1, &target, Cookie(kReceive), DAT_COMPLETION_DEFAULT_FLAG);
  }
  return adapter->Check(result, "cannot post a receive");
}

// DAT promises nothing about when a write lands, but that a later send follows it.
absl::Status Connection::PostWrite(const rdma::Write& write) {
  DAT_LMR_TRIPLET source = LocalSegment(link->region.local_key, write.from, write.bytes);
  const DAT_RMR_TRIPLET target =
      RemoteSegment(link->remote_key, link->remote_address + write.remote_offset, write.bytes);
  const DAT_RETURN result =
      dat_ep_post_rdma_write(endpoint.get(), 1, &source, Cookie(oldest_cookie + posted.size()),
                             &target, DAT_COMPLETION_SUPPRESS_FLAG);
  return result == DAT_SUCCESS ? PostSend(write.news, 2)
                               : adapter->Check(result, "cannot post a write");
}

absl::Status Connection::PostSend(rdma::News news, uint32_t requests) {
  DAT_LMR_TRIPLET source = ScratchOf(*adapter, static_cast<uint32_t>(news));
  const DAT_DTO_COOKIE cookie = Cookie(oldest_cookie + posted.size());
  posted.push_back({requests});
  in_flight += requests;
  return adapter->Check(
      dat_ep_post_send(endpoint.get(), 1, &source, cookie, DAT_COMPLETION_DEFAULT_FLAG),
      "cannot post a send");
}

absl::Status Connection::PostRead(PendingRead& read, uint64_t bytes) {
  const Transfer& transfer = read.transfer;
  const DAT_LMR_TRIPLET target =
      LocalSegment(read.registration.regions[index].local_key, transfer.local + read.issued, bytes);
  const DAT_RMR_TRIPLET source =
      RemoteSegment(transfer.remote.keys[index],
                    transfer.remote.address + transfer.remote_offset + read.issued, bytes);
  ++read.in_flight;
  return StartRead(*this, {1, &read, std::exchange(read.issued, read.issued + bytes), bytes},
                   target, source);
}

absl::Status Connection::PostPing() {
  return StartRead(*this, {.requests = 1, .bytes = 1}, ScratchOf(*adapter, 1),
                   RemoteSegment(link->remote_key, link->remote_address, 1));
}

Connection::Posted Connection::Complete(uint64_t cookie) {
  Posted& entry = posted.at(cookie - oldest_cookie);
  entry.complete = true;
  const Posted completed = entry;
  if (completed.bytes != 0) Answer(--reads != 0);
  for (; !posted.empty() && posted.front().complete; ++oldest_cookie) {
    in_flight -= posted.front().requests;
    posted.pop_front();
  }
  return completed;
}

}  // namespace ingot::udapl
