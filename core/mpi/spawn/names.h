// The name service. Jobs under one launcher share its table; others meet in INGOT_NAMES_DIR.
#pragma once

namespace ingot::mpi {

void UnpublishAllNames();

}  // namespace ingot::mpi
