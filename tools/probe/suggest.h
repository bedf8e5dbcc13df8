// Finds hardware without the help of any transport, so also what this build cannot drive.
#pragma once

#include <set>
#include <string>

namespace ingot::probe {

// "cuda" for a GPU, "ofi" for an adapter that needs libfabric, and for each RDMA device the name of
// its provider, or "all" if that is unknown.
using Hardware = std::set<std::string>;

Hardware FindHardware();

// Prints the flags on stdout, and on stderr what this build lacks.
void Suggest(const Hardware& hardware, bool json);

}  // namespace ingot::probe
