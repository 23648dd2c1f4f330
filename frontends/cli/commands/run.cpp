#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>

#include "core/report/recording.h"
#include "core/report/report.h"
#include "core/system/files.h"
#include "core/tooling/debug_symbols.h"
#include "core/tooling/environment.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/counting.h"
#include "frontends/cli/options/device_flags.h"
#include "frontends/cli/options/record_flags.h"
#include "frontends/cli/process/debugger.h"
#include "frontends/cli/process/discovery.h"
#include "frontends/cli/process/environment.h"
#include "frontends/cli/process/program.h"
#include "frontends/cli/process/supervisor.h"
#include "frontends/cli/process/verdict.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::commands {
namespace {

struct RunCommandLine {
  DeviceFlags flags;
  RecordFlags record;
  CountingFlags counting;
  process::VerdictFlags verdict;
  std::vector<std::string> words;
};

int run_for_wait_status(const RunCommandLine& options) {
  const Counting counting(options.counting, options.flags);
  const Backend backend = options.flags.apply();
  const RecordFlags& record = options.record;
  process::Verdict verdict(options.verdict, backend);
  const bool reporting = options.flags.needs_report() || verdict.needs_launches();
  const bool recording = !record.path.empty();
  if (!recording && record.is_filtered()) {
    throw UsageError("--kernel and --launches choose what to record, so they need --record");
  }
  const RecordOptions filter = record.filter();
  process::offer_discovery(backend);
  process::Program program = process::find_program(options.words);
  std::vector<std::string> taken = process::paths_named_by(program);
  record.claim(taken);
  counting.claim(taken);
  options.flags.require_writable_outputs(taken);

  process::select_backend(backend);
  if (backend == Backend::kSim && process::prepare_if_gdb(program)) verdict.expect_debugger();
  const bool is_timed = internal::tooling::with_environment({.backend = backend}).timeout > std::chrono::seconds(0);
  if (backend == Backend::kCuda && !reporting && !recording && !is_timed) process::exec_program(program);
  process::use_our_libraries(backend, process::require_dynamic_linking(program));
  const internal::report::SharedReport shared;
  std::optional<internal::report::RecordingSession> session;
  if (recording) session.emplace(record.path, filter);
  int status = process::supervise(program);
  if (session) status = record.finish(*session, status);
  internal::report::Report report = shared.read();
  const bool has_grown = counting.publish(report, std::filesystem::path(options.words.front()).filename().native());
  int judged = verdict.announce(report, status);
  if (has_grown && judged == 0) judged = W_EXITCODE(kFailure, 0);
  options.flags.write_outputs(report);
  return judged;
}

// The program's signal ends this process too, so an outer run must have the report and the counts by then.
int run(const RunCommandLine& options) { return process::propagate_status(run_for_wait_status(options)); }

struct DebugCommandLine : RunCommandLine {
  std::vector<std::string> gdb_options;
  std::string symbols_folder;
};

void refuse_options_of_run(const std::vector<std::string>& gdb_options) {
  for (const Option& option : run_command().options) {
    const auto is_option = [&](const std::string& word) { return word.substr(0, word.find('=')) == option.names; };
    if (option.names.starts_with("--") && std::ranges::any_of(gdb_options, is_option))
      throw UsageError(
          fmt::format("`debug` does not take {0}. Use `twinwarp run {0} ... -- gdb --args PROGRAM`.", option.names));
  }
}

int debug(DebugCommandLine options) {
  if (!options.symbols_folder.empty() && options.words.size() == 1) {
    internal::tooling::write_debug_symbols(options.words[0], options.symbols_folder);
    return kSuccess;
  }
  if (internal::to_lower(options.flags.backend) == "cuda")
    throw UsageError("`debug` runs kernels on the simulator, so --backend cannot be cuda. On a GPU, use cuda-gdb.");
  if (options.flags.backend.empty() || internal::to_lower(options.flags.backend) == "auto")
    options.flags.backend = "sim";
  refuse_options_of_run(options.gdb_options);
  options.words = process::gdb_command(options.gdb_options, options.words);
  return run(options);
}

}  // namespace

Command debug_command() {
  const auto options = std::make_shared<DebugCommandLine>();
  Option program = process::program_option(options->words);
  program.help = "After `--`: the program and its arguments. Any option that is not listed here goes to gdb.";
  program.required = false;
  // The gdb extension uses the last option.
  return {.name = "debug",
          .summary = "Run a CUDA program on the simulator, under gdb",
          .options = options->flags.options_after(
              {options->flags.report_option(), program, {"--write-symbols", &options->symbols_folder}}),
          .run = [options] { return debug(*options); },
          .other_options = &options->gdb_options};
}

Command run_command() {
  const auto options = std::make_shared<RunCommandLine>();
  return {.name = "run",
          .summary = "Run an unmodified CUDA program",
          .options = options->counting.options_after(options->flags.options_after(
              {options->flags.report_option(), options->flags.timeout_option(), options->record.record_option(),
               options->record.kernel_option(), options->record.launches_option(),
               options->verdict.min_launches_option(), options->verdict.allow_refusals_option(),
               options->counting.page_option(), process::program_option(options->words)})),
          .run = [options] { return run(*options); }};
}

}  // namespace twinwarp::cli::commands
