// Flow-insensitive data dependences between the registers and variables of a function.
#pragma once

#include <map>
#include <set>
#include <span>

#include "backend_sim/check/instrument/rule_table.h"

namespace twinwarp::sim::check::instrument {

using Symbols = std::set<std::pair<ptx::Symbol::Kind, std::uint32_t>>;

void add_symbols(Symbols& symbols, const ptx::Operand& operand);
Symbols symbols_in(std::span<const ptx::Operand> operands);
bool overlap(const Symbols& few, const Symbols& many);

// A load's result depends on its address.
class DependenceGraph {
 public:
  explicit DependenceGraph(const RuleTable& rules);

  Symbols with_inputs(Symbols symbols) const { return follow(std::move(symbols), inputs_); }
  Symbols with_results(Symbols symbols) const { return follow(std::move(symbols), results_); }

 private:
  using Edges = std::multimap<Symbols::value_type, Symbols::value_type>;

  static Symbols follow(Symbols symbols, const Edges& edges);

  Edges inputs_, results_;
};

}  // namespace twinwarp::sim::check::instrument
