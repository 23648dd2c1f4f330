// Checks the loads, stores and atomics of a strand.
#pragma once

#include "backend_sim/check/block/values.h"

namespace twinwarp::sim::check {

struct StrandAccess {
  std::uint32_t first_thread, lanes;
  std::uint32_t site;
  AccessForm form;
  const StrandOperands& operands;
};

class Accesses {
 public:
  Accesses(BlockState& block, Bounds& bounds, UnsetValues& values) : block_(block), bounds_(bounds), values_(values) {}

  // As check_opening and check_access.
  void open(const StrandAccess& access);
  const LaneWords* check(const StrandAccess& access);

  // For an access that a native makes. It takes part in races, and a store initialises its bytes.
  void check_native(std::uint32_t thread, const observe::NativeAccess& access);

 private:
  // Calls `visit` with the footprint of each group of lanes that is in bounds in one region, as offsets in its shadow.
  void for_each_group(const StrandAccess& access, bool reports, const auto& visit);
  [[gnu::noinline]] static std::uint32_t lanes_within(const StrandAccess& access, const Extent& extent,
                                                      Footprint& footprint);
  [[gnu::noinline]] void check_outside(const StrandAccess& access, Request request, unsigned lane);

  Record record_of(const StrandAccess& access) const;
  void check_group(const StrandAccess& access, const Region& region, const Footprint& footprint);
  void check_local(const StrandAccess& access, const Region& region, const Footprint& footprint);
  bool try_defer(const StrandAccess& access, const Region& region, const Footprint& footprint, const Record& record);
  void load(const StrandAccess& access, const Region& region, const Footprint& footprint, const Record& record);
  void store(const StrandAccess& access, const Region& region, const Footprint& footprint, Record record);
  [[gnu::noinline]] void access_in_order(const StrandAccess& access, const Region& region, const Footprint& footprint,
                                         const Record& record);
  void synchronize(const StrandAccess& access, Page& page, std::uint64_t offset, std::uint32_t lanes, bool is_read);

  [[gnu::noinline]] void read_unset(const StrandAccess& access, const Region& region, const Page& page,
                                    const Footprint& footprint, std::uint32_t lanes);
  [[gnu::noinline]] void write_unset(const StrandAccess& access, const Region& region, Page& page,
                                     const Footprint& footprint, std::uint32_t lanes);
  void set_result(unsigned piece, unsigned lane, Unset value);

  BlockState& block_;
  Bounds& bounds_;
  UnsetValues& values_;
  bool has_results_ = false;
  alignas(64) LaneWords results_[2 * AccessForm::kMaxPieces] = {};  // All 0 unless `has_results_`.
};

}  // namespace twinwarp::sim::check
