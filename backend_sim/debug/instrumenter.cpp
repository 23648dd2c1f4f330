#include "backend_sim/debug/instrumenter.h"

#include "backend_sim/debug/debugged_block.h"
#include "backend_sim/lift/faults.h"
#include "backend_sim/lift/kernel/branch_targets.h"

namespace twinwarp::sim::debug {
namespace {

using ir::Value;

std::byte* enter_function(const BlockContext* block, std::uint32_t thread, std::uint32_t function) {
  return DebuggedBlock::of(block).enter(thread, function);
}
void reach_slot(const BlockContext* block, std::uint32_t thread, SlotId slot) {
  DebuggedBlock::of(block).reach(thread, slot);
}
void return_to_slot(const BlockContext* block, std::uint32_t thread, SlotId slot) {
  DebuggedBlock::of(block).reach(thread, slot, /*may_break=*/false);
}
void place_in_slot(const BlockContext* block, std::uint32_t thread, SlotId slot) {
  DebuggedBlock::of(block).place_silently(thread, slot);
}
void leave_function(const BlockContext* block, std::uint32_t thread) { DebuggedBlock::of(block).leave(thread); }
void leave_kernel(const BlockContext* block, std::uint32_t thread) { DebuggedBlock::of(block).exit(thread); }
void raise_exception(const BlockContext* block, std::uint32_t thread) {
  DebuggedBlock::of(block).stop_at_exception(thread);
}
std::uint32_t stop_at_breakpoint(const BlockContext* block, std::uint32_t thread) {
  return DebuggedBlock::of(block).stop(thread, "the kernel has called __brkpt()") ? 1 : 0;
}

// The debug builds of Numba and of bundles touch such a variable only to record a failure.
bool names_failure_record(const lift::Routine& routine, const ptx::Operand& operand) {
  const ptx::Variable* variable = routine.variable_of(operand);
  const std::string_view name = variable != nullptr ? std::string_view(variable->name) : "";
  return name.ends_with("__errcode__") || name == "__twinwarp_failure" ||
         std::ranges::any_of(operand.items, [&](const auto& item) { return names_failure_record(routine, item); });
}

class DebugHooks final : public lift::FunctionHooks {
 public:
  DebugHooks(const ProgramMap& program, lift::Routine& routine)
      : program_(program),
        routine_(routine),
        builder_(routine.builder()),
        source_(routine.source()),
        targets_(lift::kernel::branch_targets(source_)) {
    const std::uint32_t index = &source_ - routine.program().module.functions.data();
    const auto found = program.functions.find(index);
    if (found == program.functions.end()) return;
    map_ = &found->second;
    previous_ = map_->prologue();
    for (const auto& move : map_->frame.moves) {
      if (move.second.variable) moves_by_register_.emplace(*move.second.variable, &move);
    }
    frame_ = call("debug.enter", enter_function, builder_.u32(index));
    first_in_body_ = std::ranges::find_if(source_.body,
                                          [&](const ptx::Instruction& each) {
                                            return map_->slot_of(each) != kNoSlot && map_->slot_of(each) >= map_->body;
                                          }) -
                     source_.body.begin();
  }

  // With a debugger, the program goes on after `brkpt`.
  bool replace(const ptx::Instruction& instruction, Value guard) override {
    if (instruction.opcode != "brkpt") return false;
    follow(instruction);
    when(guard, [&] {
      builder_.when(call("debug.breakpoint", stop_at_breakpoint) == 0,
                    [&] { lift::raise(builder_, lift::FaultKind::kBreakpoint, instruction.position.line); });
    });
    return true;
  }

  void before_guard(const ptx::Instruction& instruction, const lift::Row& /*row*/) override {
    follow(instruction);
    if (map_ == nullptr || map_->frame.cells.empty()) return;
    // Selecting, and not just loading, leaves the register's flow visible to the search for spin loops.
    for (const ptx::DataFlow::Read& read : routine_.flow().reads(index_of(instruction))) {
      const auto cell = map_->frame.cells.find(read.variable);
      if (cell == map_->frame.cells.end() || source_.variables[read.variable].space != ptx::Space::kReg) continue;
      const Value held = read_register(read.variable);
      const Value shown = held.width() == 1 ? builder_.read_cell(frame_, ir::kU8, cell->second) != 0
                                            : builder_.read_cell(frame_, held.type(), cell->second);
      const Value is_changed = builder_.read_cell(frame_, ir::kU8, FrameLayout::kIsChanged) != 0;
      routine_.registers().write(routine_.register_of(read.variable), select(is_changed, shown, held));
    }
    routine_.registers().commit();
  }

