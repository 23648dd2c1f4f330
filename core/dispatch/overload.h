// One compiled form of a kernel, as a caller sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/signature/array_type.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::dispatch {

// What one argument binds to: a parameter, or the consecutive parameters that Numba expands an array or a complex
// number into.
struct Formal {
  Parameter parameter;
  std::string element;    // The type of the value, or of what a pointer or an array holds. Empty if it is not known.
  bool is_const = false;  // The kernel cannot write through it.
  std::optional<signature::ArrayType> array;
};

struct Overload {
  Overload(Bundle bundle, const KernelInfo& kernel);

  bool has_cubin_for(int compute_capability) const;
  bool has_ptx_for(int compute_capability) const;

  Bundle bundle;
  const KernelInfo& kernel;  // The bundle's.
  std::vector<Formal> formals;
  std::string signature;
};

// Returns the kernels that `name` matches, with any template arguments.
std::vector<const KernelInfo*> kernels_named(std::span<const KernelInfo> kernels, std::string_view name);
// Like kernels_named, but the template arguments must start with those in `name`.
std::vector<const KernelInfo*> instances_named(std::span<const KernelInfo> kernels, std::string_view name);

}  // namespace twinwarp::internal::dispatch
