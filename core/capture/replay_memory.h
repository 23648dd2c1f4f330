// A device's memory, made to hold what a recorded one held. Allocations lie at their recorded addresses, so pointers
// need no care. Only the backend chooses where variables lie, so words that point into one are translated.
#pragma once

#include "core/backend_api/snapshots.h"
#include "core/capture/recorded_state.h"

namespace twinwarp::internal {

class ReplayMemory {
 public:
  // Where a module's variable lies on this device, if its code has it.
  using FindVariable = std::function<std::optional<backend::Variable>(std::uint64_t module, const std::string& symbol)>;
  // The two versions of the page at `offset` in a region.
  using Visit = std::function<void(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes found)>;

  ReplayMemory(RecordedState& state, backend::Backend& device, FindVariable find_variable);

  // It must hear of all that is applied to the state, but for the writes of a launch that it keeps.
  void note(const capture::ChangesT& changes);
  void note(const PageWrites& writes);
  // Brings the device to the state.
  void catch_up();

  std::vector<std::byte> arguments_of(const capture::LaunchT& launch) const;
  // After a launch, visits each page that is not as `writes` would leave it, in the order of addresses.
  void compare(const PageWrites& writes, const Visit& visit);
  // The writes that were just compared are now part of the state. Without this, catching up undoes the launch.
  void keep_launch() { stale_ = std::move(different_); }

 private:
  struct Copy {
    Address address;  // On this device.
    std::unique_ptr<backend::Allocation> allocation;
  };

  void drop(Address recorded);
  void add(const RecordedState::Region& region);
  void translate(std::span<std::byte> bytes, Address recorded_at) const;
  // Calls `visit(first page, bytes)` for each stretch of consecutive pages, with what this device should hold there.
  template <typename Pages, typename Visitor>
  void in_stretches(const RecordedState::Region& region, const Pages& pages, const PageWrites& writes, Visitor visit);

  RecordedState& state_;
  FindVariable find_variable_;
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::map<Address, Copy> copies_;               // By recorded address.
  std::map<Address, Address> recorded_at_;       // By the address here.
  std::map<Address, backend::Range> variables_;  // Where each lies here, by recorded address.
  std::set<Address> missing_;                    // Regions that have no copy yet.
  PageSet stale_;                                // Where a copy may not hold what the state does.
  PageSet different_;
  std::vector<std::byte> expected_, actual_;
};

}  // namespace twinwarp::internal
