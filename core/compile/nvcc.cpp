// nvcc passes its arguments to a shell, so they must contain none of the user's text. It runs in a temporary folder,
// where the source and the defines are files and the include folders are symbolic links, all with fixed names.
#include <fmt/format.h>

#include "core/compile/compiler.h"
#include "core/compile/source.h"
#include "core/debug/device_runtime.h"
#include "core/signature/numba_array.h"
#include "core/system/process.h"
#include "core/tooling/environment.h"
#include "core/toolkit/toolkit.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::compile {
namespace fs = std::filesystem;
namespace {

std::string link_name(std::size_t index) { return fmt::format("twinwarp_include_{}", index); }

std::string defines_of(const BuildOptions& options) {
  std::string text;
  for (const std::string& define : options.defines) {
    const auto equals = define.find('=');
    const std::string value = equals == std::string::npos ? "1" : define.substr(equals + 1);
    text += fmt::format("#define {} {}\n\n", define.substr(0, equals), value);
  }
  return text;
}

// Host code that takes an instance's address makes the device compiler emit it.
std::string uses_of(const std::vector<std::string>& instances) {
  std::string text = "\n\n#line 1 \"--kernel\"\n";
  for (std::size_t index = 0; index < instances.size(); ++index) {
    text += fmt::format("const void* twinwarp_instance_{} = (const void*)&{};\n", index, instances[index]);
  }
  return text;
}

class Nvcc final : public Compiler {
 public:
  explicit Nvcc(fs::path program) : program_(std::move(program)) {}

  std::string version() const override { return toolkit::tool_version(program_); }

  Compiled compile(const Unit& unit, const std::vector<std::string>& instances) const override {
    return run(unit, uses_of(instances));
  }

  std::optional<std::vector<std::string>> symbols(const Unit& unit, std::string_view appendix,
                                                  const std::vector<std::string>& instances) const override {
    const Compiled compiled = run(unit, std::string(appendix) + uses_of(instances));
    if (!compiled.succeeded) return std::nullopt;
    std::vector<std::string> symbols;
    for (const auto& function : ptx::parse(compiled.code, unit.source.name).functions) symbols.push_back(function.name);
    return symbols;
  }

 private:
  Compiled run(const Unit& unit, std::string_view appendix) const {
    const system::TemporaryDirectory folder;
    folder.add("twinwarp_source.cu",
               fmt::format("#line 1 {}\n{}{}", string_literal(unit.file_name()), unit.source.text, appendix));
    folder.add("twinwarp_defines.h", defines_of(unit.options));
    fs::create_directories((folder.path() / "headers" / debug::kRaiseHeaderName).parent_path());
    folder.add(fmt::format("headers/{}", debug::kRaiseHeaderName), debug::kRaiseHeader);
    folder.add(fmt::format("headers/{}", signature::kNumbaHeaderName), signature::kNumbaHeader);
    const bool is_lto_ir = unit.form == Unit::Form::kLtoIr;
    std::vector<std::string> arguments = common_flags(unit);
    arguments.insert(arguments.end(), {is_lto_ir ? "--ltoir" : "--ptx", "twinwarp_source.cu", "--output-file=output",
                                       "--expt-relaxed-constexpr", "--compiler-options=-imacros,twinwarp_defines.h"});
    // This path goes into the names of anonymous namespaces.
    arguments.insert(arguments.end(), {"-Xcicc", "--orig_src_path_name=/"});
    arguments.emplace_back("--include-path=headers");
    for (std::size_t index = 0; index < unit.include_directories.size(); ++index) {
      fs::create_directory_symlink(unit.include_directories[index], folder.path() / link_name(index));
      arguments.push_back("--include-path=" + link_name(index));
      arguments.push_back(fmt::format("--compiler-options=-fmacro-prefix-map={}/=", link_name(index)));
    }

    const system::ProcessResult finished = system::run_program(program_, std::move(arguments), folder);
    Compiled compiled{.succeeded = finished.succeeded, .log = with_users_names(finished.output, unit)};
    if (!compiled.succeeded) return compiled;
    compiled.code = system::read_file(folder.path() / "output");
    if (is_lto_ir) return compiled;
    std::vector<fs::path> roots = unit.include_directories;
    for (const fs::path& here : {fs::path(tooling::kWorkingDirectory), fs::canonical(folder.path())}) {
      roots.push_back(here);
      for (std::size_t index = 0; index < unit.include_directories.size(); ++index)
        roots.push_back(here / link_name(index));
    }
    compiled.code = with_relative_files(compiled.code, roots);
    return compiled;
  }

  static std::string with_users_names(const std::string& output, const Unit& unit) {
    std::string log = replace_all("\n" + output, "twinwarp_source.cu", unit.source.name);
    for (const char* after : {"(", ":"})
      log = replace_all(log, "\n" + unit.file_name() + after, "\n" + unit.source.name + after);
    for (std::size_t index = 0; index < unit.include_directories.size(); ++index) {
      log = replace_all(log, link_name(index) + "/", (unit.include_directories[index] / "").string());
    }
    return log;
  }

  fs::path program_;
};

}  // namespace

std::unique_ptr<Compiler> find_nvcc() {
  const auto program = toolkit::find_tool("nvcc");
  return program ? std::make_unique<Nvcc>(*program) : nullptr;
}

std::vector<std::string> math_part_flags(const BuildOptions& options) {
  const std::pair<std::string_view, std::optional<bool>> parts[] = {{"ftz", options.flush_to_zero},
                                                                    {"prec-div", options.precise_division},
                                                                    {"prec-sqrt", options.precise_square_root},
                                                                    {"fmad", options.fuse_multiply_add}};
  std::vector<std::string> flags;
  for (const auto& [name, value] : parts) {
    if (value) flags.push_back(fmt::format("--{}={}", name, *value));
  }
  return flags;
}

std::vector<std::string> common_flags(const Unit& unit) {
  std::vector<std::string> flags = {"--gpu-architecture=" + unit.architecture.name("compute_"), "--std=c++20",
                                    "--frandom-seed=1"};
  if (unit.options.debug) flags.emplace_back("--device-debug");
  if (unit.options.line_info && !unit.options.debug) flags.emplace_back("--generate-line-info");
  if (unit.options.fast_math) flags.emplace_back("--use_fast_math");
  for (std::string& flag : math_part_flags(unit.options)) flags.push_back(std::move(flag));
  if (unit.form != Unit::Form::kWholeProgram) flags.emplace_back("--relocatable-device-code=true");
  if (unit.form == Unit::Form::kLtoIr) flags.emplace_back("--dlink-time-opt");
  return flags;
}

}  // namespace twinwarp::internal::compile