  void after_inputs(const lift::Operands& in, const lift::Row& /*row*/) override {
    const std::string& opcode = in.instruction.opcode;
    if (std::ranges::any_of(in.instruction.operands,
                            [&](const auto& each) { return names_failure_record(routine_, each); }))
      call("debug.exception", raise_exception);
    if (opcode == "exit" || opcode == "ret") leave(opcode == "exit");
  }

  void after_instruction(const ptx::Instruction& instruction) override {
    if (map_ != nullptr && !map_->frame.cells.empty()) {
      for (const std::uint32_t variable : routine_.flow().writes(index_of(instruction))) {
        publish_register(variable);
        for (auto [each, end] = moves_by_register_.equal_range(variable); each != end; ++each) {
          const auto& [start, move] = *each->second;
          if (start <= position_of(instruction) && position_of(instruction) < move.end) make_move(move);
        }
      }
    }
    if (index_of(instruction) + 1 == first_in_body_) begin_body();
  }

  void before_end() override { leave(/*exits=*/false); }

 private:
  template <class Function, class... Arguments>
  Value call(std::string_view name, Function* function, Arguments... arguments) {
    return builder_.call_native(name, ir::NativeKind::kInstrumentation, function, builder_.block(),
                                builder_.thread_index(), arguments...);
  }

  void when(Value guard, const std::function<void()>& body) { guard.exists() ? builder_.when(guard, body) : body(); }

  std::uint32_t index_of(const ptx::Instruction& instruction) const { return &instruction - source_.body.data(); }

  Value read_register(std::uint32_t variable) {
    return routine_.registers().read(routine_.register_of(variable), lift::scalar_of(source_.variables[variable]));
  }

  void publish_register(std::uint32_t variable) {
    const auto cell = map_->frame.cells.find(variable);
    if (cell == map_->frame.cells.end() || source_.variables[variable].space != ptx::Space::kReg) return;
    const Value value = read_register(variable);
    builder_.write_cell(frame_, value.width() == 1 ? value.to(ir::kU8) : value, cell->second);
  }

  void make_move(const FrameLayout::Move& move) {
    const std::uint32_t cell = move.variable ? map_->frame.cells.at(*move.variable) : move.selector + 8;
    if (!move.variable) builder_.write_cell(frame_, builder_.u64(move.constant), cell);
    builder_.write_cell(frame_, builder_.u64(cell), move.selector);
  }

  void copy_into_frame(std::uint32_t parameter, std::uint32_t offset) {
    const std::optional<lift::Location> location = routine_.parameter_location(parameter, 0);
    for (std::uint64_t i = 0; i < source_.variables[parameter].size(); ++i) {
      const Value byte = location ? builder_.read_cell(location->address, ir::kU8, i)
                                  : builder_.load({Space::kLocal}, address_of(parameter) + i, ir::kU8, 1)[0];
      builder_.write_cell(frame_, byte, offset + i);
    }
  }

  Value address_of(std::uint32_t variable) { return routine_.address_of({ptx::Symbol::Kind::kLocal, variable}); }

  void fill_frame() {
    const layout::Frame& in_memory = routine_.program().plan.frames.at(&source_);
    for (const auto& [variable, cell] : map_->frame.cells) {
      const bool is_parameter = std::ranges::count(source_.parameters, variable) != 0;
      if (source_.variables[variable].space == ptx::Space::kReg) {
        if (is_parameter) publish_register(variable);
      } else if (source_.variables[variable].space == ptx::Space::kParam && !source_.is_kernel) {
        if (is_parameter) copy_into_frame(variable, cell);
      } else if (in_memory.offsets.contains(variable)) {
        builder_.write_cell(frame_, lift::generic_base(builder_, ptx::Space::kLocal) + address_of(variable), cell);
      } else if (is_parameter) {
        builder_.write_cell(frame_, lift::generic_base(builder_, ptx::Space::kParam) + address_of(variable), cell);
      }
    }
  }

