// On Solaris, libdat reads dat.conf too, and loads the provider that an entry names.
#include "transports/udapl/provider.h"

namespace ingot::udapl {

const char* const kDefaultRegistry = "/etc/dat/dat.conf";
const bool kMainNetwork = true;

Problem Introduce(const Entry&, std::string*) { return {}; }

}  // namespace ingot::udapl
