// Starts the program, and forwards signals and job control between it and our parent.
#pragma once

#include "frontends/cli/process/program.h"

namespace twinwarp::cli::process {

// Replaces this process with the program.
[[noreturn]] void exec_program(const Program& program);

// Runs the program in a child, and returns its wait status. The child receives each signal sent to us or to our process
// group exactly once. When job control stops the child, we stop too.
int supervise(const Program& program);
// Restores the earlier signal actions. Until then, forwarded signals are ignored once the child has ended.
void stop_forwarding_signals();

// Returns the child's exit status, or raises the signal that killed it.
int propagate_status(int wait_status);

}  // namespace twinwarp::cli::process
