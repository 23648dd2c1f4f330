#include "backend_cuda/memory/virtual_memory.h"

#include "backend_cuda/driver/driver.h"

namespace twinwarp::cuda::memory {
namespace {

using driver::Driver;

constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

void check(CUresult result) { Driver::get().check(result); }

CUmemLocation location_of(int device) {
  if (device == backend::kHost) return {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
  return {CU_MEM_LOCATION_TYPE_DEVICE, device};
}

class Reservation final : public backend::Allocation {
 public:
  Reservation(std::size_t bytes, std::size_t alignment, Address wanted) : bytes_(bytes) {
    check(TWINWARP_NVIDIA(cuMemAddressReserve)(&start_, bytes, alignment, wanted, 0));
  }
  ~Reservation() override { free_(start_, bytes_); }

  Address address() const override { return start_; }

 private:
  decltype(&cuMemAddressFree) free_ = TWINWARP_NVIDIA(cuMemAddressFree);
  CUdeviceptr start_ = 0;
  std::size_t bytes_;
};

class PhysicalMemory final : public backend::PhysicalMemory {
 public:
  PhysicalMemory(CUmemGenericAllocationHandle handle, std::size_t bytes) : handle_(handle), bytes_(bytes) {}
  ~PhysicalMemory() override { release_(handle_); }

  CUmemGenericAllocationHandle handle() const { return handle_; }

  Properties properties() const override {
    CUmemAllocationProp found{};
    check(TWINWARP_NVIDIA(cuMemGetAllocationPropertiesFromHandle)(&found, handle_));
    return {bytes_, found.location.type == CU_MEM_LOCATION_TYPE_DEVICE ? found.location.id : backend::kHost,
            found.requestedHandleTypes == kFile, found.allocFlags.compressionType != 0};
  }

  int export_file() override {
    int file = -1;
    check(TWINWARP_NVIDIA(cuMemExportToShareableHandle)(&file, handle_, kFile, 0));
    return file;
  }

 private:
  decltype(&cuMemRelease) release_ = TWINWARP_NVIDIA(cuMemRelease);
  CUmemGenericAllocationHandle handle_;
  std::size_t bytes_;
};

class VirtualMemory final : public backend::VirtualMemory {
 public:
  bool can_reach(int device, int peer) override {
    int can = 0;
    check(TWINWARP_NVIDIA(cuDeviceCanAccessPeer)(&can, device, peer));
    return can != 0;
  }

  std::unique_ptr<backend::Allocation> reserve(std::size_t bytes, std::size_t alignment, Address wanted) override {
    return std::make_unique<Reservation>(bytes, alignment, wanted);
  }

  std::unique_ptr<backend::PhysicalMemory> create(const PhysicalMemory::Properties& properties) override {
    CUmemAllocationProp wanted{CU_MEM_ALLOCATION_TYPE_PINNED,
                               properties.is_exportable ? kFile : CU_MEM_HANDLE_TYPE_NONE,
                               location_of(properties.device)};
    wanted.allocFlags.compressionType = properties.is_compressible ? CU_MEM_ALLOCATION_COMP_GENERIC : 0;
    CUmemGenericAllocationHandle handle = 0;
    check(TWINWARP_NVIDIA(cuMemCreate)(&handle, properties.bytes, &wanted, 0));
    return std::make_unique<PhysicalMemory>(handle, properties.bytes);
  }

  std::unique_ptr<backend::PhysicalMemory> import_file(int file) override {
    CUmemGenericAllocationHandle handle = 0;
    check(
        TWINWARP_NVIDIA(cuMemImportFromShareableHandle)(&handle, reinterpret_cast<void*>(std::intptr_t{file}), kFile));
    return std::make_unique<PhysicalMemory>(handle, 0);
  }

  void map(Address start, std::size_t bytes, backend::PhysicalMemory& memory) override {
    check(TWINWARP_NVIDIA(cuMemMap)(start, bytes, 0, static_cast<PhysicalMemory&>(memory).handle(), 0));
  }

  void unmap(Address start, std::size_t bytes) override { check(TWINWARP_NVIDIA(cuMemUnmap)(start, bytes)); }

  void set_access(Address start, std::size_t bytes, int device, backend::Protection protection) override {
    const CUmemAccessDesc access{location_of(device), static_cast<CUmemAccess_flags>(protection)};
    check(TWINWARP_NVIDIA(cuMemSetAccess)(start, bytes, &access, 1));
  }
};

}  // namespace

backend::VirtualMemory& virtual_memory() {
  static VirtualMemory all;
  return all;
}

}  // namespace twinwarp::cuda::memory
