#include "backend_sim/coverage/observer.h"

#include <bit>

#include "backend_sim/abi/lane_bits.h"
#include "backend_sim/counters/kernel_counters.h"
#include "backend_sim/lift/operands.h"

namespace twinwarp::sim::coverage {
namespace {

constexpr backend::Counting kKind = backend::Counting::kCoverage;

// The state in this slot is the running kernel's counters.
const unsigned kCoverageSlot = observe::reserve_state_slot();

// Only bytecode calls these two: see StrandTiming::kCountsLanes.
const LaneWords* count_lanes(const BlockContext* block, std::uint32_t /*first_thread*/, std::uint32_t lanes,
                             std::uint32_t slot, std::uint32_t word, const StrandOperands* /*operands*/) {
  static_cast<std::uint64_t*>(block->observer_states[slot])[word] += std::popcount(lanes);
  return nullptr;
}

const LaneWords* count_lanes_if(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes,
                                std::uint32_t slot, std::uint32_t word, const StrandOperands* operands) {
  const auto* words = operands->row<std::uint32_t>(0);
  const auto is_set = [](std::uint32_t value) { return value != 0; };
  const std::uint32_t set = operands->is_uniform(0) ? -std::uint32_t{is_set(*words)} : lanes_where(words, is_set);
  return count_lanes(block, first_thread, lanes & set, slot, word, operands);
}

class Hooks final : public lift::FunctionHooks {
 public:
  Hooks(lift::Routine& routine, const counters::KernelLayout& layout) : routine_(routine), layout_(layout) {}

  bool watches_accesses() const override { return false; }

  void before_guard(const ptx::Instruction& instruction, const lift::Row& /*row*/) override {
    const ptx::CounterLayout::Place& place = layout_.place_of(routine_.source(), instruction);
    if (place.starts_run)
      routine_.builder().call_per_strand({"count_lanes", count_lanes, StrandTiming::kCountsLanes}, kCoverageSlot,
                                         place.run);
    if (place.own_words != 0 && instruction.guard)
      count_if(!lift::read_operand(routine_, *instruction.guard, ir::kBool), place.own);
  }

  void after_inputs(const lift::Operands& in, const lift::Row& /*row*/) override {
    if (in.instruction.guard) return;
    const ptx::CounterLayout::Place& place = layout_.place_of(routine_.source(), in.instruction);
    for (std::uint32_t target = 0; target < place.own_words; ++target) count_if(in.a == target, place.own + target);
  }

 private:
  void count_if(ir::Value condition, std::uint32_t word) {
    routine_.builder().call_per_strand({"count_lanes_if", count_lanes_if, StrandTiming::kCountsLanes}, kCoverageSlot,
                                       word, {condition.to(ir::kU32)});
  }

  lift::Routine& routine_;
  const counters::KernelLayout& layout_;
};

class Instrumenter final : public lift::Instrumenter {
 public:
  std::string name() const override { return "coverage"; }

  HooksFactory begin_kernel(const lift::Program& program, lift::ParameterShadow /*shadow*/) const override {
    return [layout = std::make_shared<counters::KernelLayout>(kKind, program.plan)](lift::Routine& routine) {
      return std::make_unique<Hooks>(routine, *layout);
    };
  }
};

class BlockCoverage final : public observe::BlockObserver {
 public:
  BlockCoverage(backend::CountStore& store, BlockContext& context) : counters_(store, kKind), context_(context) {}

  void on_begin(const observe::LaunchInfo& launch, std::uint64_t /*index*/,
                const observe::Attachments* /*cluster*/) override {
    context_.observer_states[kCoverageSlot] = counters_.of(launch, context_).data();
  }
  void on_end() override { counters_.end_block(); }
  void on_nested_launch(std::uint32_t /*thread*/, observe::DeviceStream /*stream*/,
                        const observe::LaunchInfo& child) override {
    counters_.expect_child(child);
  }

 private:
  counters::BorrowedCounters counters_;
  BlockContext& context_;
};

class DeviceCoverage final : public observe::DeviceObserver {
 public:
  explicit DeviceCoverage(std::shared_ptr<backend::CountStore> store) : store_(std::move(store)) {}

  std::shared_ptr<const lift::Instrumenter> instrumenter() const override { return std::make_shared<Instrumenter>(); }
  std::unique_ptr<observe::BlockObserver> make_block_observer(BlockContext& context) override {
    return std::make_unique<BlockCoverage>(*store_, context);
  }
  void on_launch(const observe::StreamInfo& /*stream*/, const observe::LaunchInfo& launch,
                 Bytes /*parameters*/) override {
    counters::expect_blocks(*store_, kKind, launch);
  }
  // Its kernels are listed even if none runs.
  void on_load(const observe::ModuleInfo& module) override { counters::stored_module(*store_, module); }

 private:
  std::shared_ptr<backend::CountStore> store_;
};

}  // namespace

std::shared_ptr<observe::DeviceObserver> make_observer(std::shared_ptr<backend::CountStore> store) {
  return std::make_shared<DeviceCoverage>(std::move(store));
}

}  // namespace twinwarp::sim::coverage
