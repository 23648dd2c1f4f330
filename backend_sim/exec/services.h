// What a running block needs from the layers above it.
#pragma once

#include <cstdint>
#include <string>

#include "backend_sim/exec/printf_buffer.h"
#include "backend_sim/jit/compiler.h"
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

struct Grid;

// A kernel's code for one block shape. It may still be compiling, and it gets better as the kernel's work adds up.
class LaunchCode {
 public:
  // The code for the grid's next blocks. Waits for it, and throws if it could not be made.
  virtual std::shared_ptr<const jit::Executable> wait_for(Grid& grid) = 0;
  // For a block of quick code that has ended, out of that many in its grid.
  virtual void count_work(const ExecutionPlan& plan, std::uint64_t work, std::uint64_t blocks) = 0;
  // Whether the work so far calls for the best code.
  virtual bool is_hot() const = 0;
  // Whether a block may wait for another. Waits for the code.
  virtual bool may_wait(const Grid& grid) = 0;
  virtual void on_end(const Grid& grid) = 0;

 protected:
  ~LaunchCode() = default;
};

}  // namespace twinwarp::sim::exec
