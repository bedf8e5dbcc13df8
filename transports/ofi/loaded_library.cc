// For --libfabric=shared. Loading it late lets the same program run on nodes that lack it. All its
// other functions are inline calls through the objects that these make.
#include <dlfcn.h>

#include "transports/ofi/probe.h"

namespace {

void* Library() {
  static void* const library = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
  return library;
}

}  // namespace

#define INGOT_LOADED(name) reinterpret_cast<decltype(&(name))>(dlsym(Library(), #name))

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags,
               const fi_info* hints, fi_info** info) {
  return INGOT_LOADED(fi_getinfo)(version, node, service, flags, hints, info);
}
void fi_freeinfo(fi_info* info) { INGOT_LOADED(fi_freeinfo)(info); }
fi_info* fi_dupinfo(const fi_info* info) { return INGOT_LOADED(fi_dupinfo)(info); }
int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  return INGOT_LOADED(fi_fabric)(attr, fabric, context);
}
const char* fi_strerror(int errnum) { return INGOT_LOADED(fi_strerror)(errnum); }

ingot::Problem ingot::ofi::LoadLibrary() {
  if (Library() != nullptr) return {};
  return {"cannot load libfabric.so.1", "install libfabric, or put its folder in LD_LIBRARY_PATH"};
}
