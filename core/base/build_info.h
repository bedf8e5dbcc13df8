// The version and the Bazel flags that this binary was built with.
#pragma once

namespace ingot {

struct BuildInfo {
  const char* version;
  const char* transports;
  const char* threads;
  const char* verbs_providers;  // Empty without rdma-core.
  bool cuda;
  bool checkpoint;
  bool fortran;
  bool pmix;
  bool profiler;
  const char* platform_layer;
  const char* libfabric;  // "static" or "shared"; empty without ofi.
  const char* libraries;  // What a program is linked with.
};

extern const BuildInfo kBuildInfo;

}  // namespace ingot
