#include "twinwarp/memory.h"

#include <fmt/format.h>

#include <utility>

#include "core/raw/raw.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::runtime {

void Allocations::add(const std::shared_ptr<const MemoryState>& memory) {
  const std::lock_guard lock(mutex_);
  by_start_[memory->address] = memory;
  if (changed_) changed_->insert(memory->address);
}

void Allocations::remove(Address start) {
  const std::lock_guard lock(mutex_);
  by_start_.erase(start);
  if (changed_) changed_->insert(start);
}

std::shared_ptr<const MemoryState> Allocations::find(Address address) {
  std::shared_ptr<const MemoryState> memory;  // Destroyed after the unlock, since its destructor takes the lock.
  {
    const std::lock_guard lock(mutex_);
    if (const auto after = by_start_.upper_bound(address); after != by_start_.begin()) {
      memory = std::prev(after)->second.lock();
    }
  }
  return memory && address - memory->address < memory->size ? memory : nullptr;
}

std::set<Address> Allocations::take_changes() {
  const std::lock_guard lock(mutex_);
  if (!changed_) {
    changed_.emplace();
    for (const auto& [start, memory] : by_start_) changed_->insert(changed_->end(), start);
  }
  return std::exchange(*changed_, {});
}

void Allocations::stop_tracking() {
  const std::lock_guard lock(mutex_);
  changed_.reset();
}

void DeferredFrees::begin() {
  const std::lock_guard lock(mutex_);
  ++depth_;
}

void DeferredFrees::end() {
  std::vector<std::shared_ptr<void>> due;  // Destroyed after the unlock, since a free may wait.
  const std::lock_guard lock(mutex_);
  if (--depth_ == 0) due.swap(held_);
}

void DeferredFrees::dispose(std::shared_ptr<void> resource) {
  const std::lock_guard lock(mutex_);
  if (depth_ != 0) held_.push_back(std::move(resource));
}

MemoryState::~MemoryState() {
  if (!allocation) return;
  device->allocations.remove(address);
  device->frees.dispose(std::move(allocation));
  device->reporter.share();  // Freeing waits for kernels.
}

void require_within(const MemoryState& memory, std::size_t offset, std::size_t bytes) {
  if (offset <= memory.size && bytes <= memory.size - offset) return;
  throw Error(
      {.code = Code::kInvalidValue,
       .cause = fmt::format("{} bytes at offset {} do not fit in memory of {} bytes", bytes, offset, memory.size)});
}
namespace {

void move_bytes(const DeviceState& device, Address to, Address from, std::size_t bytes) {
  const Stream stream = device.default_stream();
  raw::copy(stream, to, from, bytes);
  stream.synchronize();
}

}  // namespace

}  // namespace twinwarp::internal::runtime

namespace twinwarp::internal::raw {

std::optional<Memory> find_memory(const Device& device, Address address) {
  auto memory = Access::state(device)->allocations.find(address);
  if (!memory) return std::nullopt;
  return Access::make<Memory>(std::move(memory));
}

}  // namespace twinwarp::internal::raw

namespace twinwarp {

FreeDeferral::FreeDeferral(std::shared_ptr<internal::runtime::DeviceState> state) : state_(std::move(state)) {
  state_->frees.begin();
}

FreeDeferral::~FreeDeferral() { state_->frees.end(); }

FreeDeferral Device::defer_frees() const { return FreeDeferral(state_); }

Memory Device::allocate(std::size_t bytes, MemoryKind kind) const {
  // No machine has this much, and a backend that rounds sizes up could overflow.
  if (bytes > static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max())) {
    throw Error({.code = Code::kOutOfMemory, .cause = fmt::format("cannot allocate {} bytes", bytes)});
  }
  auto memory = std::make_shared<internal::runtime::MemoryState>();
  memory->device = state_;
  memory->size = bytes;
  memory->kind = kind;
  if (bytes != 0) {
    memory->allocation = state_->watch([&] { return state_->backend->allocate(bytes, kind); });
    memory->address = memory->allocation->address();
    state_->allocations.add(memory);
  }
  return internal::Access::make<Memory>(std::move(memory));
}

Memory Device::borrow_memory(const internal::Elements& elements) const {
  const auto [low, high] = elements.bounds();
  auto memory = std::make_shared<internal::runtime::MemoryState>();
  memory->device = state_;
  memory->address = low;
  memory->size = high - low;
  memory->borrowed = true;
  internal::runtime::has_untracked_memory = true;
  if (elements.count != 0) {
    const auto region = state_->watch([&] { return state_->backend->find_region(elements.first); });
    if (!region || low < region->start || high < low || high - region->start > region->bytes) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = fmt::format("the {} bytes at {:#x} are not inside one allocation of this device",
                                        memory->size, low),
                   .remedy = "Check the shape and the strides. Pass ordinary host memory as a host array."});
    }
    memory->kind = region->kind;
  }
  return internal::Access::make<Memory>(std::move(memory));
}

bool Memory::is_borrowed() const { return state_->borrowed; }
Address Memory::address() const { return state_->address; }
std::size_t Memory::size() const { return state_->size; }
MemoryKind Memory::kind() const { return state_->kind; }

void Memory::write(Bytes from, std::size_t offset) const {
  require_within(*state_, offset, from.size());
  internal::runtime::move_bytes(*state_->device, address() + offset, internal::runtime::address_of(from.data()),
                                from.size());
}

void Memory::read(std::span<std::byte> to, std::size_t offset) const {
  require_within(*state_, offset, to.size());
  internal::runtime::move_bytes(*state_->device, internal::runtime::address_of(to.data()), address() + offset,
                                to.size());
}

std::span<std::byte> Memory::host_view() const {
  if (kind() == MemoryKind::kDevice) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the host cannot access device memory",
                 .remedy = "Copy it, or allocate pinned or managed memory."});
  }
  return {reinterpret_cast<std::byte*>(address()), size()};
}

}  // namespace twinwarp
