#include <fmt/format.h>
#include <nvrtc.h>

#include "core/compile/compiler.h"
#include "core/compile/source.h"
#include "core/compile/standard_headers.h"
#include "core/tooling/environment.h"
#include "core/toolkit/toolkit.h"
#include "core/toolkit/toolkit_library.h"
#include "support/text.h"

namespace twinwarp::internal::compile {
namespace fs = std::filesystem;
namespace {

struct NvrtcApi {
  // NVRTC opens its built-ins by bare name, which finds them in its folder only if they are loaded already.
  toolkit::ToolkitLibrary library{"libnvrtc.so.13", "libnvrtc-builtins.so.13."};
  TWINWARP_ENTRY(version, nvrtcVersion);
  TWINWARP_ENTRY(error_string, nvrtcGetErrorString);
  TWINWARP_ENTRY(create, nvrtcCreateProgram);
  TWINWARP_ENTRY(destroy, nvrtcDestroyProgram);
  TWINWARP_ENTRY(add_name, nvrtcAddNameExpression);
  TWINWARP_ENTRY(lowered_name, nvrtcGetLoweredName);
  TWINWARP_ENTRY(compile, nvrtcCompileProgram);
  TWINWARP_ENTRY(log_size, nvrtcGetProgramLogSize);
  TWINWARP_ENTRY(log, nvrtcGetProgramLog);
  TWINWARP_ENTRY(ptx_size, nvrtcGetPTXSize);
  TWINWARP_ENTRY(ptx, nvrtcGetPTX);
  TWINWARP_ENTRY(lto_ir_size, nvrtcGetLTOIRSize);
  TWINWARP_ENTRY(lto_ir, nvrtcGetLTOIR);
};

const NvrtcApi& nvrtc_api() {
  static const NvrtcApi loaded;
  return loaded;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw Error({.code = Code::kUnknown, .cause = nvrtc_api().error_string(result)});
}

class Program {
 public:
  // The program has the bare file name, so that `__FILE__` does not depend on where the source lies.
  Program(const Unit& unit, const std::string& text) {
    const std::vector<Header> headers = standard_headers();
    check(nvrtc_api().create(&program_, text.c_str(), unit.file_name().c_str(), static_cast<int>(headers.size()),
                             c_strings(headers, &Header::text).data(), c_strings(headers, &Header::name).data()));
  }
  ~Program() { destroy_(&program_); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  bool compile(const std::vector<std::string>& flags, const std::vector<std::string>& instances) {
    for (const std::string& instance : instances) check(nvrtc_api().add_name(program_, instance.c_str()));
    return nvrtc_api().compile(program_, static_cast<int>(flags.size()), c_strings(flags).data()) == NVRTC_SUCCESS;
  }

  std::vector<std::string> symbols(const std::vector<std::string>& instances) const {
    std::vector<std::string> symbols;
    for (const std::string& instance : instances) {
      const char* symbol = nullptr;
      check(nvrtc_api().lowered_name(program_, instance.c_str(), &symbol));
      symbols.emplace_back(symbol);
    }
    return symbols;
  }

  std::string log() const { return fetch_text(program_, nvrtc_api().log_size, nvrtc_api().log); }
  std::string ptx() const { return fetch_text(program_, nvrtc_api().ptx_size, nvrtc_api().ptx); }
  std::string lto_ir() const { return fetch_bytes(program_, nvrtc_api().lto_ir_size, nvrtc_api().lto_ir); }

 private:
  decltype(NvrtcApi::destroy) destroy_ = nvrtc_api().destroy;
  nvrtcProgram program_ = nullptr;
};

std::vector<std::string> flags_for(const Unit& unit) {
  std::vector<std::string> flags = common_flags(unit);
  flags.emplace_back("--no-source-include");  // NVRTC would search the working directory.
  for (const std::string& define : unit.options.defines) flags.push_back("--define-macro=" + define);
  for (const auto& directories : {unit.include_directories, toolkit::toolkit_include_directories()}) {
    for (const fs::path& directory : directories) flags.push_back("--include-path=" + directory.string());
  }
  return flags;
}

// NVRTC places the source and the in-memory headers in the working directory.
std::string without_working_directory(const fs::path& path, const Unit& unit) {
  std::error_code ignored;
  const bool from_memory = path.filename() == unit.file_name() || !fs::exists(path, ignored);
  return from_memory && fs::equivalent(path.parent_path(), ".", ignored) ? path.filename() : path;
}

class Nvrtc final : public Compiler {
 public:
  Nvrtc() { check(nvrtc_api().version(&major_, &minor_)); }

  std::string version() const override { return fmt::format("NVRTC {}.{}", major_, minor_); }

  Compiled compile(const Unit& unit, const std::vector<std::string>& instances) const override {
    Program program(unit, unit.source.text);
    Compiled compiled{.succeeded = program.compile(flags_for(unit), instances)};
    compiled.log = replace_all("\n" + program.log(), "\n" + unit.file_name() + "(", "\n" + unit.source.name + "(");
    if (compiled.succeeded) {
      compiled.code =
          unit.form == Unit::Form::kLtoIr ? program.lto_ir() : rename_files(program.ptx(), [&](const fs::path& path) {
            return without_working_directory(path, unit);
          });
      compiled.symbols = program.symbols(instances);
    }
    return compiled;
  }

  std::optional<std::vector<std::string>> symbols(const Unit& unit, std::string_view appendix,
                                                  const std::vector<std::string>& instances) const override {
    Program program(unit, unit.source.text + std::string(appendix));
    std::vector<std::string> flags = flags_for(unit);
    flags.emplace_back("--fdevice-syntax-only");
    if (!program.compile(flags, instances)) return std::nullopt;
    return program.symbols(instances);
  }

 private:
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace

const Compiler& nvrtc() {
  static const Nvrtc compiler;
  return compiler;
}

}  // namespace twinwarp::internal::compile

namespace twinwarp::internal::tooling {

std::string describe_nvrtc() {
  return fmt::format("{} ({})", compile::nvrtc().version(), compile::nvrtc_api().library.path());
}

}  // namespace twinwarp::internal::tooling
