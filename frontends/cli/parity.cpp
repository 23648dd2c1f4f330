#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "core/report/recording.h"
#include "core/system/files.h"
#include "frontends/cli/record_flags.h"
#include "frontends/cli/replayer.h"
#include "frontends/cli/run.h"
#include "frontends/cli/verdict.h"
#include "twinwarp/error.h"

namespace twinwarp::cli {
namespace {

namespace fs = std::filesystem;

struct ParityCall {
  RecordFlags record;
  ReplayFlags flags;
  std::vector<std::string> words;
};

// A path that outlives the file's name and ends with the process, so that a killed replay leaves nothing behind.
fs::path hold_open(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return fmt::format("/proc/self/fd/{}", descriptor);
}

void require_gpu() {
  try {
    list_devices(Backend::kCuda);
  } catch (const Error& error) {
    if (error.code() != Code::kNoDevice) throw;
    throw Error({.code = Code::kNoDevice,
                 .cause = "parity records on a GPU, and " + error.cause(),
                 .remedy = "Record where there is one, with `twinwarp run --record F.twc -- PROGRAM`. Then "
                           "`twinwarp replay F.twc` works on any machine."});
  }
}

bool was_interrupted(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return false;
  const int signal = WTERMSIG(wait_status);
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

std::string failure_of(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    return fmt::format("the program died of signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
  }
  return WEXITSTATUS(wait_status) == 0 ? "" : fmt::format("the program ended with status {}", WEXITSTATUS(wait_status));
}

// Its status, and whether it met a refusal.
std::pair<int, bool> run_program(const Program& program) {
  const internal::SharedReport report;
  const int status = supervise(program);
  return {status, repeat_refusals(report.read())};
}

int run(const ParityCall& call) {
  const RecordOptions filter = call.record.filter();
  Program program = find_program(call.words);
  std::vector<std::string> inputs = paths_named_by(program);
  call.record.claim(inputs);
  const Replayer replayer(call.flags, inputs);
  program.prints_to_standard_error = replayer.owns_standard_output();
  call.flags.device.apply_timeout();
  // A bad setting for the simulator shows now, and not after the program's work.
  list_devices(Backend::kSim);
  require_gpu();
  select_backend(Backend::kCuda);
  use_our_libraries(program);

  std::optional<internal::TemporaryDirectory> temporary;
  fs::path capture =
      call.record.path.empty() ? temporary.emplace().path() / "parity.twc" : fs::absolute(call.record.path);
  internal::RecordingSession recording(capture, filter);
  const auto [status, has_refusals] = run_program(program);
  if (recording.finish(status) == internal::Recorded::kEarlierLaunches) {
    // They are not this run's, so a capture with no launch is judged in their place.
    capture = temporary.emplace().path() / "parity.twc";
    internal::RecordingSession(capture, filter).finish();
  }
  if (temporary) capture = hold_open(capture);
  temporary.reset();
  stop_forwarding_signals();

  if (was_interrupted(status)) return pass_on(status);
  // The launches of a program that failed are still worth comparing.
  std::string failure = failure_of(status);
  if (failure.empty() && has_refusals && !call.flags.allows_refusals)
    failure = "some of the program's work was refused";
  return replayer.run(capture, Backend::kSim, call.words.front(), std::move(failure));
}

}  // namespace

Command parity_command() {
  const auto call = std::make_shared<ParityCall>();
  return {"parity", "Record a CUDA program on the GPU, and hold the simulator to it",
          call->flags.options_after({program_option(call->words), call->record.record_option(),
                                     call->record.kernel_option(), call->record.launches_option()}),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
