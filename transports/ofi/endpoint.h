// One reliable datagram endpoint of a libfabric provider, with all that it needs to exist.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace ingot::ofi {

struct Close {
  void operator()(fi_info* list) const { fi_freeinfo(list); }
  void operator()(auto* object) const { fi_close(&object->fid); }
};

template <class T>
using Owned = std::unique_ptr<T, Close>;

// "WHAT: " and the text of one of libfabric's codes, if that is not 0.
absl::Status Check(ssize_t code, absl::string_view what);

class Endpoint {
 public:
  absl::Status Open(fi_info& offer);
  // What another endpoint of the same provider reaches this one by.
  const std::string& name() const { return name_; }
  absl::StatusOr<fi_addr_t> Insert(const std::string& name);

  // In whichever modes the provider has asked for.
  absl::StatusOr<Owned<fid_mr>> Register(std::span<std::byte> memory, uint64_t access);
  bool registers_local_buffers() const { return HasMode(FI_MR_LOCAL); }
  // How a peer addresses the first byte of a registration.
  uint64_t RemoteAddress(const std::byte* first) const {
    return HasMode(FI_MR_VIRT_ADDR) ? reinterpret_cast<uintptr_t>(first) : 0;
  }

  // After this, the provider touches no buffer again.
  void Stop() { endpoint_ = nullptr; }

  const fi_info& info() const { return *info_; }
  fid_ep* get() const { return endpoint_.get(); }
  fid_cq* completions() const { return completions_.get(); }

 private:
  bool HasMode(int mode) const { return (info_->domain_attr->mr_mode & mode) != 0; }

  // In the order in which they must outlive each other.
  Owned<fi_info> info_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_cq> completions_;
  Owned<fid_av> addresses_;
  Owned<fid_ep> endpoint_;
  std::string name_;
  uint64_t next_key_ = 0;
};

}  // namespace ingot::ofi
