// How often threads ran each instruction of a function, as the PTX has it.
#pragma once

#include <span>

#include "ptx/syntax/module.h"

namespace twinwarp::internal::coverage {

struct Executions {
  explicit Executions(const ptx::Function& function) : threads(function.body.size()) {}

  // Adds the function's counters in one kernel, and returns those that follow them.
  std::span<const std::uint64_t> add(const ptx::Function& function, std::span<const std::uint64_t> words);
  // The threads that left a conditional branch by each of its ways: past it and then to its target, or as a `brx` lists
  // them.
  std::vector<std::uint64_t> ways_of(const ptx::Function& function, std::uint32_t branch) const;

  std::vector<std::uint64_t> threads;                       // By instruction.
  std::map<std::uint32_t, std::vector<std::uint64_t>> own;  // The branches' own counters, by instruction.
};

}  // namespace twinwarp::internal::coverage
