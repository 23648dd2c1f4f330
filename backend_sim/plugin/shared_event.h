#pragma once

#include <functional>

#include "backend_sim/device/state.h"

namespace twinwarp::sim::plugin {

// An interprocess event: counters of its records, in a file that every process maps.
class SharedEvent final : public backend::Event {
 public:
  static constexpr std::size_t kFileBytes = 4096;

  SharedEvent(device::DeviceState& device, host::SharedFile file);

  host::SharedFile::Name name() const { return file_.name(); }
  // Returns the function that the stream must call when it reaches the record.
  std::function<void()> begin_record();
  // Returns a predicate for whether the record that is now the latest has completed.
  std::function<bool()> latest_record() const;

  bool reached() override;
  void synchronize() override;
  float milliseconds_since(const backend::Event& start) override;
  NativeHandle native_handle() const override { return nullptr; }

 private:
  struct Counts;

  device::DeviceState& device_;
  host::SharedFile file_;
  std::shared_ptr<Counts> counts_;  // Queued work keeps them mapped.
};

}  // namespace twinwarp::sim::plugin
