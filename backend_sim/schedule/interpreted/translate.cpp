#include "backend_sim/schedule/interpreted/translate.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "backend_sim/ir/lines.h"
#include "backend_sim/schedule/calls.h"
#include "backend_sim/schedule/canonical_nan.h"
#include "backend_sim/schedule/interpreted/arithmetic.h"
#include "backend_sim/schedule/interpreted/effects.h"
#include "backend_sim/schedule/look_ups.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/pauses.h"
#include "backend_sim/schedule/spins.h"
#include "backend_sim/schedule/waits.h"
#include "backend_sim/schedule/warp/block_order.h"
#include "backend_sim/schedule/warp/target.h"

namespace twinwarp::sim::schedule::interpreted {
namespace {

// What a call needs to know.
struct Callee {
  std::uint32_t entry = 0;
  unsigned depth = 0;  // Of the calls below it.
  std::vector<Register> parameters;
};

// What the functions of a kernel share.
struct Translation {
  const Callee& callee(llvm::Function& function);

  const LiftedKernel& kernel;
  bytecode::Program& program;
  ExecutionPlan plan{.schedule = Schedule::kWarp, .width = kWarpSize};
  std::uint32_t register_bytes = 0;
  std::map<const llvm::Function*, Callee> callees{};
  llvm::DenseMap<const llvm::Constant*, std::uint32_t> tables{};
};

class FunctionTranslator {
 public:
  FunctionTranslator(Translation& whole, llvm::Function& function)
      : whole_(whole),
        function_(function),
        loops_(llvm::DominatorTree(function)),
        order_(warp::BlockOrder(function, loops_).blocks()),
        registers_(function, order_, loops_, whole.register_bytes),
        out_(whole.program, registers_),
        effects_(out_, whole.program, whole.plan, whole.kernel.natives) {}

  void run(Callee& callee) {
    std::vector<Op>& ops = whole_.program.ops;
    callee.entry = ops.size();
    for (llvm::Argument& parameter : function_.args()) callee.parameters.push_back(registers_.of(&parameter));
    find_moves();
    llvm::DenseMap<const llvm::BasicBlock*, std::uint32_t> starts;
    for (llvm::BasicBlock* block : order_) {
      starts[block] = ops.size();
      for (llvm::Instruction& instruction : llvm::make_range(block->getFirstNonPHIIt(), block->end())) {
        registers_.begin_instruction();
        out_.set_line(ir::line_of(instruction));
        emit(instruction);
        registers_.end_instruction();
      }
    }
    // BlockOrder leaves out the blocks that only return.
    const auto start_of = [&](const llvm::BasicBlock* block) { return starts.lookup_or(block, end_of(block->back())); };
    for (const auto& [position, branch] : branches_) {
      ops[position].b = start_of(branch->getSuccessor(0));
      if (branch->isConditional()) ops[position].c = start_of(branch->getSuccessor(1));
    }
  }

 private:
  using Edge = std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>;
  using Words = llvm::SmallVector<std::uint32_t, 32>;

  // Asking a phi for one edge's value would take time by the number of its edges.
  void find_moves() {
    for (llvm::BasicBlock* block : order_) {
      for (llvm::PHINode& phi : block->phis()) {
        for (const llvm::Use& incoming : phi.incoming_values()) {
          auto& moves = moves_[{phi.getIncomingBlock(incoming), block}];
          if (moves.empty() || moves.back().first != &phi) moves.emplace_back(&phi, incoming.get());
        }
      }
    }
  }

  std::uint32_t end_of(const llvm::Instruction& terminator) const {
    const bool returns = llvm::isa<llvm::ReturnInst>(terminator) && &function_ != whole_.kernel.entry;
    return returns ? bytecode::kReturnPosition : bytecode::kExitPosition;
  }

  void emit(llvm::Instruction& instruction) {
    if (instruction.isTerminator()) return emit_terminator(instruction);
    if (llvm::Function* callee = lifted_callee(instruction)) return emit_call(instruction, whole_.callees.at(callee));
    if (effects_.try_emit(instruction)) return;
    if (instruction.mayWriteToMemory() && !llvm::isAssumeLikeIntrinsic(&instruction))
      throw warp::NotVectorizable("it has an effect that bytecode lacks");
    if (!registers_.is_used(instruction)) return;
    const llvm::Constant* table = table_of(instruction);
    table != nullptr ? emit_look_up(instruction, llvm::cast<llvm::ConstantDataVector>(*table))
                     : emit_arithmetic(out_, instruction);
  }

