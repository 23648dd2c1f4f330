#include "backend_sim/lift/lift.h"

#include <fmt/format.h>

#include "backend_sim/lift/routine.h"

namespace twinwarp::sim {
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

LiftedKernel lift_kernel(const ptx::Module& module, const ModuleLayout& layout, const ptx::Function& kernel,
                         llvm::Module& into, Probes probes) {
  if (module.address_size != 64) {
    throw Error({.code = Code::kNotSupported,
                 .cause = fmt::format("kernel '{}' of {} has 32-bit addresses", kernel.name, module.name),
                 .remedy = "Put `.address_size 64` after the `.target` line, or compile for a 64-bit host."});
  }
  const KernelPlan plan(module, kernel);
  Builder builder(into);
  const auto variables = probes.checks ? std::make_unique<Variables>(module, layout, plan) : nullptr;
  Program program{module, layout, kernel, plan, builder, variables.get(), probes.loops};
  for (const ptx::Function* function : plan.functions) program.functions[function] = declare(builder, *function);
  for (const ptx::Function* function : plan.functions) Routine(program, *function).lift();
  return {program.functions.at(&kernel), builder.take_natives()};
}

}  // namespace twinwarp::sim
