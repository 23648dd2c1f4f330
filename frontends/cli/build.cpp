#include "twinwarp/build.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/system/files.h"
#include "core/tooling/environment.h"
#include "core/tooling/includes.h"
#include "frontends/cli/command.h"

namespace twinwarp::cli {
namespace {

struct BuildCall {
  std::vector<std::string> sources, include_directories;
  std::string output, max_registers, launch_bounds;
  std::string flush_to_zero, precise_division, precise_square_root, fuse_multiply_add;
  BuildOptions options;
};

std::optional<bool> parse_choice(const std::string& text, std::string_view what) {
  if (text.empty()) return std::nullopt;
  if (const std::optional<bool> choice = internal::to_switch(text)) return choice;
  throw UsageError(fmt::format("{} takes true or false, and got '{}'", what, text));
}

std::optional<LaunchBounds> parse_bounds(const std::string& text) {
  if (text.empty()) return std::nullopt;
  std::vector<std::uint64_t> counts = parse_counts(text, "--launch-bounds");
  if (counts.size() > 2) throw UsageError(fmt::format("--launch-bounds takes THREADS[,BLOCKS], and got '{}'", text));
  counts.resize(2);
  return LaunchBounds{static_cast<std::uint32_t>(counts[0]), static_cast<std::uint32_t>(counts[1])};
}

int run(const BuildCall& call) {
  constexpr std::uint64_t kMaxRegisters = 255;
  BuildOptions options = call.options;
  options.include_directories.assign(call.include_directories.begin(), call.include_directories.end());
  if (!call.max_registers.empty())
    options.max_registers = parse_count(call.max_registers, "--max-registers", kMaxRegisters);
  options.launch_bounds = parse_bounds(call.launch_bounds);
  options.flush_to_zero = parse_choice(call.flush_to_zero, "--ftz");
  options.precise_division = parse_choice(call.precise_division, "--prec-div");
  options.precise_square_root = parse_choice(call.precise_square_root, "--prec-sqrt");
  options.fuse_multiply_add = parse_choice(call.fuse_multiply_add, "--fmad");
  options.on_warning = [](std::string_view log) { fmt::print(stderr, "{}\n", log); };

  std::vector<Source> sources;
  for (const std::string& path : call.sources) {
    require_distinct(call.output, path);
    sources.push_back(Source::from_file(path));
    for (const auto& header : internal::included_files(sources.back(), options.include_directories)) {
      std::error_code is_missing;
      if (!std::filesystem::equivalent(call.output, header, is_missing)) continue;
      throw UsageError(
          fmt::format("'{}' includes '{}', and writing the bundle there would lose it", path, call.output));
    }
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
          "Compile and link device code into a bundle",
          {
              {"SOURCE", &call->sources, "CUDA source, PTX, NVVM IR, LTO-IR, cubins, fatbins, objects and archives", "",
               true},
              {"-o,--output", &call->output, "The bundle to write", "OUT.twb", true},
              {"--arch", &options.architectures, "Add a cubin for this GPU (default: sm_90)", "sm_NN"},
              {"--kernel", &options.kernels, "Make this instance of a template, as in 'scale<float>'", "NAME"},
              {"-I", &call->include_directories, "Look for headers in this folder", "DIR"},
              {"-D", &options.defines, "Define a macro", "NAME[=VALUE]"},
              {"--max-registers", &call->max_registers, "The most registers that a thread may use", "N"},
              {"--launch-bounds", &call->launch_bounds, "For each kernel that states none", "THREADS[,BLOCKS]"},
              {"--lto", &options.lto, "Optimise across sources"},
              {"--debug", &options.debug, "Add debug information, and do not optimise"},
              {"--lineinfo", &options.line_info, "Add line numbers"},
              {"--fast-math", &options.fast_math, "Trade accuracy for speed, as nvcc's --use_fast_math does"},
              {"--ftz", &call->flush_to_zero, "Flush denormal floats to zero", "true|false"},
              {"--prec-div", &call->precise_division, "Round float division correctly", "true|false"},
              {"--prec-sqrt", &call->precise_square_root, "Round float square roots correctly", "true|false"},
              {"--fmad", &call->fuse_multiply_add, "Fuse multiplies and adds", "true|false"},
          },
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
