#include "backend_sim/plugin/sharing.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>

#include "backend_sim/plugin/shared_event.h"

namespace twinwarp::sim::plugin {
namespace {

constexpr auto kMapFailed = static_cast<Code>(205);

// Whether the process has all these bytes mapped with that protection.
bool is_mapped(Address start, std::size_t bytes, memory::Protection protection) {
  std::ifstream maps("/proc/self/maps");
  const Address end = start + bytes;
  Address low = 0;
  Address high = 0;
  char dash = 0;
  std::string rights;
  while (start < end && maps >> std::hex >> low >> dash >> high >> rights) {
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    if (low <= start && start < high && rights.starts_with(protection == memory::Protection::kRead ? "r" : "rw"))
      start = high;
  }
  return start >= end;
}

class Registration final : public backend::Allocation {
 public:
  Registration(Address start, std::size_t bytes, memory::Protection protection) : start_(start) {
    memory::Machine::ExternalRegion region{bytes, reinterpret_cast<std::byte*>(start)};
    region.protections.fill(protection);
    memory::Machine::get().add_external(start, region);
  }

  ~Registration() override {
    memory::Machine::get().drain();
    memory::Machine::get().remove_external(start_);
  }

  Address address() const override { return start_; }

 private:
  Address start_;
};

template <typename T>
backend::SharedHandle pack(const T& value) {
  static_assert(sizeof value <= sizeof(backend::SharedHandle));
  backend::SharedHandle handle{};
  std::memcpy(handle.data(), &value, sizeof value);
  return handle;
}

template <typename T>
T unpack(const backend::SharedHandle& handle) {
  T value;
  std::memcpy(&value, handle.data(), sizeof value);
  return value;
}

[[noreturn]] void throw_stale(Code code) {
  throw Error(
      {.code = code,
       .cause = "the IPC handle is invalid or stale",
       .remedy = "The exporting process must still hold the object, and run on the simulator as the same user."});
}

class Sharing final : public backend::Sharing {
 public:
  Sharing(device::DeviceState& device, StateOf state_of) : device_(device), state_of_(state_of) {}

  std::unique_ptr<backend::Allocation> register_host(Address start, std::size_t bytes,
                                                     memory::Protection protection) override {
    device_.queue().check();
    if (is_mapped(start, bytes, protection)) return std::make_unique<Registration>(start, bytes, protection);
    throw Error({.code = Code::kInvalidValue, .cause = "the host memory to register is not mapped, or is read-only"});
  }

  void set_peer_access(backend::Backend& peer, bool enabled) override {
    if (!enabled) device_.queue().drain();
    state_of_(peer).memory().set_peer_access(device_.memory(), enabled);
  }

  void set_access(Address start, const std::vector<memory::Protection>& by_device) override {
    memory::Protections protections{};
    std::ranges::copy(by_device, protections.begin());
    device_.memory().protect(start, protections);
  }

  backend::SharedHandle export_memory(Address start) override {
    if (!device_.memory().is_exported(start)) memory::Machine::get().drain();
    return pack(device_.memory().export_pages(start));
  }

  std::unique_ptr<backend::Allocation> import_memory(const backend::SharedHandle& handle) override {
    const auto place = unpack<memory::AddressSpace::Export>(handle);
    const host::SharedFile file = host::SharedFile::open(place.file);
    if (!file.is_open()) throw_stale(Code::kInvalidValue);
    return device_.own(device_.memory().import_pages(file, place.offset, place.bytes), MemoryKind::kDevice);
  }

  std::unique_ptr<backend::Event> create_event() override {
    device_.queue().check();
    return std::make_unique<SharedEvent>(device_, host::SharedFile::create(SharedEvent::kFileBytes));
  }

  backend::SharedHandle export_event(backend::Event& event) override {
    return pack(static_cast<SharedEvent&>(event).name());
  }

  std::unique_ptr<backend::Event> import_event(const backend::SharedHandle& handle) override {
    host::SharedFile file = host::SharedFile::open(unpack<host::SharedFile::Name>(handle));
    if (!file.is_open() || file.size() != SharedEvent::kFileBytes) throw_stale(kMapFailed);
    return std::make_unique<SharedEvent>(device_, std::move(file));
  }

 private:
  device::DeviceState& device_;
  StateOf state_of_;
};

}  // namespace

std::unique_ptr<backend::Sharing> make_sharing(device::DeviceState& device, StateOf state_of) {
  return std::make_unique<Sharing>(device, state_of);
}

}  // namespace twinwarp::sim::plugin
