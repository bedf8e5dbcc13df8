// Makes and destroys the simulated fabric's objects, in place of libibverbs' functions.
#include "tests/verbs/simulation/device.h"

#include <dirent.h>
#include <rdma/rdma_cma.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <set>

#include "gtest/gtest.h"

namespace ingot::verbs::simulated {
namespace {

Context installed;
std::array<ibv_device, 8> devices;
uint32_t last_key = 0;
// Numbers come back as soon as they can, which is the hardest case.
std::set<uint32_t> free_numbers;

int SilentDescriptor() {
  static const int descriptor = eventfd(0, EFD_NONBLOCK);
  return descriptor;
}

int EntriesOf(const QueuePair& pair) {
  return static_cast<int>(pair.depths.max_send_wr + pair.depths.max_recv_wr);
}

template <class Object>
int Delete(Object* object) {
  delete object;
  return 0;
}

}  // namespace

void Install(const Hardware& hardware, int rank, Usage* usage) {
  installed.hardware = hardware;
  installed.rank = rank;
  installed.usage = usage;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" {

decltype(opendir) __real_opendir;
DIR* __wrap_opendir(const char* path) {
  static const std::string folder = [] {
    std::string made = testing::TempDir() + "/infiniband";
    std::filesystem::create_directories(made + "/sim0");
    return made;
  }();
  return __real_opendir(std::strcmp(path, "/sys/class/infiniband") == 0 ? folder.c_str() : path);
}

rdma_event_channel* __wrap_rdma_create_event_channel() { return nullptr; }
ibv_fork_status __wrap_ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }
int __wrap_ibv_get_async_event(ibv_context*, ibv_async_event*) { return -1; }

ibv_device** __wrap_ibv_get_device_list(int* count) {
  static std::array<ibv_device*, devices.size()> list;
  for (*count = 0; *count < installed.hardware.rails; ++*count) {
    list[*count] = &devices[*count];
    std::snprintf(devices[*count].name, sizeof devices[0].name, "sim%d", *count);
    *devices[*count].ibdev_path = '\0';
    if (installed.hardware.folders.empty()) continue;
    const std::filesystem::path own = testing::TempDir() + "/class/" + devices[*count].name;
    std::filesystem::create_directories(own);
    std::filesystem::remove(own / "device");
    std::filesystem::create_directory_symlink(installed.hardware.folders[*count], own / "device");
    std::snprintf(devices[*count].ibdev_path, sizeof devices[0].ibdev_path, "%s", own.c_str());
  }
  return list.data();
}
void __wrap_ibv_free_device_list(ibv_device**) {}

ibv_context* __wrap_ibv_open_device(ibv_device* device) {
  auto* context = new Context(installed);
  context->device = device;
  context->rail = static_cast<int>(device - devices.data());
  context->async_fd = SilentDescriptor();
  SetOperations(*context);
  return context;
}
int __wrap_ibv_close_device(ibv_context* context) { return Delete(&Of(context)); }

int __wrap_ibv_query_device(ibv_context* context, ibv_device_attr* limits) {
  *limits = {.max_qp = Of(context).hardware.most_queue_pairs,
             .max_cqe = 1 << 22,
             .max_qp_rd_atom = 16,
             .max_qp_init_rd_atom = 16,
             .max_srq_wr = 1 << 15,
             .phys_port_cnt = 1};
  return 0;
}

int __wrap_ibv_query_port(ibv_context*, uint8_t, ibv_port_attr* port) {
  *port = {.state = IBV_PORT_ACTIVE,
           .active_mtu = IBV_MTU_4096,
           .gid_tbl_len = 1,
           .active_width = 2,
           .active_speed = 32,
           .link_layer = IBV_LINK_LAYER_INFINIBAND};
  return 0;
}

int __wrap__ibv_query_gid_ex(ibv_context* context, uint32_t, uint32_t, ibv_gid_entry* entry,
                             uint32_t, size_t) {
  entry->gid.global = {static_cast<uint64_t>(Of(context).rail),
                       static_cast<uint64_t>(Of(context).rank)};
  return 0;
}

ibv_pd* __wrap_ibv_alloc_pd(ibv_context* context) { return new ibv_pd{context}; }
int __wrap_ibv_dealloc_pd(ibv_pd* domain) { return Delete(domain); }

ibv_comp_channel* __wrap_ibv_create_comp_channel(ibv_context* context) {
  return new ibv_comp_channel{context, SilentDescriptor()};
}
int __wrap_ibv_destroy_comp_channel(ibv_comp_channel* channel) { return Delete(channel); }

ibv_ah* __wrap_ibv_create_ah(ibv_pd* domain, ibv_ah_attr*) { return new ibv_ah{domain->context}; }
int __wrap_ibv_destroy_ah(ibv_ah* path) { return Delete(path); }

ibv_mr* __wrap_ibv_reg_mr(ibv_pd* domain, void* start, size_t bytes, unsigned access) {
  ++last_key;
  Of(domain->context).usage->registered_bytes += static_cast<int64_t>(bytes);
  return regions[last_key] =
             new Region{{domain->context, domain, start, bytes, 0, last_key, last_key}, access};
}
ibv_mr* __wrap_ibv_reg_mr_iova2(ibv_pd* domain, void* start, size_t bytes, uint64_t,
                                unsigned access) {
  return __wrap_ibv_reg_mr(domain, start, bytes, access);
}
int __wrap_ibv_dereg_mr(ibv_mr* region) {
  Of(region->context).usage->registered_bytes -= static_cast<int64_t>(region->length);
  return Delete(regions.extract(region->lkey).mapped());
}

ibv_cq* __wrap_ibv_create_cq(ibv_context* context, int entries, void*, ibv_comp_channel*, int) {
  Of(context).usage->queue_entries += entries;
  return new Completions{{.context = context, .cqe = entries}};
}
int __wrap_ibv_destroy_cq(ibv_cq* queue) {
  Of(queue->context).usage->queue_entries -= queue->cqe;
  return Delete(static_cast<Completions*>(queue));
}

ibv_srq* __wrap_ibv_create_srq(ibv_pd* domain, ibv_srq_init_attr* wanted) {
  errno = EOPNOTSUPP;
  if (!Of(domain->context).hardware.shares_receives) return nullptr;
  Of(domain->context).usage->queue_entries += wanted->attr.max_wr;
  return new SharedReceives{{.context = domain->context}, wanted->attr.max_wr};
}
int __wrap_ibv_destroy_srq(ibv_srq* handle) {
  auto* shared = static_cast<SharedReceives*>(handle);
  Of(shared->context).usage->queue_entries -= shared->depth;
  return Delete(shared);
}

ibv_qp* __wrap_ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* wanted) {
  Context& context = Of(domain->context);
  errno = ENOMEM;
  if (context.usage->connections >= context.hardware.most_queue_pairs) return nullptr;
  const uint32_t number = free_numbers.empty() ? queue_pairs.size() + 1
                                               : free_numbers.extract(free_numbers.begin()).value();
  auto* pair = new QueuePair{{.context = &context,
                              .pd = domain,
                              .send_cq = wanted->send_cq,
                              .recv_cq = wanted->recv_cq,
                              .srq = wanted->srq,
                              .qp_num = number,
                              .qp_type = wanted->qp_type},
                             wanted->cap,
                             wanted->sq_sig_all != 0};
  context.usage->queue_entries += EntriesOf(*pair);
  context.usage->connections += pair->qp_type == IBV_QPT_RC ? 1 : 0;
  context.usage->connections_made += pair->qp_type == IBV_QPT_RC ? 1 : 0;
  return queue_pairs[number] = pair;
}

