#pragma once

#include "backend/backend.h"

namespace twinwarp::backend {

// A cubin also runs on later devices of its major version, and PTX on any later device.
inline bool runs_on(const Form& form, int capability) {
  if (form.architecture_specific) return form.architecture == capability;
  return form.architecture <= capability &&
         (form.kind == Form::Kind::kPtx || form.architecture / 10 == capability / 10);
}

}  // namespace twinwarp::backend
