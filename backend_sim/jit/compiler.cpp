#include "jit/compiler.h"

#include <fmt/core.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "jit/host.h"
#include "jit/object_code.h"
#include "schedule/passes.h"
#include "schedule/schedule.h"

namespace twinwarp::sim {
namespace {

template <class Scheduler>
Executable compile(const KernelSource& source, const Scheduler& schedule) {
  llvm::LLVMContext context;
  llvm::Module module("kernel", context);
  CodeGenerator generator(module);
  LiftedKernel lifted = lift_kernel(source.module, source.layout, source.function, module);
  Plan plan = schedule(lifted);

  // Code generation would crash on a mistake of ours, or make something of it.
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw Error({.code = Code::kUnknown,
                 .cause = fmt::format("the simulator made invalid code of kernel '{}': {}", source.function.name,
                                      problems.substr(0, 1000)),
                 .remedy = "This is a fault in twinwarp. Please report it, and try the other TWINWARP_SCHEDULE."});
  }
  return {std::move(plan), generator.load(kEntryName, lifted.natives)};
}

}  // namespace

Executable compile_for_threads(const KernelSource& source) { return compile(source, schedule_threads); }

Executable compile_for_warps(const KernelSource& source, Dim3 block, std::string& refusal) {
  const WarpTarget target{block, source.footprint, host_vector_unit()};
  try {
    return compile(source, [&](LiftedKernel& lifted) { return schedule_warps(lifted, target); });
  } catch (const NotVectorizable& reason) {
    refusal = reason.what();
    return {};
  }
}

std::string show_lifted(const KernelSource& source) {
  llvm::LLVMContext context;
  llvm::Module module(source.function.name, context);
  const CodeGenerator generator(module);
  lift_kernel(source.module, source.layout, source.function, module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) tidy(function);
  }
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace twinwarp::sim
