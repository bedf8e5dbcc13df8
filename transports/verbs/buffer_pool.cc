#include "transports/verbs/buffer_pool.h"

#include <cerrno>

namespace ingot::verbs {

std::unique_ptr<BufferPool> BufferPool::Create(ibv_pd* domain) {
  auto memory = platform::Mapping::Private(size_t{kReceives + kSends} * kBufferBytes);
  if (!memory.ok()) return nullptr;
  auto pool = std::make_unique<BufferPool>();
  pool->memory_ = *std::move(memory);
  pool->region_.reset(
      ibv_reg_mr(domain, pool->memory_.data(), pool->memory_.size(), IBV_ACCESS_LOCAL_WRITE));
  ibv_srq_init_attr wanted{.attr = {.max_wr = kReceives, .max_sge = 1}};
  if (pool->region_) pool->receives_.reset(ibv_create_srq(domain, &wanted));
  if (!pool->receives_) return nullptr;
  for (uint32_t buffer = 0; buffer < kReceives; ++buffer) {
    if (!pool->PostReceive(buffer)) return nullptr;
  }
  for (uint32_t buffer = 0; buffer < kSends; ++buffer) pool->idle.push_back(kReceives + buffer);
  return pool;
}

bool BufferPool::PostReceive(uint16_t buffer) {
  ibv_sge target = Span(buffer, kBufferBytes);
  ibv_recv_wr request{.wr_id = kReceiveTag | buffer, .sg_list = &target, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  errno = ibv_post_srq_recv(receives_.get(), &request, &refused);
  return errno == 0;
}

}  // namespace ingot::verbs
