#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backend_cuda/driver/driver.h"

namespace twinwarp::cuda::driver {

// A device's primary context, which is the one that NVIDIA's runtime uses too, or a context of the program's.
class Context {
 public:
  explicit Context(CUdevice device);
  explicit Context(CUcontext borrowed);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  CUcontext handle() const { return context_; }
  CUdevice device() const { return device_; }

  // Calls the driver with this context current, and then restores the thread's previous context.
  template <typename Entry, typename... Arguments>
  CUresult attempt(Entry entry, Arguments... arguments) const noexcept {
    CUcontext previous = nullptr;
    driver_.context_current(&previous);
    if (previous == context_) return function_of(entry)(arguments...);
    if (const CUresult refused = driver_.context_set(context_); refused != CUDA_SUCCESS) return refused;
    const CUresult result = function_of(entry)(arguments...);
    driver_.context_set(previous);
    return result;
  }

  template <typename Entry, typename... Arguments>
  void call(Entry entry, Arguments... arguments) const {
    check(attempt(entry, arguments...));
  }

  // Returns false for the expected result `outcome`, and throws for any other error.
  template <typename Entry, typename... Arguments>
  bool call_unless(CUresult outcome, Entry entry, Arguments... arguments) const {
    const CUresult result = attempt(entry, arguments...);
    if (result != outcome) check(result);
    return result != outcome;
  }

  void check(CUresult result) const {
    if (result != CUDA_SUCCESS) throw error(result);
  }
  Error error(CUresult result) const;

  // The driver does not say which kernel faulted, so the context keeps those that are not known to have finished.
  void note_launch(CUstream stream, const std::shared_ptr<const std::string>& kernel);
  // Waits for one stream, or for all of them if it is null.
  void synchronize(CUstream stream);
  std::uint64_t launches() const;

 private:
  template <typename Entry>
  auto function_of(Entry entry) const {
    if constexpr (std::is_member_pointer_v<Entry>) {
      return driver_.*entry;
    } else {
      return entry;
    }
  }

  struct Launch {
    CUstream stream;
    std::shared_ptr<const std::string> kernel;
    std::uint64_t number;
  };

  const Driver& driver_ = Driver::get();
  CUdevice device_ = 0;
  bool is_borrowed_ = false;
  CUcontext context_ = nullptr;
  mutable std::mutex mutex_;
  std::uint64_t launches_ = 0;
  std::vector<Launch> unfinished_;
};

// A deleter for driver objects. It ignores errors, which mean that the context has faulted or the driver has shut down.
template <auto Destroy>
struct Release {
  void operator()(auto* raw) const noexcept { context->attempt(Destroy, raw); }
  Context* context;
};

}  // namespace twinwarp::cuda::driver
