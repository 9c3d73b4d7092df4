// The life of MPI in this process.
#pragma once

#include <tally.h>

namespace tally {

// Fails unless MPI has been initialized and not yet finalized.
void require_running();

bool is_running();
int highest_tag();

} // namespace tally
