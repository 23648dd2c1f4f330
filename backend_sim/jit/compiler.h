// Compiles a kernel's PTX to code that the device can run. This interface exposes no LLVM type.
#pragma once

#include <memory>
#include <string>

#include "backend_sim/abi/strand.h"
#include "backend_sim/bytecode/program.h"
#include "backend_sim/jit/kernel_source.h"
#include "backend_sim/jit/tier.h"

namespace twinwarp::sim::jit {

struct Executable {
  // The PTX line of the access or call at this address, followed by the lines of the calls that it is inlined into.
  std::vector<unsigned> lines_at(const void* program_counter) const;
  // The code may have been made for the same kernel at another place in a module. This moves one of its lines.
  unsigned line_in(const KernelSource& source, unsigned line) const;

  ExecutionPlan plan;
  bool is_quick = false;
  std::shared_ptr<void> entry;             // A WarpEntry or a ThreadEntry, as the plan says. It owns the code.
  bytecode::Program program;               // If there is no entry.
  std::uint64_t stack_bytes = 0;           // The maximum stack use, not counting recursion.
  std::string object_file;                 // Kept for its line table.
  std::string refusal;                     // Why the warp schedule, if it was asked for, cannot run the kernel.
  std::vector<std::uint32_t> first_lines;  // Of KernelPlan::functions, when the code was made.
};

using SharedExecutable = std::shared_ptr<const Executable>;

// One kernel's way to one tier. The steps may run on different threads, and several compilations at once.
class Compilation {
 public:
  Compilation(const KernelSource& source, Tier tier);
  ~Compilation();

  // The code, if this process or the disk cache has it.
  SharedExecutable find() const;
  // Throws Error for PTX that the simulator cannot run. No later step refuses a kernel.
  void lift();
  // Lifts too, unless that has happened. The result has another tier if this one cannot run the kernel.
  SharedExecutable finish();

 private:
  struct Lifted;

  template <class Step>
  auto guarded(const Step& step);

  const KernelSource& source_;
  Tier tier_;
  std::string key_;
  std::unique_ptr<Lifted> lifted_;
};

// The kernel's lifted IR, from which both schedules start.
std::string show_lifted(const KernelSource& source);

}  // namespace twinwarp::sim::jit
