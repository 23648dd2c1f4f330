#pragma once

#include <functional>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// Returns the kernel and each function that it refers to, directly or through variables and other functions.
std::vector<const Function*> functions_reached(const Module& module, const Function& kernel, bool with_other_kernels);

// Visits the operand, and each operand nested in it.
void for_each_operand(const Operand& operand, const std::function<void(const Operand&)>& visit);

}  // namespace twinwarp::ptx
