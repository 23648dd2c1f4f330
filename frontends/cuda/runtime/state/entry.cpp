#include "frontends/cuda/runtime/state/entry.h"

#include <array>
#include <new>
#include <utility>

#include "core/report/refusals.h"
#include "frontends/cuda/shim/messages.h"
#include "frontends/cuda/shim/newer_errors.h"
#include "frontends/cuda/shim/per_thread.h"
#include "frontends/cuda/shim/runtime_copies.h"
#include "support/error_texts.h"

namespace twinwarp::cudart {
namespace {

thread_local unsigned current_copy = 0;

// An array, so that it has no destructor: a program's static destructors still call CUDA.
cudaError_t& last_error() {
  thread_local std::array<cudaError_t, 128> by_copy{};
  return by_copy[current_copy % by_copy.size()];
}

ErrorText text_of(cudaError_t error) {
  const shim::NewerError* newer = shim::find_newer_error(error);
  int version = 0;
  if (newer != nullptr && newer->runtime_name != nullptr) cuDriverGetVersion(&version);
  if (newer != nullptr && version >= newer->since) return {newer->code, newer->runtime_name, newer->text};
  return runtime_error_text(error);
}

}  // namespace

unsigned runtime_copy() { return current_copy; }

cudaError_t set_last_error(cudaError_t error) noexcept {
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

cudaError_t RuntimeApi::translate(const std::exception& exception) noexcept {
  shim::print_once(exception.what());
  return cudaErrorUnknown;
}

}  // namespace twinwarp::cudart

using namespace twinwarp::cudart;

int twinwarp::shim::refuse_call(const char* function) noexcept {
  return set_last_error(static_cast<cudaError_t>(refuse_function(function)));
}

unsigned twinwarp_use_runtime_copy(unsigned copy) { return std::exchange(current_copy, copy); }

int twinwarp_refuse_call(const char* function) { return twinwarp::shim::refuse_call(function); }

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return last_error(); }

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).runtime_name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).text; }

// For our libcudart.so.12, where some calls fail with another code.
TWINWARP_EXPORT cudaError_t twinwarp_record_error(cudaError_t error) { return set_last_error(error); }

// Only NVIDIA's own libraries call this, and a program may take their failure for a reason to skip its tests.
cudaError_t cudaGetExportTable(const void** /*table*/, const cudaUUID_t* /*id*/) {
  twinwarp::internal::report::note_refusal(
      "cudaGetExportTable is not supported: the program calls one of NVIDIA's libraries, such as a statically linked "
      "cuBLAS, which needs private parts of NVIDIA's driver\nLink that library dynamically, so that the simulator's "
      "stand-in can replace it. Or run on a GPU with no --report.");
  return set_last_error(cudaErrorNotSupported);
}

// These delimit a range for a profiler, and no profiler can attach.
TWINWARP_EXPORT cudaError_t cudaProfilerStart() { return cudaSuccess; }
TWINWARP_EXPORT cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  if (flags == cudaEnableDefault && twinwarp_uses_per_thread_stream()) flags = cudaEnablePerThreadDefaultStream;
  return guarded([&] {
    return cuGetProcAddress(name, function, static_cast<int>(version), flags,
                            reinterpret_cast<CUdriverProcAddressQueryResult*>(status));
  });
}

// One runtime of ours stands for every release of a major version. So a function has the signature that it first had
// in that version, which is the one that each release's headers give its plain name.
TWINWARP_EXPORT cudaError_t twinwarp_get_entry_point(int major, const char* name, void** function,
                                                     unsigned long long flags,
                                                     cudaDriverEntryPointQueryResult* status) {
  constexpr int kMinors = 10;
  for (int minor = 0;; ++minor) {
    const int version = major * 1000 + minor * 10;
    const cudaError_t error = cudaGetDriverEntryPointByVersion(name, function, version, flags, status);
    if (error != cudaSuccess || *function != nullptr || minor + 1 == kMinors || version >= driver_version())
      return error;
  }
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return twinwarp_get_entry_point(13, name, function, flags, status);
}
