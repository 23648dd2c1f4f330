#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/dispatch/overload.h"
#include "twinwarp/stream.h"

namespace twinwarp::internal::dispatch {

inline bool is_host_array(const Argument& argument) { return argument.array != nullptr && argument.memory == nullptr; }

// The device's copies of the host arrays of one launch.
class HostArrays {
 public:
  // Uploads the arrays that the kernel may read.
  HostArrays(const Stream& stream, std::span<const Formal> formals, std::span<const Argument> arguments);

  const Elements& copy_of(std::size_t argument) const { return copies_[argument]->elements; }
  // The argument whose overlap with this one kept it from being packed.
  std::optional<std::size_t> overlapped_by(std::size_t argument) const { return copies_[argument]->overlapped; }
  // Waits for the kernel first, so that nothing is written back after a fault. Throws if the kernel changed a read-only
  // array.
  void write_back() const;

 private:
  struct Copy {
    Memory memory;
    Elements elements;
    std::optional<std::size_t> overlapped;
  };

  bool is_written(std::size_t index) const;
  void require_unchanged(std::size_t index) const;
  bool are_tied(std::size_t one, std::size_t other) const;
  std::vector<std::size_t> sharing_memory_with(std::size_t index) const;
  void send_packed(std::span<const std::size_t> group);
  void send_in_place(std::span<const std::size_t> group);

  const Stream& stream_;
  std::span<const Formal> formals_;
  std::span<const Argument> arguments_;
  std::vector<std::optional<Copy>> copies_;  // By argument.
};

}  // namespace twinwarp::internal::dispatch
