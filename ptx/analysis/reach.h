#pragma once

#include <functional>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// The kernel, and each function that it names, directly or through variables and other functions.
std::vector<const Function*> functions_reached(const Module& module, const Function& kernel, bool with_other_kernels);

// The operand, and each that is inside it.
void for_each_operand(const Operand& operand, const std::function<void(const Operand&)>& visit);

}  // namespace twinwarp::ptx
