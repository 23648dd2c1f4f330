// Where the work of a capturing stream goes instead of to the device. graph/ implements the interface.
#pragma once

#include <memory>
#include <span>

#include "frontends/cuda/driver/state/context.h"
#include "frontends/cuda/driver/state/launch.h"

namespace twinwarp::driver {

struct ExternalEventRecord {
  CUevent event;
};

struct ExternalEventWait {
  CUevent event;
};

// One position in the graph being captured. Each `add` appends validated work after that position, and moves on to it.
class CaptureSink {
 public:
  using ContextPointer = std::shared_ptr<Context>;

  virtual ~CaptureSink() = default;

  virtual void add(const ContextPointer& context, const Launch& launch) = 0;
  virtual void add(const ContextPointer& context, const CUDA_MEMCPY3D& copy) = 0;
  virtual void add(const ContextPointer& context, const CUDA_MEMSET_NODE_PARAMS& fill) = 0;
  virtual void add(const ContextPointer& context, const CUDA_HOST_NODE_PARAMS& call) = 0;
  virtual void add(const ContextPointer& context, std::span<const CUstreamBatchMemOpParams> operations) = 0;
  virtual void add(const ContextPointer& context, ExternalEventRecord record) = 0;
  virtual void add(const ContextPointer& context, ExternalEventWait wait) = 0;
  virtual CUdeviceptr add_allocation(std::size_t bytes, CUmemLocation location) = 0;
  virtual void add_free(CUdeviceptr address) = 0;

  // A copy of this position, for a captured event or for a stream that joins the stream capture.
  virtual std::unique_ptr<CaptureSink> fork() const = 0;
  // Makes later work also depend on `other`, a position in the same graph.
  virtual void join(const CaptureSink& other) = 0;
};

}  // namespace twinwarp::driver
