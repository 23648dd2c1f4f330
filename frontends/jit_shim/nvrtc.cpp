// NVRTC, whose cubins now carry the PTX that they were made from.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include "core/raw/image.h"
#include "frontends/driver/common/forwards.h"
#include "support/fetch.h"

namespace {

using namespace twinwarp::internal;

// Empty if the program has none.
std::string cubin_of(nvrtcProgram program) noexcept try {
  const std::string cubin = fetch_bytes(program, TWINWARP_BEHIND(nvrtcGetCUBINSize), TWINWARP_BEHIND(nvrtcGetCUBIN));
  const std::string ptx = fetch_text(program, TWINWARP_BEHIND(nvrtcGetPTXSize), TWINWARP_BEHIND(nvrtcGetPTX));
  return cubin.empty() || ptx.empty() ? "" : with_ptx(cubin, {ptx});
} catch (const std::exception&) {
  return "";
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  const std::string cubin = cubin_of(program);
  if (cubin.empty() || size == nullptr) return TWINWARP_BEHIND(nvrtcGetCUBINSize)(program, size);
  *size = cubin.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* to) {
  const std::string cubin = cubin_of(program);
  if (cubin.empty() || to == nullptr) return TWINWARP_BEHIND(nvrtcGetCUBIN)(program, to);
  cubin.copy(to, cubin.size());
  return NVRTC_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
