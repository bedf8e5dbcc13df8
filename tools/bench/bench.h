// `ingot bench`: measures each usable transport, in a job of its own.
#pragma once

#include <span>
#include <string>

namespace ingot::bench {

int BenchCommand(std::span<const std::string> arguments);

}  // namespace ingot::bench
