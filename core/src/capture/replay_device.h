// A device that is made to hold what a recorded one held. Allocations lie at their recorded addresses, so pointers
// need no care. Only the backend chooses where variables lie, so words that point into one are translated.
#pragma once

#include "backend/snapshots.h"
#include "capture/compare.h"
#include "capture/recorded_state.h"

namespace twinwarp::internal {

LaunchConfig config_of(const capture::LaunchT& launch);

class ReplayDevice {
 public:
  ReplayDevice(RecordedState& state, const DeviceOptions& options, std::vector<backend::Range> addresses);

  const Device& device() const { return device_; }

  // Brings it to the state. `stale` has the pages that may be out of date, but for those of new regions.
  void catch_up(const PageSet& stale);
  // Returns at once. Throws if the launch is refused.
  void launch(const capture::LaunchT& launch);
  // Holds the pages that the launch wrote, here or in the recording, to the state. Gives those that differ.
  PageSet compare(PageSet written, Comparison& comparison);

 private:
  struct Copy {
    std::uint64_t serial;
    Address address;  // On this device.
    std::unique_ptr<backend::Allocation> allocation;
  };

  const Module& module(std::uint64_t id);
  void drop_what_is_gone();
  void add(const RecordedState::Region& region);
  void translate(std::span<std::byte> bytes, Address recorded_at) const;
  // As this device should hold them.
  void expect(const RecordedState::Region& region, std::size_t first_page, std::span<std::byte> bytes);
  // Calls `visit(first page, bytes)` for each stretch of consecutive pages.
  template <typename Pages, typename Visit>
  void in_stretches(const RecordedState::Region& region, const Pages& pages, Visit visit);

  RecordedState& state_;
  const Device device_;
  std::map<std::uint64_t, Module> modules_;
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::map<Address, Copy> copies_;               // By recorded address.
  std::map<Address, Address> recorded_at_;       // By the address here.
  std::map<Address, backend::Range> variables_;  // Where each lies here, by recorded address.
  std::set<std::uint64_t> unwritten_;            // The serials of regions that have a place, and no contents yet.
  std::vector<std::byte> expected_, actual_;
};

}  // namespace twinwarp::internal
