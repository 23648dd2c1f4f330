#pragma once

#include <algorithm>
#include <tuple>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

// A cubin also runs on later devices of its major version, as does family-specific PTX. Other PTX runs on any later
// device.
inline bool runs_on(const Form& form, int capability) {
  if (form.architecture_specific) return form.architecture == capability;
  const bool is_portable = form.kind == Form::Kind::kPtx && !form.family_specific;
  return form.architecture <= capability && (is_portable || form.architecture / 10 == capability / 10);
}

inline std::string code_of(const Form& form) {
  return form.unpack ? form.unpack() : std::string(reinterpret_cast<const char*>(form.bytes.data()), form.bytes.size());
}

inline bool has_cubin(const Image& image) {
  return std::ranges::count(image.forms, Form::Kind::kCubin, &Form::kind) != 0;
}

inline std::tuple<int, bool, bool> newness(const Form& form) {
  return {form.architecture, form.architecture_specific, form.family_specific};
}

// Returns the form of that kind that the device would choose, or null if none runs on it.
inline const Form* best_form(const Image& image, Form::Kind kind, int capability) {
  const Form* best = nullptr;
  for (const Form& form : image.forms) {
    if (form.kind == kind && runs_on(form, capability) && (!best || newness(form) > newness(*best))) best = &form;
  }
  return best;
}

}  // namespace twinwarp::backend
