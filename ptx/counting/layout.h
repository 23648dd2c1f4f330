// Which counters a function has. The simulator adds to them, and another process may read them.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

// A run is a basic block, or a part of one that ends in a call: a thread that starts it reaches its end.
struct CounterLayout {
  struct Place {
    bool starts_run = false, ends_run = false;
    std::uint32_t run = 0;  // The first word of the instruction's run.
    std::uint32_t own = 0, own_words = 0;
  };

  std::vector<Place> places;  // By instruction.
  std::uint32_t words = 0;
};

// Whether threads may leave the instruction in several ways.
bool is_conditional_branch(const Instruction& instruction);

// A guarded branch has a word for the threads that pass it by, and a `brx` one for each of its targets.
std::uint32_t coverage_words_of(const Function& function, const Instruction& instruction);
// A run has one word, for its threads.
CounterLayout lay_out_coverage(const Function& function);

// The profile's words for a run.
struct RunCounters {
  std::uint64_t warps, lanes;
  std::uint64_t divergent;  // Those of the warps that its last instruction has split.
};

// The profile's words for an instruction that accesses memory.
struct AccessCounters {
  // The units are sectors or wavefronts. The excess is what the same bytes would not need in the best layout.
  struct Traffic {
    std::uint64_t requests, units, excess;
  };

  Traffic global, shared;
  std::uint64_t local_requests, constant_requests;
};

// A kernel's last word in the profile counts the blocks in which the simulator had to regroup threads into warps.
constexpr std::uint32_t kProfileTrailerWords = 1;

CounterLayout lay_out_profile(const Function& function);

}  // namespace twinwarp::ptx
