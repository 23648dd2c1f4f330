#include "core/coverage/executions.h"

#include <algorithm>

#include "ptx/counting/layout.h"
#include "ptx/ptxas/contraction.h"

namespace twinwarp::internal::coverage {

// The simulator has counted the function as ptxas would transform it, which may copy an instruction.
std::span<const std::uint64_t> Executions::add(const ptx::Function& function, std::span<const std::uint64_t> words) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> by_position;
  for (const ptx::Instruction& instruction : function.body)
    by_position.try_emplace({instruction.position.line, instruction.position.column},
                            &instruction - function.body.data());
  ptx::Function transformed = function;
  ptx::transform_as_ptxas(transformed);
  const ptx::CounterLayout counted = lay_out_coverage(transformed);
  std::vector<std::uint64_t> sums(function.body.size());
  std::vector<unsigned> copies(function.body.size());
  for (std::size_t at = 0; at < transformed.body.size(); ++at) {
    const auto original = by_position.find({transformed.body[at].position.line, transformed.body[at].position.column});
    if (original == by_position.end()) continue;
    const ptx::CounterLayout::Place& place = counted.places[at];
    sums[original->second] += words[place.run];
    ++copies[original->second];
    if (place.own_words == 0) continue;
    std::vector<std::uint64_t>& ways = own[original->second];
    ways.resize(place.own_words);
    std::ranges::transform(ways, words.subspan(place.own), ways.begin(), std::plus());
  }
  for (std::uint32_t at = 0; at < function.body.size(); ++at) {
    // Unrolling leaves out some of a loop's back edges. Such a loop has one entry and one exit.
    const ptx::Instruction& instruction = function.body[at];
    const bool is_copied_branch = copies[at] > 1 && instruction.opcode == "bra";
    threads[at] +=
        sums[is_copied_branch ? std::min(at, function.labels[instruction.operands[0].symbol.index].instruction) : at];
  }
  return words.subspan(counted.words);
}

std::vector<std::uint64_t> Executions::ways_of(const ptx::Function& function, std::uint32_t branch) const {
  const ptx::Instruction& instruction = function.body[branch];
  const auto counted = own.find(branch);
  std::vector<std::uint64_t> ways = counted != own.end() ? counted->second : std::vector<std::uint64_t>();
  ways.resize(ptx::coverage_words_of(function, instruction));
  if (instruction.guard) ways.push_back(threads[branch] - std::min(ways[0], threads[branch]));
  return ways;
}

}  // namespace twinwarp::internal::coverage
