// Virtual memory management: address reservations, and the physical memory mapped into them. Both belong to the
// process, not to an open device.
#pragma once

#include "core/backend_api/sharing.h"

namespace twinwarp::backend {

// The granularity of sizes and addresses.
constexpr std::size_t kMappingGranularity = std::size_t{2} << 20;
// Stands for the host where a device ordinal is expected.
constexpr int kHost = -1;

class PhysicalMemory {
 public:
  struct Properties {
    std::size_t bytes = 0;  // 0 for an import whose size the backend cannot query.
    int device = 0;
    bool is_exportable = false;
    bool is_compressible = false;
  };

  virtual ~PhysicalMemory() = default;
  virtual Properties properties() const = 0;
  // Returns a new file descriptor, which the caller closes.
  virtual int export_file() = 0;
};

// The caller keeps mappings disjoint and inside a reservation, and passes only whole mappings.
class VirtualMemory {
 public:
  // Whether a device can be given access to the memory of another.
  virtual bool can_reach(int device, int peer) = 0;
  // `wanted` is an address to try first, or 0.
  virtual std::unique_ptr<Allocation> reserve(std::size_t bytes, std::size_t alignment, Address wanted) = 0;
  virtual std::unique_ptr<PhysicalMemory> create(const PhysicalMemory::Properties& properties) = 0;
  virtual std::unique_ptr<PhysicalMemory> import_file(int file) = 0;
  // `memory` must outlive the mapping. No device has access to it until `set_access`.
  virtual void map(Address start, std::size_t bytes, PhysicalMemory& memory) = 0;
  virtual void unmap(Address start, std::size_t bytes) = 0;
  virtual void set_access(Address start, std::size_t bytes, int device, Protection protection) = 0;

 protected:
  ~VirtualMemory() = default;
};

}  // namespace twinwarp::backend
