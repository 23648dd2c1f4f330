// PTX lines, kept as LLVM debug locations. They end up in the object's line table, and so cost nothing at run time.
#pragma once

namespace llvm {
class DISubprogram;
class Instruction;
class Module;
}  // namespace llvm

namespace twinwarp::sim::ir {

// Until `finish_lines`, one scope serves all of a module's functions, so that code can move between them.
llvm::DISubprogram* new_line_scope(llvm::Module& module);

// Returns 0 if the instruction has no line.
unsigned line_of(const llvm::Instruction& instruction);

// The last step before code generation. It keeps only the lines of instructions that can fault.
void finish_lines(llvm::Module& module);

}  // namespace twinwarp::sim::ir
