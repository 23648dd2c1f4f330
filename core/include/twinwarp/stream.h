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
struct EventState;
struct StreamState;
TWINWARP_API void copy_elements(const Stream& stream, CopyEnd to, CopyEnd from);
}  // namespace internal

// A point in a stream's work. One that was never recorded counts as reached.
class TWINWARP_API Event {
 public:
  bool reached() const;
  void synchronize() const;
  // Throws kNotReady unless both are reached, and kInvalidHandle if either was never recorded.
  float milliseconds_since(const Event& start) const;

  NativeHandle native_handle() const;
  bool is_borrowed() const;

 private:
  friend struct internal::Access;
  explicit Event(std::shared_ptr<internal::EventState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::EventState> state_;
};

// Work that runs in order, after the call that asked for it returns. Dropping a stream does not cancel its work.
class TWINWARP_API Stream {
 public:
  Device device() const;

  // Each copies the whole of `from`, except into host memory, which it fills. Pageable host memory is done with when
  // the call returns; pinned memory is in use until the stream gets there.
  void copy(const Memory& to, const Memory& from) const;
  void copy(const Memory& to, Bytes from) const;
  void copy(std::span<std::byte> to, const Memory& from) const;
  void fill(const Memory& to, std::byte value) const;

  // Element by element, between arrays of one shape, which may overlap. A flat host array fits any shape of its size.
  // A copy between unlike layouts may wait for the stream.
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
  explicit Stream(std::shared_ptr<internal::StreamState> state) : state_(std::move(state)) {}
  std::shared_ptr<internal::StreamState> state_;
};

}  // namespace twinwarp
