#include <fmt/format.h>
#include <nvvm.h>

#include <mutex>

#include "core/compile/compiler.h"
#include "core/system/descriptor.h"
#include "core/tooling/environment.h"
#include "core/toolkit/toolkit.h"
#include "core/toolkit/toolkit_library.h"
#include "support/text.h"

namespace twinwarp::internal::compile {
namespace {

struct NvvmApi {
  toolkit::ToolkitLibrary library{"libnvvm.so.4"};
  TWINWARP_ENTRY(version, nvvmVersion);
  TWINWARP_ENTRY(create, nvvmCreateProgram);
  TWINWARP_ENTRY(destroy, nvvmDestroyProgram);
  TWINWARP_ENTRY(add, nvvmAddModuleToProgram);
  TWINWARP_ENTRY(add_lazily, nvvmLazyAddModuleToProgram);
  TWINWARP_ENTRY(verify, nvvmVerifyProgram);
  TWINWARP_ENTRY(compile, nvvmCompileProgram);
  TWINWARP_ENTRY(result_size, nvvmGetCompiledResultSize);
  TWINWARP_ENTRY(result, nvvmGetCompiledResult);
  TWINWARP_ENTRY(log_size, nvvmGetProgramLogSize);
  TWINWARP_ENTRY(log, nvvmGetProgramLog);
};

const NvvmApi& nvvm_api() {
  static const NvvmApi loaded;
  return loaded;
}

std::filesystem::path math_library() {
  if (auto path = toolkit::find_in_toolkit("nvvm/libdevice/libdevice.10.bc")) return *std::move(path);
  throw toolkit::missing_from_toolkit("libdevice");
}

std::vector<std::string> math_flags(const BuildOptions& options) {
  return {fmt::format("-ftz={:d}", options.flush_to_zero.value_or(options.fast_math)),
          fmt::format("-prec-div={:d}", options.precise_division.value_or(!options.fast_math)),
          fmt::format("-prec-sqrt={:d}", options.precise_square_root.value_or(!options.fast_math)),
          fmt::format("-fma={:d}", options.fuse_multiply_add.value_or(true))};
}

}  // namespace

std::string compile_nvvm(const Unit& unit) {
  std::vector<std::string> flags = math_flags(unit.options);
  flags.push_back("-arch=" + unit.architecture.name("compute_"));
  if (unit.options.debug) flags.insert(flags.end(), {"-g", "-opt=0"});
  if (unit.form == Unit::Form::kLtoIr) flags.emplace_back("-gen-lto");
  std::vector<const char*> words = c_strings(flags);
  const int count = static_cast<int>(words.size());
  const std::string math = system::read_file(math_library());
  const std::string& text = unit.source.text;

  // A bundle's PTX for older GPUs is compiled on other threads, and libNVVM sets up shared state in its first calls.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  nvvmProgram program = nullptr;
  const std::unique_ptr<nvvmProgram, decltype(NvvmApi::destroy)> owner(&program, nvvm_api().destroy);
  const bool succeeded = nvvm_api().create(&program) == NVVM_SUCCESS &&
                         nvvm_api().add(program, text.data(), text.size(), unit.file_name().c_str()) == NVVM_SUCCESS &&
                         nvvm_api().add_lazily(program, math.data(), math.size(), "libdevice") == NVVM_SUCCESS &&
                         nvvm_api().verify(program, count, words.data()) == NVVM_SUCCESS &&
                         nvvm_api().compile(program, count, words.data()) == NVVM_SUCCESS;
  if (!succeeded) {
    throw Error(
        {.code = Code::kInvalidSource,
         .cause = fmt::format("cannot compile '{}':\n{}", unit.source.name,
                              trim(fetch_text(program, nvvm_api().log_size, nvvm_api().log))),
         .remedy = "libNVVM takes NVVM IR 2.0, with `!nvvmir.version`, and with typed pointers before sm_100."});
  }
  if (unit.form == Unit::Form::kLtoIr) return fetch_bytes(program, nvvm_api().result_size, nvvm_api().result);
  return fetch_text(program, nvvm_api().result_size, nvvm_api().result);
}

std::string nvvm_version() {
  int major = 0;
  int minor = 0;
  nvvm_api().version(&major, &minor);
  return fmt::format("libNVVM {}.{}", major, minor);
}

}  // namespace twinwarp::internal::compile

namespace twinwarp::internal::tooling {

std::string describe_nvvm() {
  compile::math_library();
  return fmt::format("{} ({})", compile::nvvm_version(), compile::nvvm_api().library.path());
}

}  // namespace twinwarp::internal::tooling
