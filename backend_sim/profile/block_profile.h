#pragma once

#include "backend_sim/counters/kernel_counters.h"
#include "backend_sim/observe/block_observer.h"
#include "backend_sim/profile/events.h"
#include "backend_sim/profile/recent_costs.h"
#include "backend_sim/profile/regrouping.h"

namespace twinwarp::sim::profile {

// Turns a running block's events into counts.
class BlockProfile final : public observe::BlockObserver {
 public:
  BlockProfile(backend::CountStore& store, BlockContext& context);

  void on_begin(const observe::LaunchInfo& launch, std::uint64_t index, const observe::Attachments* cluster) override;
  void on_split(std::uint32_t warps) override;
  void on_end() override {
    regrouping_.flush();
    counters_.end_block();
  }
  void on_nested_launch(std::uint32_t /*thread*/, observe::DeviceStream /*stream*/,
                        const observe::LaunchInfo& child) override {
    counters_.expect_child(child);
  }
  void on_fault(const Fault& /*fault*/, std::span<const std::uint32_t> /*waiting*/) override { regrouping_.flush(); }

  // `Operand` is void for a subject that has none.
  template <Subject kSubject, class Operand>
  static const LaneWords* receive(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                  std::uint32_t word, std::uint32_t event, const StrandOperands* operands);

 private:
  template <class Operand>
  void regroup(std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t word, Event event,
               const StrandOperands& operands);
  // For a whole warp.
  template <class Operand>
  void count(std::uint32_t word, Event event, std::uint32_t lanes, const Operand* values);
  template <class Operand>
  void count_generic(std::uint32_t word, Event event, std::uint32_t lanes, const Operand* addresses);

  template <class Counters>
  Counters& at(std::uint32_t word) const {
    return *reinterpret_cast<Counters*>(&words_[word]);
  }

  BlockContext& context_;
  counters::BorrowedCounters counters_;
  std::span<std::uint64_t> words_;
  std::uint64_t constant_bytes_ = 0;
  std::uint32_t split_warps_ = 0;
  Regrouping regrouping_;
  RecentCosts<count_sectors, kSectorBytes> sectors_;
  RecentCosts<count_wavefronts, kBankBytes> wavefronts_;
};

}  // namespace twinwarp::sim::profile
