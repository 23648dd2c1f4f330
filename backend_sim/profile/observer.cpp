#include "backend_sim/profile/observer.h"

#include <bit>

#include "backend_sim/lift/operands.h"
#include "backend_sim/profile/block_profile.h"
#include "ptx/analysis/data_flow.h"
#include "ptx/counting/instruction_kinds.h"

namespace twinwarp::sim::profile {
namespace {

class Hooks final : public lift::FunctionHooks {
 public:
  Hooks(lift::Routine& routine, const counters::KernelLayout& layout) : routine_(routine), layout_(layout) {}

  // A run is reported at its last instruction, so that one call serves its branch too.
  void before_guard(const ptx::Instruction& instruction, const lift::Row& /*row*/) override {
    instruction_ = &instruction;
    place_ = layout_.place_of(routine_.source(), instruction);
    if (!place_.ends_run) return;
    if (!ptx::is_conditional_branch(instruction)) return report(place_.run, {Subject::kRun}, {});
    const ir::Value way = instruction.guard ? lift::read_operand(routine_, *instruction.guard, ir::kBool)
                                            : lift::read_operand(routine_, instruction.operands[0], ir::kU32);
    report(place_.run, {Subject::kBranch}, {way.to(ir::kU32)});
  }

  void before_access(ir::Access access, ir::Value address, ir::Scalar element, unsigned count,
                     const ir::Values& stored) override {
    if (place_.own_words == 0) return;  // A parameter that lies in the frame.
    const bool moves_rows = instruction_->opcode.ends_with("matrix");
    const Pattern plain = stored.empty() ? Pattern::kLoad : Pattern::kStore;
    report_access(access.space, moves_rows ? Pattern::kRows : plain, element.bits / 8 * count, address);
  }

  // A vector atomic is one request.
  void before_atomic(Space space, ir::Value address, unsigned bytes) override {
    if (place_.own_words != 0) report_access(space, Pattern::kAtomic, bytes, address);
    place_.own_words = 0;
  }

  void before_async_copy(ir::Value to, ir::Value from, unsigned bytes, ir::Value source_bytes) override {
    report(place_.own, {Subject::kGlobalSource, Pattern::kRows, static_cast<std::uint16_t>(bytes)},
           {select(source_bytes != 0, from, 0)});
    report_access(Space::kShared, Pattern::kRows, bytes, to);
  }

  void after_results(const lift::Operands& /*in*/, const lift::Match& /*match*/,
                     const lift::Results& /*results*/) override {
    place_.own_words = 0;
  }

 private:
  void report_access(Space space, Pattern pattern, unsigned bytes, ir::Value address) {
    const auto event = [&](Subject subject) { return Event{subject, pattern, static_cast<std::uint16_t>(bytes)}; };
    if (lift::state_space_of(*instruction_) == ptx::Space::kConst)
      return report(place_.own, event(Subject::kConstant), {});
    if (space == Space::kLocal) return report(place_.own, event(Subject::kLocal), {});
    if (space == Space::kShared) return report(place_.own, event(Subject::kShared), {address.to(ir::kU32)});
    report(place_.own, event(space == Space::kGlobal ? Subject::kGlobal : Subject::kGeneric), {address});
  }

  void report(std::uint32_t word, Event event, const ir::Values& operands) {
    const std::string name = "profile_" + std::to_string(static_cast<unsigned>(event.subject));
    routine_.builder().call_per_strand({name, native_for(event.subject)}, word, std::bit_cast<std::uint32_t>(event),
                                       operands);
  }

  lift::Routine& routine_;
  const counters::KernelLayout& layout_;
  const ptx::Instruction* instruction_ = nullptr;
  ptx::CounterLayout::Place place_;
};

class Instrumenter final : public lift::Instrumenter {
 public:
  std::string name() const override { return "profile"; }
  bool needs_whole_warps() const override { return true; }

  HooksFactory begin_kernel(const lift::Program& program, lift::ParameterShadow /*shadow*/) const override {
    const auto layout = std::make_shared<counters::KernelLayout>(backend::Counting::kProfile, program.plan);
    return [layout](lift::Routine& routine) { return std::make_unique<Hooks>(routine, *layout); };
  }
};

// Whether the function reads what another block may be writing: the result of an atomic, or a strong load.
bool listens_to_other_blocks(const ptx::Function* function) {
  std::optional<ptx::DataFlow> flow;
  for (std::uint32_t index = 0; index < function->body.size(); ++index) {
    const ptx::Instruction& instruction = function->body[index];
    if (lift::state_space_of(instruction).value_or(ptx::Space::kGlobal) != ptx::Space::kGlobal) continue;
    if (instruction.opcode == "ld" && lift::ordering_of(instruction) != ir::Ordering::kWeak) return true;
    if (instruction.opcode != "atom") continue;
    if (!flow) flow.emplace(*function);
    if (!flow->uses(index).empty() || flow->is_merged(index)) return true;
  }
  return false;
}

// How often such a kernel polls or retries, and where it writes, would depend on the workers' timing.
struct BlockOrderMatters {
  explicit BlockOrderMatters(const layout::KernelPlan& plan)
      : does(std::ranges::any_of(plan.functions, listens_to_other_blocks)) {}

  bool does;
};

class DeviceProfile final : public observe::DeviceObserver {
 public:
  explicit DeviceProfile(std::shared_ptr<backend::CountStore> store) : store_(std::move(store)) {}

  std::shared_ptr<const lift::Instrumenter> instrumenter() const override { return std::make_shared<Instrumenter>(); }
  std::unique_ptr<observe::BlockObserver> make_block_observer(BlockContext& context) override {
    return std::make_unique<BlockProfile>(*store_, context);
  }
  void on_launch(const observe::StreamInfo& /*stream*/, const observe::LaunchInfo& launch,
                 Bytes /*parameters*/) override {
    counters::expect_blocks(*store_, backend::Counting::kProfile, launch);
  }
  bool needs_one_worker(const observe::KernelInfo& kernel) const override {
    return kernel.attachments.get<BlockOrderMatters>(*kernel.source.plan).does;
  }

 private:
  std::shared_ptr<backend::CountStore> store_;
};

}  // namespace

std::shared_ptr<observe::DeviceObserver> make_observer(std::shared_ptr<backend::CountStore> store) {
  return std::make_shared<DeviceProfile>(std::move(store));
}

}  // namespace twinwarp::sim::profile