int __wrap_ibv_destroy_qp(ibv_qp* handle) {
  QueuePair* pair = queue_pairs.extract(handle->qp_num).mapped();
  free_numbers.insert(pair->qp_num);
  std::erase_if(static_cast<Completions*>(pair->send_cq)->entries,
                [&](const ibv_wc& each) { return each.qp_num == pair->qp_num; });
  Of(pair->context).usage->queue_entries -= EntriesOf(*pair);
  Of(pair->context).usage->connections -= pair->qp_type == IBV_QPT_RC ? 1 : 0;
  return Delete(pair);
}

int __wrap_ibv_modify_qp(ibv_qp* handle, ibv_qp_attr* wanted, int fields) {
  auto& pair = *static_cast<QueuePair*>(handle);
  pair.state = wanted->qp_state;
  if ((fields & IBV_QP_DEST_QPN) != 0) pair.destination = wanted->dest_qp_num;
  if ((fields & IBV_QP_RQ_PSN) != 0) pair.expected_packet = wanted->rq_psn;
  if ((fields & IBV_QP_SQ_PSN) != 0) pair.next_packet = wanted->sq_psn;
  if (pair.state == IBV_QPS_ERR) Flush(pair);
  return 0;
}

int __wrap_ibv_query_qp_data_in_order(ibv_qp* pair, ibv_wr_opcode, uint32_t) {
  return Of(pair->context).hardware.writes_in_order && pair->state == IBV_QPS_RTS ? 1 : 0;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace ingot::verbs::simulated
