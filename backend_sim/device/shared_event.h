#pragma once

#include <functional>

#include "backend_sim/device/device.h"

namespace twinwarp::sim {

// An event that processes share: counts of its records, in a file that they all map.
class SharedEvent final : public backend::Event {
 public:
  static constexpr std::size_t kFileBytes = 4096;

  SharedEvent(Device& device, SharedFile file);

  SharedFile::Name name() const { return file_.name(); }
  // Gives what the stream must call when it comes to the record.
  std::function<void()> begin_record();
  // Gives a test of whether the record that is now the latest has been reached.
  std::function<bool()> latest_record() const;

  bool reached() override;
  void synchronize() override;
  float milliseconds_since(const backend::Event& start) override;
  NativeHandle native_handle() const override { return nullptr; }

 private:
  struct Counts;

  Device& device_;
  SharedFile file_;
  std::shared_ptr<Counts> counts_;  // Queued work keeps them mapped.
};

}  // namespace twinwarp::sim
