#include "backend_sim/lift/kernel/lift_kernel.h"

#include <fmt/format.h>
#include "backend_sim/lift/kernel/function_lifter.h"

namespace twinwarp::sim::lift::kernel {
namespace {

llvm::Function* declare(Builder& builder, const ptx::Function& function) {
  std::vector<Scalar> parameters = {kPointer};
  if (!function.is_kernel) {
    parameters.push_back(kU64);
    parameters.insert(parameters.end(), function.results.size() + function.parameters.size(), kPointer);
  }
  // The prefix keeps LLVM from taking a function called `sqrt` or `free` for the C library's.
  return builder.declare("ptx." + function.name, parameters, !function.is_kernel);
}

}  // namespace

LiftedKernel lift_kernel(const Source& source, llvm::Module& into) {
  const ptx::Module& module = source.module;
  const ptx::Function& kernel = *source.plan.functions.front();
  if (module.address_size != 64) {
    throw Error({.code = Code::kNotSupported,
                 .cause = fmt::format("kernel '{}' of {} has 32-bit addresses", kernel.name, module.name),
                 .remedy = "Put `.address_size 64` after the `.target` line, or compile for a 64-bit host."});
  }
  Builder builder(into);
  Program program{module, source.layout, kernel, source.plan, builder, source.model, 0};
  std::vector<Instrumenter::HooksFactory> instrumenters;
  for (const auto& instrumenter : source.instrumenters) {
    instrumenters.push_back(instrumenter->begin_kernel(program, {program.parameter_shadow_scale}));
    program.parameter_shadow_scale += instrumenter->parameter_shadow_scale();
  }
  for (const ptx::Function* function : source.plan.functions) program.functions[function] = declare(builder, *function);
  for (const ptx::Function* function : source.plan.functions)
    lift_function(program, *function, instrumenters, source.notes_loops);
  return {program.functions.at(&kernel), builder.take_natives()};
}

}  // namespace twinwarp::sim::lift::kernel
