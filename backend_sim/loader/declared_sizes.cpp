#include "backend_sim/loader/declared_sizes.h"

#include <fmt/core.h>

#include "backend_sim/abi/block_context.h"
#include "core/backend_api/forms.h"
#include "core/backend_api/symbols.h"

namespace twinwarp::sim::loader {
namespace {

// `space` is the PTX name of the state space.
void require_fits(std::uint64_t bytes, std::uint64_t most, std::string_view space, std::string_view name, Code code) {
  if (bytes <= most) return;
  throw Error({.code = code,
               .cause = fmt::format("'{}' declares more than the {} bytes of .{} memory that a GPU allows",
                                    backend::demangled(name), most, space),
               .remedy = "Make its arrays smaller, or put them in global memory."});
}

}  // namespace

// A cubin shows that the constants fit once those that are never used are dropped, which the simulator does not do.
// Unlike ptxas, the driver's compiler allows static shared memory of over 48 KiB.
DeclaredSizes::DeclaredSizes(const backend::Image& image, const DeviceLimits& limits)
    : module_name_(image.name), most_shared_bytes_(limits.shared_bytes_per_block_opt_in) {
  most_constant_bytes_ = has_cubin(image) ? UINT32_MAX : limits.constant_bytes;
}

void DeclaredSizes::check_module(const layout::ModuleLayout& layout) const {
  require_fits(layout.constant_bytes, most_constant_bytes_, "const", module_name_, Code::kInvalidPtx);
}

void DeclaredSizes::check_kernel(const jit::KernelSource& source) const {
  require_fits(source.footprint.static_shared_bytes, most_shared_bytes_, "shared", source.function.name,
               Code::kInvalidPtx);
}

void DeclaredSizes::check_launch(const jit::KernelSource& source) {
  require_fits(source.footprint.local_bytes, kMaxLocalBytes, "local", source.function.name, Code::kInvalidValue);
}

}  // namespace twinwarp::sim::loader
