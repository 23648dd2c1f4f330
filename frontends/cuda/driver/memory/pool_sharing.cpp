// Pool export and import. A pool's file holds its properties, followed by a handle for each exported pointer.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frontends/cuda/driver/memory/arguments.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/pool.h"

namespace twinwarp::driver::memory {

class PoolFile {
 public:
  // The contents of CUmemPoolPtrExportData.
  struct Entry {
    ino_t inode;
    off_t offset;
  };

  explicit PoolFile(int descriptor) : descriptor_(descriptor) {}
  PoolFile(const PoolFile&) = delete;
  PoolFile& operator=(const PoolFile&) = delete;
  ~PoolFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  Entry end() const {
    struct stat status = {};
    require(fstat(descriptor_, &status) == 0, CUDA_ERROR_OPERATING_SYSTEM);
    return {status.st_ino, status.st_size};
  }

  template <typename T>
  Entry append(const T& value) {
    const Entry entry = end();
    require(pwrite(descriptor_, &value, sizeof value, entry.offset) == sizeof value, CUDA_ERROR_OPERATING_SYSTEM);
    return entry;
  }

  template <typename T>
  T read(off_t offset, CUresult otherwise) const {
    T value;
    require(pread(descriptor_, &value, sizeof value, offset) == sizeof value, otherwise);
    return value;
  }

 private:
  int descriptor_;
};

namespace {

struct Header {
  static constexpr std::uint64_t kMagic = 0x7477'7770'706f'6f6c;
  std::uint64_t magic = kMagic;
  CUmemPoolProps properties;
};

int duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

// The caller holds pool_mutex().
PoolFile& file_to_export(Pool& pool) {
  require(pool.source == Pool::Source::kCreated && pool.properties.handleTypes != CU_MEM_HANDLE_TYPE_NONE);
  if (pool.kind() != MemoryKind::kDevice) refuse("exporting a pool of host or managed memory");
  if (!pool.file) {
    auto file = std::make_shared<PoolFile>(memfd_create("twinwarp pool", MFD_CLOEXEC));
    file->append(Header{.properties = pool.properties});
    pool.file = std::move(file);
  }
  return *pool.file;
}

}  // namespace
}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;
using twinwarp::backend::SharedHandle;

CUresult cuMemPoolExportToShareableHandle(void* to, CUmemoryPool pool, CUmemAllocationHandleType type,
                                          unsigned long long flags) {
  return guarded([&] {
    require(to != nullptr && flags == 0 && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    const std::lock_guard lock(pool_mutex());
    const int copy = duplicate(file_to_export(*pool_at(pool)).descriptor());
    require(copy >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    store(to, copy);
  });
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool* pool, void* descriptor, CUmemAllocationHandleType type,
                                            unsigned long long flags) {
  return guarded([&] {
    require(pool != nullptr && flags == 0 && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    const auto file = std::make_shared<PoolFile>(duplicate(static_cast<int>(address_of(descriptor))));
    const auto header = file->read<Header>(0, CUDA_ERROR_UNKNOWN);
    require(header.magic == Header::kMagic, CUDA_ERROR_UNKNOWN);
    *pool = add_pool(header.properties, Pool::Source::kImported);
    pool_at(*pool)->file = file;
  });
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData* data, CUdeviceptr address) {
  return guarded([&] {
    const Block block = block_at(address);
    require(data != nullptr && block.pool);
    std::unique_lock lock(pool_mutex());
    PoolFile& file = file_to_export(*block.pool);
    lock.unlock();  // An export may wait for the device.
    const SharedHandle handle = twinwarp::internal::raw::sharing(*block.device).export_memory(block.start);
    lock.lock();
    *data = {};
    store(data, file.append(handle));
  });
}

CUresult cuMemPoolImportPointer(CUdeviceptr* address, CUmemoryPool handle, CUmemPoolPtrExportData* data) {
  return in_context([&](Context& context) {
    const auto pool = pool_at(handle);
    const auto entry = load<PoolFile::Entry>(data);
    require(address != nullptr && pool->source == Pool::Source::kImported && entry.inode == pool->file->end().inode);
    *address = import_into(pool, context, pool->file->read<SharedHandle>(entry.offset, CUDA_ERROR_INVALID_VALUE));
  });
}