  void emit_look_up(llvm::Instruction& look_up, const llvm::ConstantDataVector& table) {
    const auto rows = static_cast<std::uint32_t>(table.getNumElements());
    const auto [known, is_new] = whole_.tables.try_emplace(&table, whole_.program.lists.size());
    for (std::uint32_t i = 0; is_new && i < rows; ++i) whole_.program.lists.push_back(table.getElementAsInteger(i));
    out_.emit(
        {bytecode::look_up(), out_.result(look_up), out_.operand(look_up.getOperand(1)), known->second, rows - 1});
  }

  Register emit_copy(Register to, llvm::Value* value) {
    constexpr Type kBySize[] = {Type::kU32, Type::kU64, Type::kU128};
    const Type type = kBySize[lane_bytes(lane_type_of(value->getType())) / 8];
    return out_.emit({unary(bytecode::Unary::kCopy, type), to, out_.operand(value)});
  }

  void emit_call(llvm::Instruction& call, const Callee& callee) {
    // The first parameter is only passed on.
    for (unsigned i = 1; i < callee.parameters.size(); ++i) emit_copy(callee.parameters[i], call.getOperand(i));
    out_.emit({.run = control(bytecode::Control::kCall), .b = callee.entry});
  }

  void append_moves(const llvm::BasicBlock& from, const llvm::BasicBlock& to, Words& list) {
    const std::size_t count = list.size();
    list.push_back(0);
    const auto moves = moves_.find({&from, &to});
    if (moves == moves_.end()) return;
    for (const auto& [phi, value] : moves->second) {
      const auto* other = llvm::dyn_cast<llvm::PHINode>(without_copies(value));
      if (other == phi || !registers_.is_used(*phi)) continue;
      const Type type = lane_type_of(phi->getType());
      // All of a block's phis change at once.
      const bool is_overwritten = other != nullptr && other->getParent() == &to;
      list.append({out_.result(*phi), is_overwritten ? emit_copy(out_.temporary(type), value) : out_.operand(value),
                   lane_bytes(type)});
      ++list[count];
    }
  }

  void emit_terminator(llvm::Instruction& terminator) {
    Op op{.run = control(bytecode::Control::kJump)};
    Words list;
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
      for (unsigned i = 0; i < branch->getNumSuccessors(); ++i)
        append_moves(*branch->getParent(), *branch->getSuccessor(i), list);
      if (branch->isConditional())
        op = {.run = control(bytecode::Control::kBranch), .a = out_.operand(branch->getCondition())};
      branches_.emplace_back(whole_.program.ops.size(), branch);
    } else {
      list.push_back(0);
      op.b = end_of(terminator);
    }
    op.d = out_.add_list(list);
    op.immediate = out_.take_work() + 1 + list.size() / 3;
    out_.emit(op, 0);
    whole_.plan.size += op.immediate;
  }

  Translation& whole_;
  llvm::Function& function_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> order_;
  Registers registers_;
  Assembler out_;
  EffectEmitter effects_;
  llvm::DenseMap<Edge, llvm::SmallVector<std::pair<llvm::PHINode*, llvm::Value*>, 2>> moves_;
  std::vector<std::pair<std::size_t, const llvm::BranchInst*>> branches_;
};

// A function's callees come first. No function is active twice, so each has registers of its own.
const Callee& Translation::callee(llvm::Function& function) {
  const auto [known, is_new] = callees.try_emplace(&function);
  Callee& own = known->second;
  if (!is_new) return own;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::Function* called = lifted_callee(instruction)) own.depth = std::max(own.depth, callee(*called).depth + 1);
  }
  if (own.depth > bytecode::kMaxCallDepth) throw warp::NotVectorizable("its calls are nested too deeply");
  FunctionTranslator(*this, function).run(own);
  return own;
}

// The same steps as for the compiled warp schedule, so that both interleave threads alike.
void prepare(LiftedKernel& kernel) {
  const std::vector<llvm::Function*> functions = lifted_functions(*kernel.entry->getParent());
  for (llvm::Function* function : functions) {
    simplify(*function);
    lower_canonical_nans(*function);
    normalize_control_flow(*function);
  }
  yield_in_polling_loops(functions);
  add_pauses(functions);
  add_spin_reports(functions, kernel.natives);
}

}  // namespace

ExecutionPlan translate(LiftedKernel& kernel, bytecode::Program& program) {
  prepare(kernel);
  static_assert(bytecode::kExitPosition == 0 && bytecode::kReturnPosition == 1);
  program.ops = {{control(bytecode::Control::kExit)}, {control(bytecode::Control::kReturn)}};
  program.lines.resize(program.ops.size());
  Translation whole{kernel, program};
  program.entry = whole.callee(*kernel.entry).entry;
  program.control_offset = bytes_through_rows(whole.plan);
  whole.plan.frame_bytes = bytecode::frame_bytes(program.control_offset, whole.register_bytes);
  return std::move(whole.plan);
}

}  // namespace twinwarp::sim::schedule::interpreted
