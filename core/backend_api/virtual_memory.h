// Addresses and memory that are made apart and then joined. They belong to the process, and to no open device.
#pragma once

#include "core/backend_api/sharing.h"

namespace twinwarp::backend {

// Sizes and addresses are multiples of this.
constexpr std::size_t kMappingGrain = std::size_t{2} << 20;
// In place of a device's ordinal.
constexpr int kHost = -1;

class PhysicalMemory {
 public:
  struct Properties {
    std::size_t bytes = 0;  // 0 for an import whose size the backend cannot learn.
    int device = 0;
    bool is_exportable = false;
    bool is_compressible = false;
  };

  virtual ~PhysicalMemory() = default;
  virtual Properties properties() const = 0;
  // A new file descriptor, which the caller closes.
  virtual int export_file() = 0;
};

// The caller keeps mappings inside a reservation and apart, and names only whole ones.
class VirtualMemory {
 public:
  // Whether a device can be given access to the memory of another.
  virtual bool can_reach(int device, int peer) = 0;
  // `wanted` is an address to try first, or 0.
  virtual std::unique_ptr<Allocation> reserve(std::size_t bytes, std::size_t alignment, Address wanted) = 0;
  virtual std::unique_ptr<PhysicalMemory> create(const PhysicalMemory::Properties& properties) = 0;
  virtual std::unique_ptr<PhysicalMemory> import_file(int file) = 0;
  // `memory` must outlive the mapping, which no device can reach at first.
  virtual void map(Address start, std::size_t bytes, PhysicalMemory& memory) = 0;
  virtual void unmap(Address start, std::size_t bytes) = 0;
  virtual void set_access(Address start, std::size_t bytes, int device, Protection protection) = 0;

 protected:
  ~VirtualMemory() = default;
};

}  // namespace twinwarp::backend
