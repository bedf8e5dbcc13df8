// The differences between DAT 1.2, which Solaris has, and OFED's DAT 2.0.
#pragma once

#ifdef INGOT_DAT_1_2
#include <dat/udat.h>
#else
#include <dat2/udat.h>
#endif

#include <cstddef>
#include <cstdint>

namespace ingot::udapl {

#ifdef INGOT_DAT_1_2

inline constexpr const char* kApi = "u1.2";
inline constexpr DAT_MEM_TYPE kOrderedMemory = DAT_MEM_TYPE_SO_VIRTUAL;
inline constexpr auto kRemoteAddress = &DAT_RMR_TRIPLET::target_address;

// The machine reorders writes to memory, and opens an adapter only for a caller that knows.
inline bool WantsAwareness(DAT_RETURN result) {
  return DAT_GET_SUBTYPE(result) == DAT_INVALID_RO_COOKIE;
}
inline DAT_RETURN Reject(DAT_CR_HANDLE request) { return dat_cr_reject(request); }
inline DAT_RETURN CreateRegion(DAT_IA_HANDLE adapter, DAT_MEM_TYPE type,
                               DAT_REGION_DESCRIPTION where, size_t bytes, DAT_PZ_HANDLE zone,
                               DAT_MEM_PRIV_FLAGS rights, auto... results) {
  return dat_lmr_create(adapter, type, where, bytes, zone, rights, results...);
}

#else

inline constexpr const char* kApi = "u2.0";
inline constexpr DAT_MEM_TYPE kOrderedMemory = DAT_MEM_TYPE_VIRTUAL;
inline constexpr auto kRemoteAddress = &DAT_RMR_TRIPLET::virtual_address;

inline bool WantsAwareness(DAT_RETURN) { return false; }
inline DAT_RETURN Reject(DAT_CR_HANDLE request) { return dat_cr_reject(request, 0, nullptr); }
inline DAT_RETURN CreateRegion(DAT_IA_HANDLE adapter, DAT_MEM_TYPE type,
                               DAT_REGION_DESCRIPTION where, size_t bytes, DAT_PZ_HANDLE zone,
                               DAT_MEM_PRIV_FLAGS rights, auto... results) {
  return dat_lmr_create(adapter, type, where, bytes, zone, rights, DAT_VA_TYPE_VA, results...);
}

#endif

// Field by field, as their order differs; so does the width of a length.
inline DAT_LMR_TRIPLET LocalSegment(DAT_LMR_CONTEXT key, const void* address, uint32_t bytes) {
  DAT_LMR_TRIPLET segment{};
  segment.lmr_context = key;
  segment.virtual_address = reinterpret_cast<uintptr_t>(address);
  segment.segment_length = bytes;
  return segment;
}

inline DAT_RMR_TRIPLET RemoteSegment(DAT_RMR_CONTEXT key, uint64_t address, uint32_t bytes) {
  DAT_RMR_TRIPLET segment{};
  segment.rmr_context = key;
  segment.*kRemoteAddress = address;
  segment.segment_length = bytes;
  return segment;
}

}  // namespace ingot::udapl
