// The results of probes, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "core/base/component.h"

namespace ingot {

// "Ingot 0.1.0 (--transports=...)".
std::string DescribeBuild();

// A row for each component, device and fix, to go under ProbeHeadings.
std::vector<std::string> ProbeHeadings();
std::vector<std::vector<std::string>> ProbeRows(const std::vector<Component>& components);
std::string ProbeTable(const std::string& host, const std::vector<Component>& components);

std::string BuildJson();
std::string ComponentsJson(const std::vector<Component>& components);

}  // namespace ingot
