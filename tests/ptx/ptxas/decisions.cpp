// decisions FILE.ptx [PTXAS OPTIONS]: what the simulator makes of each unrounded sum, as lines of
// "sum FUNCTION PTX-LINE fused|apart", and each function's "bound FUNCTION REGISTERS".
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "ptx/analysis/register_pressure.h"
#include "ptx/parser/optimization.h"
#include "ptx/parser/parse.h"
#include "ptx/ptxas/contraction.h"

namespace ptx = twinwarp::ptx;

namespace {

// The generated kernels call no deeper.
std::uint32_t register_bound(const ptx::Module& module, const ptx::Function& kernel) {
  std::set functions = {&kernel};
  for (const ptx::Instruction& instruction : kernel.body) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.symbol.kind == ptx::Symbol::Kind::kFunction)
        functions.insert(&module.functions[operand.symbol.index]);
    }
  }
  return ptx::register_bound(ptx::peak_pressure(std::vector(functions.begin(), functions.end())));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) return 2;
  std::ostringstream text;
  text << std::ifstream(argv[1]).rdbuf();
  ptx::Module module =
      ptx::parse(ptx::with_optimization(text.str(), ptx::optimization_of(argc > 2 ? argv[2] : "")), argv[1]);
  for (ptx::Function& function : module.functions) {
    ptx::transform_as_ptxas(function);
    const ptx::Fusions fusions = ptx::find_fusions(function);
    std::cout << "bound " << function.name << ' ' << register_bound(module, function) << '\n';
    for (std::uint32_t index = 0; index < function.body.size(); ++index) {
      const ptx::Instruction& sum = function.body[index];
      const bool is_float = sum.mnemonic().find("f16") != std::string::npos || sum.has("f32") || sum.has("f64");
      if ((sum.opcode != "add" && sum.opcode != "sub") || !is_float || sum.has("rn")) continue;
      std::cout << "sum " << function.name << ' ' << sum.position.line
                << (fusions.contains(index) ? " fused\n" : " apart\n");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
