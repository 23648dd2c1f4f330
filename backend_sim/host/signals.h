#pragma once

#include <csignal>
#include <initializer_list>

namespace twinwarp::sim::host {

constexpr int kInterruptSignal = SIGSTKFLT;  // Linux never raises it.

// Each of the simulator's threads calls this, so that the program's signals go to the program's threads.
inline void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) sigdelset(&signals, fault);
  sigdelset(&signals, kInterruptSignal);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace twinwarp::sim::host
