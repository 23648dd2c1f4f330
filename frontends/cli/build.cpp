#include "twinwarp/build.h"

#include <fmt/format.h>

#include <cstdlib>

#include "command.h"
#include "twinwarp/internal/environment.h"
#include "twinwarp/internal/files.h"

namespace twinwarp::cli {
namespace {

struct BuildCall {
  std::vector<std::string> sources, include_directories;
  std::string output, max_registers;
  BuildOptions options;
};

int run(const BuildCall& call) {
  constexpr std::uint64_t kMostRegisters = 255;
  BuildOptions options = call.options;
  options.include_directories.assign(call.include_directories.begin(), call.include_directories.end());
  if (!call.max_registers.empty())
    options.max_registers = parse_count(call.max_registers, "--max-registers", kMostRegisters);
  options.on_warning = [](std::string_view log) { fmt::print(stderr, "{}\n", log); };

  std::vector<Source> sources;
  for (const std::string& path : call.sources) {
    require_distinct(call.output, path);
    sources.push_back(Source::from_file(path));
  }
  internal::require_writable(call.output);
  setenv("PWD", internal::kWorkingDirectory, 1);
  build(sources, options).save(call.output);
  return kSuccess;
}

}  // namespace

Command build_command() {
  const auto call = std::make_shared<BuildCall>();
  BuildOptions& options = call->options;
  return {"build",
          "Compile CUDA source and PTX into a bundle",
          {
              {"SOURCE", &call->sources, ".cu and .ptx files", "", true},
              {"-o,--output", &call->output, "The bundle to write", "OUT.twb", true},
              {"--arch", &options.architectures, "Add a cubin for this GPU (default: sm_90)", "sm_NN"},
              {"--kernel", &options.kernels, "Make this instance of a template, as in 'scale<float>'", "NAME"},
              {"-I", &call->include_directories, "Look for headers in this folder", "DIR"},
              {"-D", &options.defines, "Define a macro", "NAME[=VALUE]"},
              {"--max-registers", &call->max_registers, "The most registers that a thread may use", "N"},
              {"--debug", &options.debug, "Add debug information, and do not optimise"},
              {"--lineinfo", &options.line_info, "Add line numbers"},
              {"--fast-math", &options.fast_math, "Trade accuracy for speed, as nvcc's --use_fast_math does"},
          },
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
