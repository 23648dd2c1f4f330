// In a call of the `_ptsz` or `_ptds` kind, a null stream is the thread's own. Our driver keeps the flag.
#pragma once

#include "frontends/driver/common/words.h"

TWINWARP_EXPORT bool twinwarp_uses_per_thread_stream();
// Gives what it was.
TWINWARP_EXPORT bool twinwarp_use_per_thread_stream(bool use);
