#include "backend_sim/schedule/passes.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BreakCriticalEdges.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>
#include "backend_sim/schedule/hidden_freezes.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule {
namespace {

// PassBuilder would register these too, but it links every pass that LLVM has.
class Analyses {
 public:
  Analyses() {
    add<llvm::PassInstrumentationAnalysis, llvm::AssumptionAnalysis, llvm::BasicAA, llvm::CycleAnalysis,
        llvm::DominatorTreeAnalysis, llvm::LazyValueAnalysis, llvm::LoopAnalysis, llvm::MemorySSAAnalysis,
        llvm::PostDominatorTreeAnalysis, llvm::ScalarEvolutionAnalysis, llvm::TargetIRAnalysis,
        llvm::TargetLibraryAnalysis>();
    functions_.registerPass([] {
      llvm::AAManager aliases;
      aliases.registerFunctionAnalysis<llvm::BasicAA>();
      return aliases;
    });
    functions_.registerPass([this] { return llvm::LoopAnalysisManagerFunctionProxy(loops_); });
    loops_.registerPass([this] { return llvm::FunctionAnalysisManagerLoopProxy(functions_); });
    loops_.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  }

  llvm::FunctionAnalysisManager& functions() { return functions_; }

 private:
  template <class... Analysis>
  void add() {
    (functions_.registerPass([] { return Analysis(); }), ...);
  }

  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
};

template <class... Pass>
void run(llvm::Function& function, Pass... pass) {
  Analyses analyses;
  llvm::FunctionPassManager passes;
  (passes.addPass(std::move(pass)), ...);
  passes.run(function, analyses.functions());
}

constexpr llvm::StringLiteral kHasNarrowedJoins = "twinwarp-narrowed-joins";

bool is_access(const llvm::User* user) { return llvm::isa<llvm::LoadInst, llvm::StoreInst>(user); }

// mem2reg in time proportional to each variable's live range. LLVM's own pass visits all later code for each variable.
void promote(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && llvm::isAllocaPromotable(variable) && llvm::all_of(variable->users(), is_access)) {
      variables.push_back(variable);
    }
  }
  // A read before any write would otherwise be poison, which spreads through masks. These stores are all inserted
  // first, since LLVM renumbers a block after each insertion.
  for (llvm::AllocaInst* variable : variables) {
    llvm::IRBuilder<>(variable->getNextNode())
        .CreateStore(llvm::UndefValue::get(variable->getAllocatedType()), variable);
  }
  for (llvm::AllocaInst* variable : variables) {
    llvm::SmallVector<llvm::Instruction*> accesses;
    for (llvm::User* user : variable->users()) accesses.push_back(llvm::cast<llvm::Instruction>(user));
    llvm::SSAUpdater updater;
    llvm::LoadAndStorePromoter(accesses, updater).run(accesses);
    variable->eraseFromParent();
  }
}

// Many passes take time by the square of a block's predecessors, as in an unrolled loop with a `break`. So the edges
// meet in a tree.
void narrow_joins(llvm::Function& function) {
  for (llvm::BasicBlock& join : function) {
    if (!join.hasNPredecessorsOrMore(tuning::kMaxEdgesAtJoin + 1) || !join.phis().empty()) continue;
    llvm::SmallSetVector<llvm::BasicBlock*, 8> sources(llvm::pred_begin(&join), llvm::pred_end(&join));
    for (std::vector<llvm::BasicBlock*> level(sources.begin(), sources.end());
         level.size() > tuning::kEdgesAtNarrowJoin;) {
      std::vector<llvm::BasicBlock*> funnels;
      for (std::size_t i = 0; i < level.size(); ++i) {
        if (i % tuning::kEdgesAtNarrowJoin == 0) {
          funnels.push_back(llvm::BasicBlock::Create(join.getContext(), "", &function, &join));
          llvm::IRBuilder<>(funnels.back()).CreateBr(&join);
        }
        level[i]->getTerminator()->replaceSuccessorWith(&join, funnels.back());
      }
      level = std::move(funnels);
    }
    function.addFnAttr(kHasNarrowedJoins);
  }
}

// SimplifyCFG would merge such a tree again.
struct SimplifyControlFlow : llvm::PassInfoMixin<SimplifyControlFlow> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    if (!function.hasFnAttribute(kHasNarrowedJoins)) return llvm::SimplifyCFGPass().run(function, analyses);
    return llvm::removeUnreachableBlocks(function) ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }
};

// ADCE also removes dead branches, in time quadratic in their number.
struct RemoveDeadCode : llvm::PassInfoMixin<RemoveDeadCode> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    if (function.size() <= tuning::kMaxBlocksForSroaPromotion) return llvm::ADCEPass().run(function, analyses);
    llvm::SetVector<const llvm::Instruction*> live;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (instruction.isTerminator() || instruction.mayHaveSideEffects()) live.insert(&instruction);
    }
    for (std::size_t i = 0; i < live.size(); ++i) {
      for (const llvm::Value* operand : live[i]->operand_values()) {
        if (const auto* source = llvm::dyn_cast<llvm::Instruction>(operand)) live.insert(source);
      }
    }
    std::vector<llvm::Instruction*> dead;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!live.contains(&instruction)) dead.emplace_back(&instruction)->dropAllReferences();
    }
    for (llvm::Instruction* instruction : dead) instruction->eraseFromParent();
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void simplify(llvm::Function& function) {
  if (function.size() > tuning::kMaxBlocksForSroaPromotion) {
    narrow_joins(function);
    promote(function);
  }
  run(function, llvm::SROAPass(llvm::SROAOptions::PreserveCFG), llvm::EarlyCSEPass(), SimplifyControlFlow(),
      llvm::InstSimplifyPass(), RemoveDeadCode());
}

bool is_irreducible(llvm::Function& function) {
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&function);
  return llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, llvm::LoopInfo(llvm::DominatorTree(function)));
}

void normalize_control_flow(llvm::Function& function) {
  run(function, llvm::LowerSwitchPass());
  if (is_irreducible(function)) {
    // FixIrreducible loses a phi's value if it redirects one edge of a branch whose other goes to an entry too.
    run(function, llvm::BreakCriticalEdgesPass(), llvm::FixIrreduciblePass());
  }
  run(function, llvm::LoopSimplifyPass(), llvm::LCSSAPass());
}

void promote_variables(llvm::Function& function) {
  promote(function);
  run(function, llvm::InstSimplifyPass(), RemoveDeadCode());
}

void optimize(llvm::Function& function) {
  std::optional<HiddenFreezes> hidden;
  if (function.getInstructionCount() > tuning::kMaxSegmentInstructions) hidden.emplace(function);
  run(function, llvm::SimplifyCFGPass(), llvm::EarlyCSEPass(/*UseMemorySSA=*/true),
      llvm::createFunctionToLoopPassAdaptor(llvm::LICMPass(llvm::LICMOptions()), /*UseMemorySSA=*/true),
      llvm::InstSimplifyPass(), llvm::SimplifyCFGPass(), RemoveDeadCode());
  if (hidden) hidden->restore();
}

void with_loop_analyses(llvm::Function& function,
                        const std::function<void(llvm::LoopInfo&, llvm::ScalarEvolution&)>& body) {
  Analyses analyses;
  body(analyses.functions().getResult<llvm::LoopAnalysis>(function),
       analyses.functions().getResult<llvm::ScalarEvolutionAnalysis>(function));
}

}  // namespace twinwarp::sim::schedule
