#include "backend_sim/ir/lines.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace twinwarp::sim::ir {
namespace {

class LineFinisher {
 public:
  explicit LineFinisher(llvm::Function& function) : own_(new_line_scope(*function.getParent())) {
    function.setSubprogram(own_);
    for (llvm::BasicBlock& block : function) finish(block);
  }

 private:
  // An instruction takes the line of the access before it, since code generation may fold that access into it.
  void finish(llvm::BasicBlock& block) {
    llvm::DebugLoc latest = llvm::DILocation::get(block.getContext(), 0, 0, own_);
    for (llvm::Instruction& instruction : block) {
      if (instruction.mayReadOrWriteMemory() && line_of(instruction) != 0) latest = moved(*instruction.getDebugLoc());
      instruction.setDebugLoc(latest);
    }
  }

  // Only the outermost of a chain of inlined calls lies in the function itself.
  llvm::DILocation* moved(const llvm::DILocation& place) {
    const llvm::DILocation* call = place.getInlinedAt();
    if (call == nullptr) return llvm::DILocation::get(own_->getContext(), place.getLine(), 0, own_);
    return llvm::DILocation::get(own_->getContext(), place.getLine(), 0, place.getScope(), moved(*call));
  }

  llvm::DISubprogram* own_;
};

}  // namespace

llvm::DISubprogram* new_line_scope(llvm::Module& module) {
  const auto units = module.debug_compile_units();
  llvm::DICompileUnit* unit = units.empty() ? nullptr : *units.begin();
  llvm::DIBuilder builder(module, /*AllowUnresolved=*/false, unit);
  if (unit == nullptr) {
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
    unit = builder.createCompileUnit(llvm::DISourceLanguageName(llvm::dwarf::DW_LANG_C), builder.createFile("ptx", ""),
                                     "", true, "", 0, "", llvm::DICompileUnit::LineTablesOnly);
  }
  llvm::DISubprogram* scope = builder.createFunction(unit, "", "", unit->getFile(), 0, builder.createSubroutineType({}),
                                                     0, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  builder.finalize();
  return scope;
}

unsigned line_of(const llvm::Instruction& instruction) {
  return instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0;
}

void finish_lines(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) LineFinisher{function};
  }
}

}  // namespace twinwarp::sim::ir
