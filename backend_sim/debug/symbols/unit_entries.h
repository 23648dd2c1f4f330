// Reads a PTX debug unit's types, functions and variables, and moves them to the puppet.
#pragma once

#include <set>

#include "backend_sim/debug/symbols/entries.h"
#include "backend_sim/debug/symbols/placement.h"

namespace twinwarp::sim::debug {

// Adds the unit's entries to `root`, and each function that they describe to `described`. It lays out those functions'
// frames. What is malformed is left out.
void add_unit_entries(ProgramMap& program, std::size_t unit, const Placement& placement, Entry& root,
                      std::set<const FunctionMap*>& described);

// Whether gdb should show a function by this symbol, demangled, and not by its plain name.
bool is_readable_symbol(std::string_view symbol);

}  // namespace twinwarp::sim::debug
