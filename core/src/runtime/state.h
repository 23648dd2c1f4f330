// What the public handles share. Each state owns its device first, so that the backend outlives all that it made.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "access.h"
#include "backend/backend.h"
#include "runtime/reporter.h"
#include "runtime/stream_order.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

// The live allocations, by address.
class Allocations {
 public:
  void add(const std::shared_ptr<const MemoryState>& memory);
  void remove(Address start);
  std::shared_ptr<const MemoryState> find(Address address);

 private:
  std::mutex mutex_;
  std::map<Address, std::weak_ptr<const MemoryState>> by_start_;
};

class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  DeviceState(Backend kind, std::unique_ptr<backend::Backend> backend);
  ~DeviceState();

  // Calls that reach the device go through here, so that the report sees a fault wherever it surfaces.
  template <typename Call>
  decltype(auto) watch(Call&& call) {
    try {
      return call();
    } catch (const Error& error) {
      reporter.note_error(error);
      throw;
    }
  }

  // For calls that start kernels or learn of their end: the counts are shared at once, since the process may die next.
  template <typename Call>
  void watch_and_share(Call&& call) {
    watch(call);
    reporter.share();
  }

  Stream default_stream() const;
  void synchronize();
  // For destructors. A fault is not lost: it is sticky, and the report has it.
  void synchronize_quietly() noexcept;

  const Backend kind;
  const std::unique_ptr<backend::Backend> backend;
  Reporter reporter;
  StreamOrder order;
  Allocations allocations;

 private:
  const std::unique_ptr<StreamState> default_stream_;
};

struct MemoryState {
  ~MemoryState();

  std::shared_ptr<DeviceState> device;
  Address address = 0;
  std::size_t size = 0;
  MemoryKind kind = MemoryKind::kDevice;
  bool borrowed = false;
  std::unique_ptr<backend::Allocation> allocation;
  std::shared_ptr<const ModuleState> module;  // For a variable, in place of an allocation.
};

struct EventState {
  std::shared_ptr<DeviceState> device;
  std::unique_ptr<backend::Event> event;
};

struct StreamState {
  // The default stream, which is a part of its device.
  explicit StreamState(DeviceState& device);
  StreamState(std::shared_ptr<DeviceState> device, StreamKind kind);
  ~StreamState();

  bool is_default() const { return own == nullptr; }

  // Gives `work` the backend's stream, in its turn.
  template <typename Work>
  void submit(Work&& work) {
    device.watch([&] {
      if (is_default()) device.order.before_default();
      if (member) device.order.before(*member);
      work(stream);
      if (is_default()) device.order.after_default();
      if (member) device.order.after(*member);
    });
  }

  // Throws unless what is to be used on this stream belongs to its device.
  void require_device(const DeviceState& other, std::string_view what) const;

  const std::shared_ptr<DeviceState> owner;
  DeviceState& device;
  const std::unique_ptr<backend::Stream> own;
  backend::Stream& stream;
  std::optional<StreamOrder::Member> member;  // For a blocking stream.
};

// Throws unless `bytes` from `offset` lie within the memory.
void require_within(const MemoryState& memory, std::size_t offset, std::size_t bytes);

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace twinwarp::internal
