// Starts the program, and stands between it and whoever started us.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "command.h"
#include "run.h"

namespace twinwarp::cli {
namespace {

constexpr int kForwardedSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

std::atomic<pid_t> child = 0;
struct sigaction former_actions[NSIG];

// A signal from the terminal has reached the child already.
void forward_signal(int signal, siginfo_t* info, void* /*context*/) {
  const pid_t target = child;
  if (target != 0 && info->si_code != SI_KERNEL) kill(target, signal);
}

// Gives the mask as it was.
sigset_t hold_signals() {
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (const int signal : kForwardedSignals) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

void forward_signals() {
  struct sigaction action = {};
  action.sa_sigaction = forward_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : kForwardedSignals) sigaction(signal, &action, &former_actions[signal]);
}

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// The child must not return into our own code, which would write a second report.
[[noreturn]] void start_child(const Program& program, const sigset_t& mask) {
  // The one signal that we cannot forward.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  try {
    become(program);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: %s\n", error.what());
  }
  _exit(kFailure);
}

}  // namespace

void become(const Program& program) {
  std::vector<char*> arguments;
  arguments.reserve(program.words.size() + 1);
  for (const std::string& word : program.words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  if (program.prints_to_standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
  execv(program.file.c_str(), arguments.data());
  throw_errno("cannot run '" + program.file.string() + "'");
}

int supervise(const Program& program) {
  // If it were ignored, there would be no status to wait for.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t mask = hold_signals();
  const pid_t started = fork();
  if (started < 0) throw_errno("cannot start a process");
  if (started == 0) start_child(program, mask);
  child = started;
  forward_signals();
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);

  int status = 0;
  while (waitpid(started, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for '" + program.file.string() + "'");
  }
  child = 0;
  return status;
}

void stop_forwarding_signals() {
  for (const int signal : kForwardedSignals) sigaction(signal, &former_actions[signal], nullptr);
}

int pass_on(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  // A core dump of ours would replace the program's.
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace twinwarp::cli
