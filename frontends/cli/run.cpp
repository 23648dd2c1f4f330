#include "frontends/cli/run.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <memory>
#include <span>

#include "core/report/recording.h"
#include "core/report/refusals.h"
#include "core/report/report.h"
#include "core/system/files.h"
#include "core/tooling/environment.h"
#include "frontends/cli/command.h"
#include "frontends/cli/device_flags.h"
#include "frontends/cli/record_flags.h"
#include "frontends/cli/verdict.h"
#include "twinwarp/error.h"

namespace twinwarp::cli {
namespace {

// They carry NVIDIA's SONAMEs, so the loader looks no further.
constexpr const char* kLibraries[] = {
    "libtwinwarp_cuda.so",    "libtwinwarp_cudart.so",      "libtwinwarp_cudart12.so",   "libtwinwarp_nvrtc13.so",
    "libtwinwarp_nvrtc12.so", "libtwinwarp_nvjitlink13.so", "libtwinwarp_nvjitlink12.so"};

struct RunOptions {
  DeviceFlags flags;
  RecordFlags record;
  VerdictFlags verdict;
  std::vector<std::string> words;
};

std::string value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// An empty item of a search path would mean the working directory.
void set_list(const char* variable, const std::string& first, const std::string& second) {
  setenv(variable, (first + (first.empty() || second.empty() ? "" : ":") + second).c_str(), 1);
}

// A space would split LD_PRELOAD, and a bare name would be lost to a test that sets its own LD_LIBRARY_PATH.
std::filesystem::path name_with_no_space(const std::filesystem::path& folder) {
  if (folder.native().find(' ') == std::string::npos) return folder;
  return internal::path_for_other_processes(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

void preload_our_libraries() {
  const std::filesystem::path folder = internal::plugin_directory() / "cuda";
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw Error({.code = Code::kLibraryNotFound,
                 .cause = "the loader cannot search '" + folder.string() + "', which has a colon or a semicolon in it",
                 .remedy = "Move twinwarp to a folder without one."});
  }
  const std::filesystem::path preloaded = name_with_no_space(folder);
  for (const char* library : kLibraries) {
    if (!std::filesystem::exists(folder / library)) {
      throw Error({.code = Code::kLibraryNotFound,
                   .cause = "'" + (folder / library).string() + "' is missing",
                   .remedy = "Build twinwarp again with `make`."});
    }
    set_list("LD_PRELOAD", value_of("LD_PRELOAD"), preloaded / library);
  }
  set_list("LD_LIBRARY_PATH", folder, value_of("LD_LIBRARY_PATH"));
  // AddressSanitizer otherwise insists on being the first library.
  set_list("ASAN_OPTIONS", value_of("ASAN_OPTIONS"), "verify_asan_link_order=0");
}

// A program that starts nvcc, as PyCUDA does, then gets cubins that hold their PTX. The flag changes no machine code.
void keep_ptx_in_nvcc_cubins() {
  const std::string flags = value_of("NVCC_APPEND_FLAGS");
  setenv("NVCC_APPEND_FLAGS", (flags + (flags.empty() ? "" : " ") + "-lineinfo").c_str(), 1);
}

// A program that cannot use our libraries is a refusal in the report too.
bool accepts(const Program& program) try {
  use_our_libraries(program);
  return true;
} catch (const Error& error) {
  if (!internal::is_refusal(error)) throw;
  internal::note_refusal(error.what());
  return false;
}

int run(const RunOptions& options) {
  const Backend backend = options.flags.apply();
  const RecordFlags& record = options.record;
  const Verdict verdict(options.verdict, backend);
  const bool reporting = options.flags.needs_report() || verdict.needs_launches();
  const bool recording = !record.path.empty();
  if (!recording && record.is_filtered()) {
    throw UsageError("--kernel and --launches choose what to record, so they need --record");
  }
  const RecordOptions filter = record.filter();
  const Program program = find_program(options.words);
  std::vector<std::string> taken = paths_named_by(program);
  record.claim(taken);
  options.flags.require_writable_outputs(taken);

  select_backend(backend);
  const bool is_timed = internal::with_environment({.backend = backend}).timeout > std::chrono::seconds(0);
  if (backend == Backend::kCuda && !reporting && !recording && !is_timed) become(program);
  const internal::SharedReport shared;
  int status = W_EXITCODE(kFailure, 0);
  if (accepts(program)) {
    std::optional<internal::RecordingSession> session;
    if (recording) session.emplace(record.path, filter);
    status = supervise(program);
    if (session) status = record.finish(*session, status);
  }
  const internal::Report report = shared.read();
  const int judged = verdict.announce(report, status);
  options.flags.write_outputs(report);
  return pass_on(judged);
}

}  // namespace

Option program_option(std::vector<std::string>& words) {
  return {.names = "program",
          .value = &words,
          .help = "The program and its arguments",
          .placeholder = "PROGRAM ARG",
          .required = true,
          .ends_options = true};
}

std::vector<std::string> paths_named_by(const Program& program) {
  std::vector<std::string> paths = {program.file};
  for (const std::string& word : std::span(program.words).subspan(1)) {
    paths.push_back(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      paths.push_back(word.substr(equals + 1));
  }
  return paths;
}

void select_backend(Backend backend) {
  // A missing GPU or a bad setting is our error, and not one for the program to shrug off.
  internal::with_environment({.backend = backend});
  if (backend == Backend::kCuda) list_devices(backend);
  setenv("TWINWARP_ENABLE_CUDASIM", backend == Backend::kSim ? "1" : "0", 1);
}

void use_our_libraries(const Program& program) {
  require_shared_runtime(program.file);
  preload_our_libraries();
  keep_ptx_in_nvcc_cubins();
}

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {.name = "run",
          .summary = "Run an unmodified CUDA program",
          .options =
              options->flags.options_after({options->flags.report_option(), options->flags.timeout_option(),
                                            options->record.record_option(), options->record.kernel_option(),
                                            options->record.launches_option(), options->verdict.min_launches_option(),
                                            options->verdict.allow_refusals_option(), program_option(options->words)}),
          .run = [options] { return run(*options); }};
}

}  // namespace twinwarp::cli
