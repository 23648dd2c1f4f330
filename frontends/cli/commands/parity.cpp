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
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/replayer.h"
#include "frontends/cli/options/record_flags.h"
#include "frontends/cli/process/environment.h"
#include "frontends/cli/process/program.h"
#include "frontends/cli/process/supervisor.h"
#include "frontends/cli/process/verdict.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::commands {
namespace {

namespace fs = std::filesystem;

struct ParityCommandLine {
  RecordFlags record;
  ReplayFlags flags;
  std::vector<std::string> words;
};

// Returns a path that stays valid after the file is unlinked, so that a killed replay leaves nothing behind.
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
                 .remedy = "Record on a machine with a GPU, with `twinwarp run --record F.twc -- PROGRAM`. Then "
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

// Returns the wait status, and whether any of the program's work was refused.
std::pair<int, bool> run_program(const process::Program& program) {
  const internal::report::SharedReport report;
  const int status = process::supervise(program);
  return {status, process::repeat_refusals(report.read())};
}

int run(const ParityCommandLine& call) {
  const RecordOptions filter = call.record.filter();
  process::Program program = process::find_program(call.words);
  std::vector<std::string> inputs = process::paths_named_by(program);
  call.record.claim(inputs);
  const Replayer replayer(call.flags, inputs);
  program.prints_to_standard_error = replayer.owns_standard_output();
  call.flags.device.apply_timeout();
  call.flags.device.apply_model();
  // Reports a bad simulator setting now, before the program does its work.
  list_devices(Backend::kSim, 1);
  require_gpu();
  process::select_backend(Backend::kCuda);
  process::use_our_libraries(Backend::kCuda, process::require_dynamic_linking(program));

  std::optional<internal::system::TemporaryDirectory> temporary;
  fs::path capture =
      call.record.path.empty() ? temporary.emplace().path() / "parity.twc" : fs::absolute(call.record.path);
  internal::report::RecordingSession recording(capture, filter);
  const auto [status, has_refusals] = run_program(program);
  if (recording.finish(status) == internal::report::Recorded::kEarlierLaunches) {
    // The launches in the file are from an earlier run, so an empty capture is replayed instead.
    capture = temporary.emplace().path() / "parity.twc";
    internal::report::RecordingSession(capture, filter).finish();
  }
  if (temporary) capture = hold_open(capture);
  temporary.reset();
  process::stop_forwarding_signals();

  if (was_interrupted(status)) return process::propagate_status(status);
  // The launches of a program that failed are still worth comparing.
  std::string failure = failure_of(status);
  if (failure.empty() && has_refusals && !call.flags.allows_refusals)
    failure = "some of the program's work was refused";
  return replayer.run(capture, Backend::kSim, call.words.front(), std::move(failure));
}

}  // namespace

Command parity_command() {
  const auto call = std::make_shared<ParityCommandLine>();
  return {"parity", "Record a CUDA program on the GPU, and compare the simulator's results with it",
          call->flags.options_after({process::program_option(call->words), call->record.record_option(),
                                     call->record.kernel_option(), call->record.launches_option(),
                                     call->flags.device.model_option()}),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli::commands
