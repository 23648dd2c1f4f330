// Keeps a device's memory equal to a recorded device's. Allocations are at their recorded addresses, so pointers to
// them stay valid. The backend chooses the addresses of variables, so words that point into one are translated.
#pragma once

#include "core/backend_api/snapshots.h"
#include "core/replay/recorded_state.h"

namespace twinwarp::internal::replay {

class ReplayMemory {
 public:
  // Where a module's variable lies on this device, if its code has it.
  using FindVariable = std::function<std::optional<backend::Variable>(std::uint64_t module, const std::string& symbol)>;
  // The two versions of the page at `offset` in a region.
  using Visit = std::function<void(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes found)>;

  ReplayMemory(RecordedState& state, backend::Backend& device, FindVariable find_variable);

  // Call these for every change to the recorded state, except the writes of a launch that is kept.
  void note(const capture::ChangesT& changes);
  void note(const PageWrites& writes);
  // Updates the device's memory to the recorded state.
  void catch_up();

  std::vector<std::byte> arguments_of(const capture::LaunchT& launch) const;
  // After a launch, visits each page that differs from what `writes` would leave, in address order.
  void compare(const PageWrites& writes, const Visit& visit);
  // Accepts the compared writes as part of the state. Otherwise `catch_up` undoes the launch.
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
  void for_each_page_run(const RecordedState::Region& region, const Pages& pages, const PageWrites& writes,
                         Visitor visit);

  RecordedState& state_;
  FindVariable find_variable_;
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::map<Address, Copy> copies_;               // By recorded address.
  std::map<Address, Address> recorded_at_;       // By the address here.
  std::map<Address, backend::Range> variables_;  // Where each lies here, by recorded address.
  std::set<Address> missing_;                    // Regions that have no copy yet.
  PageSet stale_;                                // The pages where a copy may differ from the state.
  PageSet different_;
  std::vector<std::byte> expected_, actual_;
};

}  // namespace twinwarp::internal::replay
