#include "transports/udapl/connection.h"

namespace ingot::udapl {
namespace {

DAT_DTO_COOKIE Cookie(uint64_t number) { return {.as_64 = number}; }

DAT_LMR_TRIPLET ScratchOf(const Adapter& adapter, uint32_t bytes) {
  return LocalSegment(adapter.scratch_region.local_key, adapter.scratch.data(), bytes);
}

}  // namespace

absl::Status Connection::PostReceive(DAT_EP_HANDLE on) const {
  DAT_LMR_TRIPLET target = ScratchOf(*adapter, rdma::kLongestNews);
  return adapter->Check(
      dat_ep_post_recv(on, 1, &target, Cookie(kReceive), DAT_COMPLETION_DEFAULT_FLAG),
      "cannot post a receive");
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
  DAT_LMR_TRIPLET target =
      LocalSegment(read.registration.regions[index].local_key, transfer.local + read.issued, bytes);
  const DAT_RMR_TRIPLET source =
      RemoteSegment(transfer.remote.keys[index],
                    transfer.remote.address + transfer.remote_offset + read.issued, bytes);
  const DAT_DTO_COOKIE cookie = Cookie(oldest_cookie + posted.size());
  posted.push_back({1, &read, bytes});
  ++in_flight;
  ++reads;
  read.issued += bytes;
  return adapter->Check(dat_ep_post_rdma_read(endpoint.get(), 1, &target, cookie, &source,
                                              DAT_COMPLETION_DEFAULT_FLAG),
                        "cannot post a read");
}

Connection::Posted Connection::Complete(uint64_t cookie) {
  Posted& entry = posted.at(cookie - oldest_cookie);
  entry.complete = true;
  const Posted completed = entry;
  if (completed.read != nullptr) --reads;
  for (; !posted.empty() && posted.front().complete; ++oldest_cookie) {
    in_flight -= posted.front().requests;
    posted.pop_front();
  }
  return completed;
}

}  // namespace ingot::udapl
