#include "transports/udapl/adapter.h"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace ingot::udapl {
namespace {

// Calls `create(&raw)`, and gives the result to its owner.
template <class Create>
DAT_RETURN Into(Handle& owner, Create create) {
  void* made = nullptr;
  const DAT_RETURN result = create(&made);
  if (result == DAT_SUCCESS) owner.reset(made);
  return result;
}

DAT_RETURN NewDispatcher(const Adapter& adapter, Handle& owner, uint32_t events,
                         DAT_EVD_FLAGS kind) {
  return Into(owner, [&](void** made) {
    return dat_evd_create(adapter.handle.get(), static_cast<DAT_COUNT>(events), DAT_HANDLE_NULL,
                          kind, made);
  });
}

// With the prefix of the interface that has it.
platform::IpAddress AddressOf(const DAT_IA_ATTR& attributes) {
  const platform::IpAddress own = platform::IpAddress::From(attributes.ia_address_ptr);
  for (const platform::Interface& each : platform::Interfaces()) {
    if (each.address.SameAs(own)) return each.address;
  }
  return own;
}

}  // namespace

absl::Status Adapter::Check(DAT_RETURN result, absl::string_view what) const {
  if (result == DAT_SUCCESS) return absl::OkStatus();
  const char* major = nullptr;
  const char* minor = nullptr;
  const bool named = dat_strerror(result, &major, &minor) == DAT_SUCCESS;
  return absl::UnavailableError(absl::StrCat(
      what, " on ", name, ": ", named ? major : absl::StrCat("DAT error ", absl::Hex(result))));
}

absl::Status Adapter::Open(std::string known_as, bool thread_safe, int job_size) {
  const auto open = [&](void** made) {
    DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
    return dat_ia_openv(known_as.data(), 8, &errors, made, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,
                        thread_safe ? DAT_TRUE : DAT_FALSE);
  };
  DAT_RETURN opened = Into(handle, open);
  reorders = WantsAwareness(opened);
  if (reorders) {
    known_as.insert(0, "RO_AWARE_");
    opened = Into(handle, open);
  }
  DAT_IA_ATTR attributes{};
  DAT_EVD_HANDLE errors = DAT_HANDLE_NULL;
  if (opened == DAT_SUCCESS)
    opened = dat_ia_query(handle.get(), &errors, DAT_IA_FIELD_ALL, &attributes, 0, nullptr);
  if (opened != DAT_SUCCESS) return Check(opened, "cannot open an adapter");
  address.ip = AddressOf(attributes);
  address.reads = std::min({DAT_COUNT{kReadsPerConnection}, attributes.max_rdma_read_per_ep_in,
                            attributes.max_rdma_read_per_ep_out});
  most_events = attributes.max_evd_qlen;
  if (address.reads == 0) return absl::UnavailableError("the adapter has no RDMA reads");

  // Every other rank may call while this one computes, and try again.
  const uint32_t events = std::min<uint64_t>(uint64_t{4} * job_size + 64, most_events);
  DAT_RETURN result = Into(zone, [&](void** made) { return dat_pz_create(handle.get(), made); });
  if (result == DAT_SUCCESS) result = NewDispatcher(*this, requests, events, DAT_EVD_CR_FLAG);
  if (result == DAT_SUCCESS)
    result = NewDispatcher(*this, connections, events, DAT_EVD_CONNECTION_FLAG);
  if (result != DAT_SUCCESS) return Check(result, "cannot create a zone and dispatchers");
  auto page = platform::Mapping::Private(rdma::kLongestNews);
  auto region = page.ok() ? Register(page->data(), page->size(), Use::kRing) : page.status();
  if (!region.ok()) return region.status();
  scratch = *std::move(page);
  scratch_region = *std::move(region);
  DAT_CONN_QUAL qualifier = 0;
  result = Into(listener, [&](void** made) {
    return dat_psp_create_any(handle.get(), &qualifier, requests.get(), DAT_PSP_CONSUMER_FLAG,
                              made);
  });
  address.qualifier = qualifier;
  return Check(result, "cannot listen");
}

absl::StatusOr<MemoryRegion> Adapter::Register(std::byte* data, size_t bytes, Use use) const {
  // On iWARP the data of a read arrives as a remote write.
  const auto rights = static_cast<DAT_MEM_PRIV_FLAGS>(
      DAT_MEM_PRIV_LOCAL_READ_FLAG | (use == Use::kTarget ? 0 : DAT_MEM_PRIV_REMOTE_READ_FLAG) |
      (use == Use::kSource ? 0 : DAT_MEM_PRIV_LOCAL_WRITE_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG));
  MemoryRegion region;
  DAT_VLEN length = 0;
  DAT_VADDR start = 0;
  const DAT_RETURN result = Into(region.handle, [&](void** made) {
    return CreateRegion(handle.get(),
                        reorders && use == Use::kRing ? kOrderedMemory : DAT_MEM_TYPE_VIRTUAL,
                        {.for_va = data}, bytes, zone.get(), rights, made, &region.local_key,
                        &region.remote_key, &length, &start);
  });
  if (result != DAT_SUCCESS)
    return Check(result, "cannot register memory (is too little allowed to be locked?)");
  return region;
}

absl::StatusOr<DAT_EVD_HANDLE> Adapter::JoinDispatcher() {
  if (dispatchers.empty() || dispatchers.back().free_places == 0) {
    // A tie leaves a second endpoint, whose receives are flushed.
    constexpr uint32_t kEventsPerConnection =
        2 * rdma::kReceivesPerConnection + kRequestsPerConnection;
    Dispatcher added{.free_places = std::clamp(most_events / kEventsPerConnection, 1U,
                                               8U << std::min<size_t>(dispatchers.size(), 10))};
    const DAT_RETURN result = NewDispatcher(
        *this, added.handle, added.free_places * kEventsPerConnection, DAT_EVD_DTO_FLAG);
    if (result != DAT_SUCCESS) return Check(result, "cannot create a dispatcher");
    dispatchers.push_back(std::move(added));
  }
  --dispatchers.back().free_places;
  return dispatchers.back().handle.get();
}

absl::StatusOr<Handle> Adapter::NewEndpoint(DAT_EVD_HANDLE completions, int read_depth) const {
  DAT_EP_ATTR attributes{.service_type = DAT_SERVICE_TYPE_RC,
                         .max_message_size = rdma::kLongestNews,
                         .max_rdma_size = rdma::kLargestChunk,
                         .qos = DAT_QOS_BEST_EFFORT,
                         .recv_completion_flags = DAT_COMPLETION_DEFAULT_FLAG,
                         .request_completion_flags = DAT_COMPLETION_DEFAULT_FLAG,
                         .max_recv_dtos = rdma::kReceivesPerConnection,
                         // The provider's own count can lag, when a read completes late.
                         .max_request_dtos = 2 * kRequestsPerConnection,
                         .max_recv_iov = 1,
                         .max_request_iov = 1,
                         .max_rdma_read_in = read_depth,
                         .max_rdma_read_out = read_depth,
                         .max_rdma_read_iov = 1,
                         .max_rdma_write_iov = 1};
  Handle endpoint{nullptr, dat_ep_free};
  const DAT_RETURN result = Into(endpoint, [&](void** made) {
    return dat_ep_create(handle.get(), zone.get(), completions, completions, connections.get(),
                         &attributes, made);
  });
  if (result != DAT_SUCCESS) return Check(result, "cannot create an endpoint");
  return endpoint;
}

}  // namespace ingot::udapl
