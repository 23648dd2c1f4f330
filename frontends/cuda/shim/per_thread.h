// In a `_ptsz` or `_ptds` call, a null stream means the per-thread default stream. Our driver holds the flag.
#pragma once

#include "frontends/cuda/shim/call_forwarding.h"

TWINWARP_EXPORT bool twinwarp_uses_per_thread_stream();
// Returns the previous setting.
TWINWARP_EXPORT bool twinwarp_use_per_thread_stream(bool use);
