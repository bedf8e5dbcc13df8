// How an entry of dat.conf comes by its provider: linked in on Linux, the system's own on Solaris.
#pragma once

#include <string>

#include "transports/udapl/dat_conf.h"

namespace ingot::udapl {

extern const char* const kDefaultRegistry;
extern const bool kMainNetwork;

// Makes the entry's adapter known to the DAT library, or says why it cannot be. It may change the
// name under which the adapter is to be opened.
Problem Introduce(const Entry& entry, std::string* name);

}  // namespace ingot::udapl
