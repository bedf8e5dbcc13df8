// `ingot probe`: what this binary can use on this node, or on every node.
#pragma once

#include <span>
#include <string>

namespace ingot::probe {

int ProbeCommand(std::span<const std::string> arguments);

}  // namespace ingot::probe
