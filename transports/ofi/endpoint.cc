#include "transports/ofi/endpoint.h"

#include <rdma/fi_cm.h>

#include "absl/strings/str_cat.h"
#include "core/base/bytes.h"
#include "core/base/job.h"

namespace ingot::ofi {

absl::Status Check(ssize_t code, absl::string_view what) {
  if (code == 0) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(what, ": ", fi_strerror(static_cast<int>(-code))));
}

absl::Status Endpoint::Open(fi_info& offer) {
  info_.reset(fi_dupinfo(&offer));
  absl::Status status;
  // `open` is skipped once a step has failed.
  const auto make = [&]<class T>(Owned<T>& object, const char* what, auto open) {
    T* made = nullptr;
    if (status.ok()) status = Check(open(&made), absl::StrCat("cannot open its ", what));
    if (status.ok()) object.reset(made);
  };
  fi_cq_attr queue{.size = 1024, .format = FI_CQ_FORMAT_MSG};
  fi_av_attr table{.type = info_->domain_attr->av_type};
  make(fabric_, "fabric", [&](auto out) { return fi_fabric(info_->fabric_attr, out, nullptr); });
  make(domain_, "domain",
       [&](auto out) { return fi_domain(fabric_.get(), info_.get(), out, nullptr); });
  make(completions_, "queue",
       [&](auto out) { return fi_cq_open(domain_.get(), &queue, out, nullptr); });
  make(addresses_, "address vector",
       [&](auto out) { return fi_av_open(domain_.get(), &table, out, nullptr); });
  make(endpoint_, "endpoint",
       [&](auto out) { return fi_endpoint(domain_.get(), info_.get(), out, nullptr); });
  if (!status.ok()) return status;

  size_t length = 512;
  name_.resize(length);
  int code = fi_ep_bind(get(), &completions_->fid, FI_TRANSMIT | FI_RECV);
  if (code == 0) code = fi_ep_bind(get(), &addresses_->fid, 0);
  if (code == 0) code = fi_enable(get());
  if (code == 0) code = fi_getname(&get()->fid, name_.data(), &length);
  name_.resize(length);
  // Where Ingot chooses the keys, a stranger should not be able to guess them.
  next_key_ = Load<uint64_t>(RandomSecret().data());
  return Check(code, "cannot enable its endpoint");
}

absl::StatusOr<fi_addr_t> Endpoint::Insert(const std::string& name) {
  // The provider reads as many bytes as its own names have.
  std::string padded = name;
  padded.resize(std::max(name.size(), name_.size()));
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  const int count = fi_av_insert(addresses_.get(), padded.c_str(), 1, &address, 0, nullptr);
  if (count == 1) return address;
  return Check(count < 0 ? count : -FI_EADDRNOTAVAIL, "libfabric refuses its address");
}

absl::StatusOr<Owned<fid_mr>> Endpoint::Register(std::span<std::byte> memory, uint64_t access) {
  const size_t key_bytes = info_->domain_attr->mr_key_size;
  const uint64_t mask = key_bytes == 0 || key_bytes >= 8 ? INT64_MAX : (1ULL << 8 * key_bytes) - 1;
  fid_mr* made = nullptr;
  int code = fi_mr_reg(domain_.get(), memory.data(), memory.size(), access, 0,
                       HasMode(FI_MR_PROV_KEY) ? 0 : next_key_++ & mask, 0, &made, nullptr);
  Owned<fid_mr> region(code == 0 ? made : nullptr);
  if (code == 0 && HasMode(FI_MR_ENDPOINT)) {
    code = fi_mr_bind(made, &get()->fid, 0);
    if (code == 0) code = fi_mr_enable(made);
  }
  if (code != 0) return Check(code, "cannot register memory");
  return region;
}

}  // namespace ingot::ofi
