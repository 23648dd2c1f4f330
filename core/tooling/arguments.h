// The rules for a launch's arguments, for a frontend that can say more about where an argument came from.
#pragma once

#include <span>
#include <string_view>

#include "twinwarp/bundle.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::tooling {

// A number that its parameter's type cannot hold.
class TWINWARP_API ArgumentOverflowError : public Error {
 public:
  using Error::Error;
};

// Returns the kernels that best match `name`. Bundle::kernel accepts the name if there is exactly one.
TWINWARP_API std::vector<const KernelInfo*> kernels_called(const Bundle& bundle, std::string_view name);

// The parameter that one Dispatcher argument binds to. For a Numba kernel it may span several PTX parameters.
struct CallParameter {
  Parameter parameter;
  std::string element;              // The C++ type of the value, or of the pointer's or array's elements.
  std::optional<std::size_t> rank;  // Set for an array with a shape.
  unsigned parts;                   // Scalars in an element: 2 for a complex number, and 0 for a struct.
};
TWINWARP_API std::vector<CallParameter> call_parameters(const Bundle& bundle, const KernelInfo& kernel);

TWINWARP_API bool fits(const Parameter& parameter, const Argument& argument);
// "argument 1 of kernel 'scale' must be a pointer to float32, and is GIVEN"
[[noreturn]] TWINWARP_API void throw_wrong_argument(const KernelInfo& kernel, const Parameter& parameter,
                                                    std::size_t index, std::string_view given);

TWINWARP_API void check_argument_count(const KernelInfo& kernel, std::size_t wanted, std::size_t count);
TWINWARP_API void check_arguments(const KernelInfo& kernel, std::span<const Argument> arguments);

}  // namespace twinwarp::internal::tooling
