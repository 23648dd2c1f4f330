#include "messages.h"

#include <cuda.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace twinwarp::cuda {
namespace {

// Programs print these and test for them, so the words are NVIDIA's.
constexpr std::pair<int, const char*> kDescriptions[] = {
    {0, "no error"},
    {1, "invalid argument"},
    {2, "out of memory"},
    {3, "initialization error"},
    {4, "driver shutting down"},
    {9, "invalid configuration argument"},
    {12, "invalid pitch argument"},
    {13, "invalid device symbol"},
    {21, "invalid copy direction for memcpy"},
    {35, "CUDA driver version is insufficient for CUDA runtime version"},
    {46, "CUDA-capable device(s) is/are busy or unavailable"},
    {52, "__global__ function call is not configured"},
    {98, "invalid device function"},
    {100, "no CUDA-capable device is detected"},
    {101, "invalid device ordinal"},
    {200, "device kernel image is invalid"},
    {201, "invalid device context"},
    {209, "no kernel image is available for execution on the device"},
    {214, "uncorrectable ECC error encountered"},
    {218, "a PTX JIT compilation failed"},
    {221, "PTX JIT compiler library not found"},
    {222, "the provided PTX was compiled with an unsupported toolchain."},
    {300, "device kernel image is invalid"},
    {301, "file not found"},
    {303, "shared object initialization failed"},
    {304, "OS call failed or operation not supported on this OS"},
    {400, "invalid resource handle"},
    {500, "named symbol not found"},
    {600, "device not ready"},
    {700, "an illegal memory access was encountered"},
    {701, "too many resources requested for launch"},
    {702, "the launch timed out and was terminated"},
    {709, "context is destroyed"},
    {710, "device-side assert triggered"},
    {713, "pointer does not correspond to a registered memory region"},
    {714, "hardware stack error"},
    {715, "an illegal instruction was encountered"},
    {716, "misaligned address"},
    {717, "operation not supported on global/shared address space"},
    {718, "invalid program counter"},
    {719, "unspecified launch failure"},
    {801, "operation not supported"},
    {999, "unknown error"},
};

// NVIDIA's own runtime and libraries ask for these first, so their refusal is where such a program ends up.
bool belongs_to_nvidias_runtime(std::string_view function) {
  return function.starts_with("cuGetProcAddress") || function == "cuGetExportTable";
}

}  // namespace

void say_once(std::string_view message) noexcept {
  static std::mutex mutex;
  // Never destroyed: a program's static destructors still call CUDA.
  static auto& said = *new std::set<std::string, std::less<>>;  // NOLINT(bugprone-unhandled-exception-at-new)
  const std::lock_guard lock(mutex);
  if (!said.emplace(message).second) return;
  std::fprintf(stderr, "twinwarp: %.*s\n", static_cast<int>(message.size()), message.data());
}

int refuse(std::string_view what) noexcept {
  say_once(std::string(what) + " is not supported\n" +
           (belongs_to_nvidias_runtime(what)
                ? "A static CUDA runtime, one older than CUDA 13, and libraries such as cuBLAS need it. Build with "
                  "CUDA 13 and `nvcc -cudart shared`, or run on a GPU with no --report."
                : "Do without it, or run on a GPU with no --report."));
  return CUDA_ERROR_NOT_SUPPORTED;
}

const char* describe(int code, const char* otherwise) noexcept {
  for (const auto& [known, text] : kDescriptions) {
    if (known == code) return text;
  }
  return otherwise;
}

}  // namespace twinwarp::cuda
