// From a kernel's PTX to code that the device can call. No LLVM type shows here.
#pragma once

#include <memory>
#include <string>

#include "backend_sim/abi/strand.h"
#include "backend_sim/jit/effort.h"
#include "backend_sim/lift/lift.h"
#include "core/backend_api/code_cache.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

struct KernelSource {
  const ptx::Module& module;
  const ModuleLayout& layout;
  const ptx::Function& function;
  KernelFootprint footprint;
  const backend::CodeCache* cache = nullptr;
  std::string_view module_digest;  // Of the module's text. With a cache, it must be there.
  Probes probes;
};

std::string digest_of(std::string_view text);

struct Executable {
  // The PTX line of the access or the call at this address of its code, and then those of its inlined callers.
  std::vector<unsigned> lines_at(const void* program_counter) const;

  Plan plan;
  std::shared_ptr<void> entry;    // A WarpEntry or a ThreadEntry, as the plan says. It owns the code.
  std::uint64_t stack_bytes = 0;  // With no recursion, the most that its frames take.
  std::string object_file;        // For its line table.
};

// Both throw Error for PTX that the simulator cannot run, and may be called from several threads at once.

Executable compile_for_threads(const KernelSource& source, Effort effort);

// With no entry, `refusal` says why the warp schedule cannot take the kernel.
Executable compile_for_warps(const KernelSource& source, Dim3 block, Effort effort, std::string& refusal);

// The kernel's lifted IR, from which both schedules start.
std::string show_lifted(const KernelSource& source);

}  // namespace twinwarp::sim
