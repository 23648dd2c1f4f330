#include "frontends/cli/process/group_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

namespace twinwarp::cli::process {
namespace {

// Linux signals a process group's newest member first, so the signal is pending here before the query arrives.
[[noreturn]] void serve_queries(int socket) {
  // If the witness kept our name, `pkill twinwarp` would look like a signal to the whole process group.
  prctl(PR_SET_NAME, "signal-witness");
  std::memset(program_invocation_name, ' ', std::strlen(program_invocation_name));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int signal = 0; read(socket, &signal, sizeof signal) > 0;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec at_once{};
    const bool was_pending = sigtimedwait(&asked, nullptr, &at_once) == signal;
    send(socket, &was_pending, sizeof was_pending, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

GroupWitness::GroupWitness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  socket_ = ends[0];
  process_ = fork();
  if (process_ == 0) {
    close(socket_);
    serve_queries(ends[1]);
  }
  close(ends[1]);
}

GroupWitness::~GroupWitness() {
  close(socket_);
  if (process_ < 0) return;
  kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

bool GroupWitness::has_seen(int signal) const {
  if (process_ < 0) return false;
  // SIGCONT also discards the witness's pending stop signals. A duplicate does the program no harm, and a lost one
  // would hang it.
  if (signal == SIGCONT) {
    kill(process_, SIGCONT);
    return false;
  }
  if (send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) <= 0) return false;
  // A SIGSTOP to the process group stops the witness too, and only we may have been continued.
  constexpr int kPollTimeoutMs = 200;
  for (pollfd answer{.fd = socket_, .events = POLLIN}; poll(&answer, 1, kPollTimeoutMs) <= 0;) kill(process_, SIGCONT);
  bool was_pending = false;
  return read(socket_, &was_pending, sizeof was_pending) > 0 && was_pending;
}

}  // namespace twinwarp::cli::process
