#pragma once

#include <functional>
#include <memory>
#include <span>

#include "twinwarp/array.h"
#include "twinwarp/export.h"
#include "twinwarp/memory.h"
#include "twinwarp/types.h"

namespace twinwarp {

class Device;
class Stream;

namespace internal {
namespace runtime {
struct EventState;
struct StreamState;
}  // namespace runtime
TWINWARP_API void copy_elements(const Stream& stream, CopyEnd to, CopyEnd from);
}  // namespace internal

// A point in a stream's work. An event that was never recorded counts as complete.
class TWINWARP_API Event {
 public:
  bool reached() const;
  void synchronize() const;
  // Throws kNotReady unless both events are complete, and kInvalidHandle if either was never recorded.
  float milliseconds_since(const Event& start) const;

  NativeHandle native_handle() const;
  bool is_borrowed() const;

 private:
  friend struct internal::Access;
  explicit Event(std::shared_ptr<internal::runtime::EventState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::runtime::EventState> state_;
};

// A queue of work that runs asynchronously and in order. Destroying a stream does not cancel its work.
class TWINWARP_API Stream {
 public:
  Device device() const;

  // Each copies all of `from`, except that a copy to host memory fills `to`. Pageable host memory may be reused when
  // the call returns; pinned memory is in use until the stream has done the copy.
  void copy(const Memory& to, const Memory& from) const;
  void copy(const Memory& to, Bytes from) const;
  void copy(std::span<std::byte> to, const Memory& from) const;
  void fill(const Memory& to, std::byte value) const;

  // Element-wise copies between arrays of one shape, which may overlap. A 1D host array matches any shape of its size.
  // A copy between different layouts may wait for the stream.
  template <typename T>
  void copy(const Array<T>& to, const Array<T>& from) const {
    internal::copy_elements(*this, {to.elements(), &to.memory()}, {from.elements(), &from.memory()});
  }
  template <typename T>
  void copy(const Array<T>& to, const std::type_identity_t<HostView<const T>>& from) const {
    internal::copy_elements(*this, {to.elements(), &to.memory()}, {from.elements(), nullptr});
  }
  template <typename T>
  void copy(const std::type_identity_t<HostView<T>>& to, const Array<T>& from) const {
    internal::copy_elements(*this, {to.elements(), nullptr}, {from.elements(), &from.memory()});
  }

  // `function` runs on another thread. It must not throw or use the device.
  void call_host(std::function<void()> function) const;
  void record(const Event& event) const;
  // Later work waits for the event's latest record.
  void wait(const Event& event) const;

  bool idle() const;
  void synchronize() const;

  NativeHandle native_handle() const;
  bool is_borrowed() const;

 private:
  friend struct internal::Access;
  explicit Stream(std::shared_ptr<internal::runtime::StreamState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::runtime::StreamState> state_;
};

}  // namespace twinwarp
