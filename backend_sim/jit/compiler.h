// Compiles a kernel's PTX to code that the device can call. This interface exposes no LLVM type.
#pragma once

#include <memory>
#include <string>

#include "backend_sim/abi/strand.h"
#include "backend_sim/jit/effort.h"
#include "backend_sim/jit/kernel_source.h"

namespace twinwarp::sim::jit {

std::string digest_of(std::string_view text);

struct Executable {
  // The PTX line of the access or call at this address, followed by the lines of the calls that it is inlined into.
  std::vector<unsigned> lines_at(const void* program_counter) const;

  ExecutionPlan plan;
  std::shared_ptr<void> entry;    // A WarpEntry or a ThreadEntry, as the plan says. It owns the code.
  std::uint64_t stack_bytes = 0;  // The maximum stack use, not counting recursion.
  std::string object_file;        // Kept for its line table.
};

// Both throw Error for PTX that the simulator cannot run, and may be called from several threads at once.

Executable compile_for_threads(const KernelSource& source, Effort effort);

// If the result has no entry, `refusal` says why the warp schedule cannot run the kernel.
Executable compile_for_warps(const KernelSource& source, Dim3 block, Effort effort, std::string& refusal);

// The kernel's lifted IR, from which both schedules start.
std::string show_lifted(const KernelSource& source);

}  // namespace twinwarp::sim::jit
