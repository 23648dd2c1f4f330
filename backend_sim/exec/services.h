// What a running block needs from the layers above it.
#pragma once

#include <cstdint>
#include <string>

#include "backend_sim/exec/printf_buffer.h"
#include "backend_sim/memory/address_space.h"
#include "backend_sim/memory/heap.h"
#include "backend_sim/memory/texture_table.h"
#include "backend_sim/observe/device_observer.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::exec {

class DeviceServices {
 public:
  virtual const DeviceLimits& limits() const = 0;
  virtual std::uint64_t limit(backend::Limit which) = 0;
  virtual memory::AddressSpace& memory() = 0;
  virtual memory::Heap& heap() = 0;
  virtual memory::TextureTable& textures() = 0;
  virtual PrintfBuffer& output() = 0;
  virtual const observe::DeviceObservers& observers() const = 0;

  // The first error is sticky, and no further work starts.
  virtual void fail(const Error& error) = 0;
  virtual bool has_failed() const = 0;

 protected:
  ~DeviceServices() = default;
};

class ModuleServices {
 public:
  // "PTX line 31, from kernel.cu:7"
  virtual std::string describe_line(std::uint32_t line) = 0;
  virtual bool has_source_lines() const = 0;

 protected:
  ~ModuleServices() = default;
};

}  // namespace twinwarp::sim::exec
