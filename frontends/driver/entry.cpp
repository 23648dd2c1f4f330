#include "frontends/driver/entry.h"

#include <atomic>
#include <new>
#include <string>

#include "core/report/refusals.h"
#include "frontends/driver/common/messages.h"
#include "frontends/driver/context.h"
#include "support/error_texts.h"
#include "support/host_limit_error.h"
#include "twinwarp/error.h"

namespace twinwarp::driver {
namespace {

struct Failure : std::exception {
  explicit Failure(CUresult result) : result(result) {}
  CUresult result;
};

// Programs meet these in their ordinary course, and a GPU is silent about them. The rest have a cause that the code
// alone would hide: a kernel's fault, a refusal, a module that does not load.
bool is_everyday(Code code) {
  return code == Code::kInvalidValue || code == Code::kOutOfMemory || code == Code::kInvalidHandle ||
         code == Code::kNotFound || code == Code::kNotReady || code == Code::kFileNotFound;
}

std::atomic<bool> seen_fault = false;

const char* name_of(CUresult result) {
  switch (result) {
#define TWINWARP_RESULT(name) \
  case name:                  \
    return #name;
#include "results.inc"
  }
  return nullptr;
}

}  // namespace

bool is_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

bool has_seen_fault() { return seen_fault; }

void fail(CUresult result) { throw Failure(result); }

void refuse(std::string_view what) { fail(static_cast<CUresult>(cuda::refuse(what))); }
void refuse_probe(std::string_view what) { fail(static_cast<CUresult>(cuda::refuse_probe(what))); }

void refuse(const Error& error) {
  internal::note_refusal(error.what());
  fail(static_cast<CUresult>(error.code()));
}

CUresult translate_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.result;
  } catch (const Error& error) {
    if (is_simulating() && internal::is_refusal(error)) {
      internal::note_refusal(error.what());
    } else if (!is_everyday(error.code()) || dynamic_cast<const HostLimitError*>(&error) != nullptr) {
      cuda::say_once(error.what());
    }
    const auto result = static_cast<CUresult>(error.code());
    if (is_fault(result)) seen_fault = true;
    return result;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    internal::note_refusal(error.what());
    return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace twinwarp::driver

int twinwarp::cuda::refuse_call(const char* function) noexcept { return refuse_function(function); }

using namespace twinwarp::driver;

// By this the GPU backend tells our library from NVIDIA's.
extern "C" TWINWARP_API void twinwarp_driver_marker() {}

CUresult cuGetErrorName(CUresult result, const char** name) {
  return guarded([&] { require((out(name) = name_of(result)) != nullptr); });
}

CUresult cuGetErrorString(CUresult result, const char** text) {
  const CUresult known = cuGetErrorName(result, text);
  const twinwarp::ErrorText* found = twinwarp::find_error_text(result);
  if (known == CUDA_SUCCESS && found != nullptr) *text = found->text;
  return known;
}

CUresult cuDriverGetVersion(int* version) {
  return guarded([&] { out(version) = CUDA_VERSION; });
}
