#include "core/diagnostics/observer.h"

namespace ingot {

Observer* NewObserver() { return nullptr; }

}  // namespace ingot
