// Accesses that race or stray by the letter, and that correct programs make.
#pragma once

#include <map>
#include <set>

#include "ptx/syntax/module.h"

namespace twinwarp::sim {

// Plain loads that an atomic confirms: `old = *p` ahead of a compare-and-swap, or `if (x < *p)` ahead of a minimum.
std::set<const ptx::Instruction*> find_guesses(const ptx::Module& module, const ptx::Function& function);

// Loads and atomics whose address is rounded down to a word, which is how a byte or a half is updated atomically. Each
// has the operand that was rounded.
std::map<const ptx::Instruction*, const ptx::Operand*> find_widened(const ptx::Function& function);

}  // namespace twinwarp::sim