  bool is_within(SlotId slot, SlotId call_site) const {
    while (slot != kNoSlot && slot != call_site) slot = program_.slots[slot].call_site;
    return slot == call_site;
  }

  // A thread passes the line of an inlined call on its way in, even if that line has no code of its own.
  void reach_with_call_sites(SlotId slot) {
    const SlotId call_site = slot != kNoSlot ? program_.slots[slot].call_site : kNoSlot;
    if (call_site != kNoSlot && !is_within(previous_, call_site)) reach_with_call_sites(call_site);
    const bool returns = slot != kNoSlot && slot != previous_ && !is_after_target_ && is_within(previous_, slot);
    returns ? call("debug.return", return_to_slot, builder_.u32(slot))
            : call("debug.reach", reach_slot, builder_.u32(slot));
  }

  void begin_body() {
    if (map_ == nullptr || first_in_body_ == source_.body.size() || std::exchange(has_begun_body_, true)) return;
    if (source_.is_kernel) {
      // All threads finish the prologue before one goes on, so that the debugger can show any of them.
      call("debug.place", place_in_slot,
           builder_.u32(map_->unit ? map_->slot_of(source_.body[first_in_body_]) : map_->body));
      builder_.yield();
    }
    if (!map_->unit) call("debug.reach", reach_slot, builder_.u32(map_->body));
  }

  void follow(const ptx::Instruction& instruction) {
    const std::uint32_t index = index_of(instruction);
    const SlotId slot = map_ != nullptr ? map_->slot_of(instruction) : kNoSlot;
    if (index == 0 && map_ != nullptr) fill_frame();
    if (map_ != nullptr) {
      for (auto [move, end] = map_->frame.moves.equal_range(position_of(instruction)); move != end; ++move)
        make_move(move->second);
    }
    const bool is_target = targets_.contains(index);
    if (index == first_in_body_ && !is_target) begin_body();
    is_after_target_ |= is_target;
    if (is_target || (slot != kNoSlot && (slot != previous_ || is_after_target_))) reach_with_call_sites(slot);
    if (slot == kNoSlot) return;
    previous_ = slot;
    is_after_target_ = false;
  }

  void leave(bool exits) {
    if (exits || source_.is_kernel) return void(call("debug.exit", leave_kernel));
    if (map_ == nullptr) return;
    if (map_->unit && map_->frame.result_bytes != 0) {
      const std::uint32_t result = source_.results[0];
      if (source_.variables[result].space != ptx::Space::kReg) {
        copy_into_frame(result, FrameLayout::kResult);
      } else if (const Value value = read_register(result); value.width() > 1) {
        builder_.write_cell(frame_, value, FrameLayout::kResult);
      }
    }
    call("debug.leave", leave_function);
  }

  const ProgramMap& program_;
  lift::Routine& routine_;
  ir::Builder& builder_;
  const ptx::Function& source_;
  const std::set<std::uint32_t> targets_;
  const FunctionMap* map_ = nullptr;  // Null if the debugger sees through the function.
  std::multimap<std::uint32_t, const std::pair<const PtxPosition, FrameLayout::Move>*> moves_by_register_;
  Value frame_;
  SlotId previous_ = kNoSlot;     // The latest slot in the PTX's order.
  bool is_after_target_ = false;  // A branch may have come from any other slot since.
  std::size_t first_in_body_ = 0;
  bool has_begun_body_ = false;
};

class DebugInstrumenter final : public lift::Instrumenter {
 public:
  explicit DebugInstrumenter(FindMap find_map) : find_map_(std::move(find_map)) {}

  std::string name() const override { return "debug"; }
  bool inflates_code() const override { return true; }

  HooksFactory begin_kernel(const lift::Program& program, lift::ParameterShadow /*shadow*/) const override {
    return [&map = find_map_(program.module)](lift::Routine& routine) {
      return std::make_unique<DebugHooks>(map, routine);
    };
  }

 private:
  FindMap find_map_;
};

}  // namespace

std::shared_ptr<const lift::Instrumenter> make_instrumenter(FindMap find_map) {
  return std::make_shared<DebugInstrumenter>(std::move(find_map));
}

}  // namespace twinwarp::sim::debug
