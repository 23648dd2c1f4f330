// The virtual memory management API. A reservation is a range that the host cannot touch. Its mapped bytes lie at the
// same offsets in a backing range, which kernels find through the Machine's external regions.
#include "backend_sim/memory/virtual_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "backend_sim/host/debugger_views.h"
#include "backend_sim/host/mapping.h"
#include "backend_sim/host/shared_file.h"
#include "backend_sim/memory/machine.h"

namespace twinwarp::sim::memory {
namespace {

using Properties = backend::PhysicalMemory::Properties;

// Follows the memory's bytes in their file, so that an importer learns the properties.
struct Trailer {
  static constexpr std::uint64_t kMark = 0x7477'7770'6d65'6d31;
  std::uint64_t mark = kMark;
  Properties properties;
};

class PhysicalMemory final : public backend::PhysicalMemory {
 public:
  PhysicalMemory(host::SharedFile file, const Properties& properties)
      : file_(std::move(file)), properties_(properties) {}

  ~PhysicalMemory() override {
    if (is_charged_) Machine::get().refund(properties_.device, properties_.bytes);
  }

  void charge(std::uint64_t capacity) {
    Machine::get().charge(properties_.device, properties_.bytes, capacity);
    is_charged_ = true;
  }

  const host::SharedFile& file() const { return file_; }
  Properties properties() const override { return properties_; }

  int export_file() override {
    const int copy = fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
      throw Error({Code::kOperatingSystem, "the process has no file descriptor left", "Raise `ulimit -n`."});
    return copy;
  }

 private:
  host::SharedFile file_;
  Properties properties_;
  bool is_charged_ = false;
};

class VirtualMemory final : public backend::VirtualMemory {
 public:
  explicit VirtualMemory(std::uint64_t device_bytes) : device_bytes_(device_bytes) {}

  bool can_reach(int /*device*/, int /*peer*/) override { return true; }

  // The requested address is only a hint, and is ignored.
  std::unique_ptr<backend::Allocation> reserve(std::size_t bytes, std::size_t alignment, Address /*wanted*/) override {
    return std::make_unique<Reservation>(*this, bytes, std::max(alignment, backend::kMappingGranularity));
  }

  std::unique_ptr<backend::PhysicalMemory> create(const Properties& properties) override {
    host::require_file_bytes(properties.bytes + sizeof(Trailer));
    auto memory = std::make_unique<PhysicalMemory>(host::SharedFile::create(properties.bytes), properties);
    if (properties.device != backend::kHost) memory->charge(device_bytes_);
    const Trailer trailer{.properties = properties};
    if (pwrite(memory->file().descriptor(), &trailer, sizeof trailer, static_cast<off_t>(properties.bytes)) < 0) {
      host::throw_out_of_host_memory(properties.bytes);
    }
    return memory;
  }

  std::unique_ptr<backend::PhysicalMemory> import_file(int descriptor) override {
    host::SharedFile file = host::SharedFile::duplicate(descriptor);
    Trailer trailer;
    const std::uint64_t bytes = file.size() - sizeof trailer;
    if (pread(file.descriptor(), &trailer, sizeof trailer, static_cast<off_t>(bytes)) != sizeof trailer ||
        trailer.mark != Trailer::kMark || trailer.properties.bytes != bytes) {
      throw Error({Code::kUnknown, "the file descriptor does not refer to exported memory",
                   "Pass one that cuMemExportToShareableHandle returned on the simulator."});
    }
    return std::make_unique<PhysicalMemory>(std::move(file), trailer.properties);
  }

  void map(Address start, std::size_t bytes, backend::PhysicalMemory& memory) override {
    host::require_mappings(4);  // Each of the two mappings may split a reservation in three.
    std::byte* host = backing_of(start);
    static_cast<PhysicalMemory&>(memory).file().map_at(host, bytes, PROT_READ | PROT_WRITE);
    if (memory.properties().device == backend::kHost) {
      static_cast<PhysicalMemory&>(memory).file().map_at(reinterpret_cast<void*>(start), bytes, PROT_NONE);
    } else {
      host::debugger_views::add(static_cast<PhysicalMemory&>(memory).file(), start, bytes);
    }
    Machine::get().add_external(start, {bytes, host});
  }

  void unmap(Address start, std::size_t bytes) override {
    Machine::get().drain();
    Machine::get().remove_external(start);
    host::debugger_views::remove(start, bytes);
    host::unmap_in_place(backing_of(start), bytes);
    host::unmap_in_place(reinterpret_cast<void*>(start), bytes);
  }

  void set_access(Address start, std::size_t bytes, int device, Protection protection) override {
    static_assert(static_cast<int>(Protection::kReadWrite) == (PROT_READ | PROT_WRITE));
    if (protection != Protection::kReadWrite) Machine::get().drain();  // Queued work keeps its access.
    if (device != backend::kHost) return Machine::get().protect_external(start, device, protection);
    mprotect(reinterpret_cast<void*>(start), bytes, static_cast<int>(protection));
  }

 private:
  class Reservation final : public backend::Allocation {
   public:
    Reservation(VirtualMemory& owner, std::size_t bytes, std::size_t alignment)
        : owner_(owner),
          backing_(bytes, PROT_NONE),
          visible_(bytes + alignment, PROT_NONE),
          start_(round_up(reinterpret_cast<Address>(visible_.data()), alignment)) {
      const std::lock_guard lock(owner_.mutex_);
      owner_.backings_[start_] = backing_.data();
    }

    ~Reservation() override {
      const std::lock_guard lock(owner_.mutex_);
      owner_.backings_.erase(start_);
    }

    Address address() const override { return start_; }

   private:
    VirtualMemory& owner_;
    host::Mapping backing_, visible_;
    Address start_;
  };

  std::byte* backing_of(Address address) {
    const std::lock_guard lock(mutex_);
    const auto& [start, backing] = *std::prev(backings_.upper_bound(address));
    return backing + (address - start);
  }

  std::uint64_t device_bytes_;
  std::mutex mutex_;
  std::map<Address, std::byte*> backings_;  // By a reservation's start.
};

}  // namespace

backend::VirtualMemory& virtual_memory(std::uint64_t device_bytes) {
  static auto& all = *new VirtualMemory(device_bytes);
  return all;
}

}  // namespace twinwarp::sim::memory
