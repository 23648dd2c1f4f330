#pragma once

#include <algorithm>
#include <utility>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

// A cubin also runs on later devices of its major version, and PTX on any later device.
inline bool runs_on(const Form& form, int capability) {
  if (form.architecture_specific) return form.architecture == capability;
  return form.architecture <= capability &&
         (form.kind == Form::Kind::kPtx || form.architecture / 10 == capability / 10);
}

inline bool has_cubin(const Image& image) {
  return std::ranges::count(image.forms, Form::Kind::kCubin, &Form::kind) != 0;
}

inline std::pair<int, bool> newness(const Form& form) { return {form.architecture, form.architecture_specific}; }

// Returns the form of that kind that the device would choose, or null if none runs on it.
inline const Form* best_form(const Image& image, Form::Kind kind, int capability) {
  const Form* best = nullptr;
  for (const Form& form : image.forms) {
    if (form.kind == kind && runs_on(form, capability) && (!best || newness(form) > newness(*best))) best = &form;
  }
  return best;
}

}  // namespace twinwarp::backend
