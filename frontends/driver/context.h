// The driver's state: the devices that cuInit found, and the contexts on them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "entry.h"
#include "handles.h"
#include "twinwarp/device.h"

namespace twinwarp::driver {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kPitchAlignment = 512;

constexpr std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

struct Platform {
  Backend backend;
  std::vector<DeviceLimits> devices;

  const DeviceLimits& limits(CUdevice device) const;
};

// Fails unless cuInit has succeeded.
const Platform* platform();

struct StreamObject {
  Stream stream;
  unsigned flags;
  int priority;
};

struct EventObject {
  Event event;
  bool timed;
};

struct ModuleObject {
  explicit ModuleObject(Module module) : module(std::move(module)) {}

  const Module module;
  std::mutex mutex;
  std::map<std::string, CUfunction> functions;
};

// The variables whose addresses cuModuleGetGlobal has given out.
class Variables {
 public:
  void add(CUmodule module, const Memory& variable);
  void remove_all_of(CUmodule module);
  std::optional<Memory> find(Address address) const;

 private:
  mutable std::mutex mutex_;
  std::map<Address, std::pair<CUmodule, Memory>> by_end_;
};

// A context from its first use until it is reset or destroyed, with all that was made in it.
struct Context {
  explicit Context(CUdevice ordinal);
  ~Context();

  // Also for the default streams' handles.
  std::shared_ptr<const StreamObject> stream_object(CUstream handle);
  Stream stream(CUstream handle) { return stream_object(handle)->stream; }

  // The allocation or the variable that holds `address`.
  std::optional<Memory> find_memory(Address address) const;

  const CUdevice ordinal;
  const std::uintptr_t id = next_handle();
  const Device device;
  Handles<CUdeviceptr, Memory, CUDA_ERROR_INVALID_VALUE> device_memory, host_memory;
  Handles<CUstream, StreamObject> streams;
  Handles<CUevent, EventObject> events;
  Handles<CUmodule, ModuleObject> modules;
  Handles<CUfunction, Kernel> functions;
  Variables variables;
};

std::shared_ptr<Context> current_context();

template <typename Body>
CUresult in_context(Body body) noexcept {
  return guarded(body, current_context);
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace twinwarp::driver
