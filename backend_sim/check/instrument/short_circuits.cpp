#include "backend_sim/check/instrument/short_circuits.h"

#include <set>

#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/table/form.h"

namespace twinwarp::sim::check::instrument {
namespace {

std::optional<std::uint32_t> target_of(const ptx::Function& function, const ptx::Instruction& branch) {
  if (rule_of(branch) != ShadowRule::kBranch || branch.operands[0].symbol.kind != ptx::Symbol::Kind::kLabel) return {};
  return function.labels[branch.operands[0].symbol.index].instruction;
}

// Whether running the instructions early changes nothing but temporaries of their own.
bool may_run_early(Routine& routine, std::uint32_t begin, std::uint32_t end) {
  const ptx::DataFlow& flow = routine.flow();
  std::set<std::uint32_t> read;
  for (std::uint32_t index = begin; index < end; ++index) {
    const ptx::Instruction& instruction = routine.source().body[index];
    const std::optional<Match> match = table::find_form(instruction);
    if (!match || match->row->effect != Effect::kPure || match->row->fit == Fit::kEachHalf || instruction.guard ||
        instruction.has("cc") || flow.is_merged(index))
      return false;
    for (const ptx::DataFlow::Read& input : flow.reads(index)) read.insert(input.variable);
    if (std::ranges::any_of(flow.writes(index), [&](std::uint32_t result) { return read.contains(result); }))
      return false;
  }
  return true;
}

}  // namespace

// The code is `@p bra JOIN; bra RIGHT; RIGHT: ...; mov.pred result, right; bra JOIN; JOIN:`.
Value short_circuit_matters(Routine& routine, const ptx::Instruction& branch) {
  const ptx::Function& function = routine.source();
  const std::vector<ptx::Instruction>& body = function.body;
  const auto begin = static_cast<std::uint32_t>(&branch - body.data() + 2);
  const std::uint32_t join = target_of(function, branch).value_or(0);
  const auto jumps = [&](std::uint32_t from, std::uint32_t to) {
    return !body[from].guard && target_of(function, body[from]) == to;
  };
  if (join < begin + 2 || !jumps(begin - 1, begin) || !jumps(join - 1, join)) return {};
  const ptx::Instruction& last = body[join - 2];
  if (rule_of(last) != ShadowRule::kMove || !last.has("pred") || last.guard || !may_run_early(routine, begin, join - 2))
    return {};

  for (std::uint32_t index = begin; index < join - 2; ++index) {
    const Match match = table::match_form(body[index]);
    const Operands in = read_operands(routine, body[index], match);
    write_results(in, match, match.row->lift(in));
    routine.registers().commit();
  }
  return read_operand(routine, last.operands[0], kBool) ^ read_operand(routine, last.operands[1], kBool);
}

}  // namespace twinwarp::sim::check::instrument
