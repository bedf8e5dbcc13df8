// Packing, copying and reducing buffers of which some are in an accelerator's memory. Only a build
// with an accelerator defines these.
#pragma once

#include <vector>

#include "accel/device.h"
#include "core/datatype/op.h"

namespace ingot {

// Where the part [offset, offset + bytes) of a buffer's packed form lies.
std::vector<accel::Run> RunsOf(const Buffer& buffer, int64_t offset, int64_t bytes);

// The packed bytes are in host memory.
void PackFromDevice(const Buffer& from, int64_t offset, int64_t bytes, std::byte* to);
void UnpackToDevice(const std::byte* from, int64_t offset, int64_t bytes, const Buffer& to);

void CopyOnDevice(const Buffer& from, const Buffer& to, int64_t bytes);
void ReduceOnDevice(const Reduction& reduction, const Buffer& left, const Buffer& right,
                    const Buffer& out);

}  // namespace ingot
