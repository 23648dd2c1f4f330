#include "run.h"

#include <cstdlib>
#include <memory>

#include "command.h"
#include "twinwarp/error.h"
#include "twinwarp/internal/environment.h"
#include "twinwarp/internal/files.h"
#include "twinwarp/internal/report.h"

namespace twinwarp::cli {
namespace {

// Bare names, since a space in a path splits LD_PRELOAD. They carry NVIDIA's SONAMEs, so the loader looks no further.
constexpr const char* kLibraries[] = {"libtwinwarp_cuda.so", "libtwinwarp_cudart.so"};

struct RunOptions {
  DeviceFlags flags;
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

void preload_our_libraries() {
  const std::filesystem::path folder = internal::plugin_directory() / "cuda";
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw Error({.code = Code::kLibraryNotFound,
                 .cause = "the loader cannot search '" + folder.string() + "', which has a colon or a semicolon in it",
                 .remedy = "Move twinwarp to a folder without one."});
  }
  for (const char* library : kLibraries) {
    if (!std::filesystem::exists(folder / library)) {
      throw Error({.code = Code::kLibraryNotFound,
                   .cause = "'" + (folder / library).string() + "' is missing",
                   .remedy = "Build twinwarp again with `make`."});
    }
    set_list("LD_PRELOAD", value_of("LD_PRELOAD"), library);
  }
  set_list("LD_LIBRARY_PATH", folder, value_of("LD_LIBRARY_PATH"));
  // AddressSanitizer otherwise insists on being the first library.
  set_list("ASAN_OPTIONS", value_of("ASAN_OPTIONS"), "verify_asan_link_order=0");
}

// The report is gathered outside the program, so it is there however the program ends.
int run_with_report(const Program& program, const std::filesystem::path& path) {
  internal::require_writable(path);
  const internal::SharedReport report;
  setenv(internal::SharedReport::kVariable, report.path().c_str(), 1);
  const int status = supervise(program);
  internal::write_report(report.read(), path);
  return status;
}

int run(const RunOptions& options) {
  const Backend backend = options.flags.chosen_backend();
  const bool reporting = !options.flags.report.empty();
  const Program program = find_program(options.words);
  // A missing GPU or a bad setting is our error, and not one for the program to shrug off.
  internal::with_environment({.backend = backend});
  if (backend == Backend::kCuda) list_devices(backend);

  setenv("TWINWARP_ENABLE_CUDASIM", backend == Backend::kSim ? "1" : "0", 1);
  if (backend == Backend::kSim || reporting) {
    require_shared_runtime(program.file);
    preload_our_libraries();
  }
  if (!reporting) become(program);
  return pass_on(run_with_report(program, options.flags.report));
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  return {.name = "run",
          .summary = "Run an unmodified CUDA program",
          .options = {options->flags.backend_option(),
                      options->flags.report_option(),
                      {.names = "program",
                       .value = &options->words,
                       .help = "The program and its arguments",
                       .placeholder = "PROGRAM ARG",
                       .required = true,
                       .ends_options = true}},
          .run = [options] { return run(*options); }};
}

}  // namespace twinwarp::cli
