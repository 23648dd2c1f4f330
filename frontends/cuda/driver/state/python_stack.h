#pragma once

#include "core/raw/checks.h"
#include "frontends/cuda/driver/state/stream.h"

namespace twinwarp::driver {

// While the result lives, the work that this thread submits has its Python lines in findings. It takes Python's lock,
// so the caller must hold none of ours, and must not be a call that allocators make under theirs.
[[nodiscard]] internal::raw::ScriptStack note_python_stack(const FoundStream& stream);

}  // namespace twinwarp::driver
