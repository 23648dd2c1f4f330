#include "frontends/cli/process/supervisor.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <vector>

#include "frontends/cli/options/command.h"
#include "frontends/cli/process/group_witness.h"

namespace twinwarp::cli::process {
namespace {

// The other signals cannot be caught, or concern our own faults and children.
constexpr int kForwardedSignals[] = {SIGHUP,  SIGINT,  SIGQUIT,   SIGABRT, SIGTERM, SIGUSR1, SIGUSR2,  SIGALRM,
                                     SIGPIPE, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGWINCH, SIGURG};
constexpr int kJobControlSignals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

std::atomic<pid_t> child = 0;
std::atomic<const GroupWitness*> witness = nullptr;
std::atomic<bool> was_told_to_stop = false;
struct sigaction former_actions[NSIG];

bool is_terminal_stop(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

std::vector<int> forwarded_signals() {
  std::vector<int> signals(std::begin(kForwardedSignals), std::end(kForwardedSignals));
  signals.insert(signals.end(), std::begin(kJobControlSignals), std::end(kJobControlSignals));
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
  return signals;
}

void forward_signal(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t target = child;
  if (target == 0) return;
  const int error = errno;
  if (is_terminal_stop(signal) || signal == SIGCONT) was_told_to_stop = signal != SIGCONT;
  const bool has_it_already = witness.load()->has_seen(signal) && getpgid(target) == getpgrp();
  if (!has_it_already) info->si_code == SI_QUEUE ? sigqueue(target, signal, info->si_value) : kill(target, signal);
  errno = error;
}

void forward_signals() {
  struct sigaction action = {};
  action.sa_sigaction = forward_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  for (const int signal : forwarded_signals()) sigaction(signal, &action, &former_actions[signal]);
}

// Raises the signal with its default action.
void raise_by_default(int signal) {
  const struct sigaction by_default = {};
  struct sigaction ours = {};
  sigaction(signal, &by_default, &ours);
  std::raise(signal);
  sigaction(signal, &ours, nullptr);
}

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// The child must not return into our own code, which would write a second report.
[[noreturn]] void start_child(const Program& program, const sigset_t& mask) {
  // SIGKILL is the one fatal signal that we cannot forward.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  try {
    exec_program(program);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: %s\n", error.what());
  }
  _exit(kFailure);
}

}  // namespace

void exec_program(const Program& program) {
  std::vector<char*> arguments;
  arguments.reserve(program.words.size() + 1);
  for (const std::string& word : program.words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  if (program.prints_to_standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
  execv(program.file.c_str(), arguments.data());
  throw_errno("cannot run '" + program.file.string() + "'");
}

int supervise(const Program& program) {
  // If SIGCHLD were ignored, there would be no status to wait for.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigset_t mask;
  sigfillset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, &mask);
  const pid_t started = fork();
  if (started < 0) throw_errno("cannot start a process");
  if (started == 0) {
    std::signal(SIGCHLD, on_child);
    start_child(program, mask);
  }
  const GroupWitness group;
  witness = &group;
  child = started;
  forward_signals();
  // The program may wait for a signal that it inherits as blocked.
  sigemptyset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);

  int status = 0;
  bool has_status = false;
  while ((has_status = TEMP_FAILURE_RETRY(waitpid(started, &status, WUNTRACED)) > 0) && WIFSTOPPED(status)) {
    // Whoever stops the program by its pid will continue only the program, so we must not stop then.
    if (was_told_to_stop.exchange(false) || is_terminal_stop(WSTOPSIG(status))) raise_by_default(WSTOPSIG(status));
  }
  child = 0;
  if (!has_status) throw_errno("cannot wait for '" + program.file.string() + "'");
  for (const int signal : kJobControlSignals) sigaction(signal, &former_actions[signal], nullptr);
  return status;
}

void stop_forwarding_signals() {
  for (const int signal : forwarded_signals()) sigaction(signal, &former_actions[signal], nullptr);
}

int propagate_status(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  // A core dump of ours would replace the program's.
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  raise_by_default(signal);
  return 128 + signal;
}

}  // namespace twinwarp::cli::process
