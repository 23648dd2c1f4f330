#include "backend_sim/device/sharing.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <limits>

#include "backend_sim/device/shared_event.h"

namespace twinwarp::sim {
namespace {

constexpr auto kMapFailed = static_cast<Code>(205);

// Whether the process itself may use all these bytes so.
bool is_mapped(Address start, std::size_t bytes, Protection protection) {
  std::ifstream maps("/proc/self/maps");
  const Address end = start + bytes;
  Address low = 0;
  Address high = 0;
  char dash = 0;
  std::string rights;
  while (start < end && maps >> std::hex >> low >> dash >> high >> rights) {
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    if (low <= start && start < high && rights.starts_with(protection == Protection::kRead ? "r" : "rw")) start = high;
  }
  return start >= end;
}

class Registration final : public backend::Allocation {
 public:
  Registration(Address start, std::size_t bytes, Protection protection) : start_(start) {
    Machine::Outside region{bytes, reinterpret_cast<std::byte*>(start)};
    region.protections.fill(protection);
    Machine::get().add_outside(start, region);
  }

  ~Registration() override {
    Machine::get().drain();
    Machine::get().remove_outside(start_);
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
  throw Error({.code = code,
               .cause = "the handle names nothing that another process shares",
               .remedy = "Its maker must still hold it, and run on the simulator as the same user."});
}

class Sharing final : public backend::Sharing {
 public:
  explicit Sharing(Device& device) : device_(device) {}

  std::unique_ptr<backend::Allocation> register_host(Address start, std::size_t bytes, Protection protection) override {
    device_.queue().check();
    if (is_mapped(start, bytes, protection)) return std::make_unique<Registration>(start, bytes, protection);
    throw Error({.code = Code::kInvalidValue, .cause = "the host memory to register is not mapped, or is read-only"});
  }

  void set_peer_access(backend::Backend& peer, bool enabled) override {
    if (!enabled) device_.queue().drain();
    static_cast<Device&>(peer).memory().admit(device_.memory(), enabled);
  }

  void set_access(Address start, const std::vector<Protection>& by_device) override {
    Protections protections{};
    std::ranges::copy(by_device, protections.begin());
    device_.memory().protect(start, protections);
  }

  backend::SharedHandle export_memory(Address start) override {
    if (!device_.memory().is_exported(start)) Machine::get().drain();
    return pack(device_.memory().export_pages(start));
  }

  std::unique_ptr<backend::Allocation> import_memory(const backend::SharedHandle& handle) override {
    const auto place = unpack<AddressSpace::Export>(handle);
    const SharedFile file = SharedFile::open(place.file);
    if (!file.is_open()) throw_stale(Code::kInvalidValue);
    return device_.own(device_.memory().import_pages(file, place.offset, place.bytes), MemoryKind::kDevice);
  }

  std::unique_ptr<backend::Event> create_event() override {
    device_.queue().check();
    return std::make_unique<SharedEvent>(device_, SharedFile::create(SharedEvent::kFileBytes));
  }

  backend::SharedHandle export_event(backend::Event& event) override {
    return pack(static_cast<SharedEvent&>(event).name());
  }

  std::unique_ptr<backend::Event> import_event(const backend::SharedHandle& handle) override {
    SharedFile file = SharedFile::open(unpack<SharedFile::Name>(handle));
    if (!file.is_open() || file.size() != SharedEvent::kFileBytes) throw_stale(kMapFailed);
    return std::make_unique<SharedEvent>(device_, std::move(file));
  }

 private:
  Device& device_;
};

}  // namespace

std::unique_ptr<backend::Sharing> make_sharing(Device& device) { return std::make_unique<Sharing>(device); }

}  // namespace twinwarp::sim
