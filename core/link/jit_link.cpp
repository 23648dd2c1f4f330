#include "core/link/jit_link.h"

#include <fmt/format.h>
#include <nvJitLink.h>

#include "core/compile/compiler.h"
#include "core/compile/source.h"
#include "core/symbols/demangle.h"
#include "core/tooling/environment.h"
#include "core/toolkit/toolkit.h"
#include "core/toolkit/toolkit_library.h"
#include "support/text.h"

namespace twinwarp::internal::link {
namespace {

struct Api {
  toolkit::ToolkitLibrary library{"libnvJitLink.so.13"};
  TWINWARP_ENTRY(version, nvJitLinkVersion);
  TWINWARP_ENTRY(create, nvJitLinkCreate);
  TWINWARP_ENTRY(destroy, nvJitLinkDestroy);
  TWINWARP_ENTRY(add, nvJitLinkAddData);
  TWINWARP_ENTRY(complete, nvJitLinkComplete);
  TWINWARP_ENTRY(cubin_size, nvJitLinkGetLinkedCubinSize);
  TWINWARP_ENTRY(cubin, nvJitLinkGetLinkedCubin);
  TWINWARP_ENTRY(ptx_size, nvJitLinkGetLinkedPtxSize);
  TWINWARP_ENTRY(ptx, nvJitLinkGetLinkedPtx);
  TWINWARP_ENTRY(errors_size, nvJitLinkGetErrorLogSize);
  TWINWARP_ENTRY(errors, nvJitLinkGetErrorLog);
  TWINWARP_ENTRY(notes_size, nvJitLinkGetInfoLogSize);
  TWINWARP_ENTRY(notes, nvJitLinkGetInfoLog);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

nvJitLinkInputType type_of(std::string_view bytes) {
  constexpr std::pair<compile::Language, nvJitLinkInputType> kTypes[] = {
      {compile::Language::kLtoIr, NVJITLINK_INPUT_LTOIR},
      {compile::Language::kNvvm, NVJITLINK_INPUT_LTOIR},
      {compile::Language::kElf, NVJITLINK_INPUT_CUBIN},
      {compile::Language::kFatbin, NVJITLINK_INPUT_FATBIN},
      {compile::Language::kArchive, NVJITLINK_INPUT_LIBRARY}};
  for (const auto& [language, type] : kTypes) {
    if (compile::binary_language_of(bytes) == language) return type;
  }
  return NVJITLINK_INPUT_PTX;
}

std::string with_symbols_demangled(std::string_view log) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(log, '\''))
    parts.push_back(part.starts_with("_Z") ? symbols::demangled_signature(std::string(part)) : std::string(part));
  return fmt::format("{}{}", fmt::join(parts, "'"), log.ends_with('\'') ? "'" : "");
}

compile::ToolOutput run_jit_link(const std::vector<JitInput>& inputs, const ptx::Architecture& architecture,
                                 std::vector<std::string> flags, auto fetch) {
  flags.insert(flags.end(), {"-arch=" + architecture.name(), "-no-cache"});
  nvJitLinkHandle handle = nullptr;
  bool succeeded =
      api().create(&handle, static_cast<std::uint32_t>(flags.size()), c_strings(flags).data()) == NVJITLINK_SUCCESS;
  const std::unique_ptr<nvJitLinkHandle, decltype(Api::destroy)> owner(handle != nullptr ? &handle : nullptr,
                                                                       api().destroy);
  std::vector<std::string_view> names;
  for (const auto& [name, bytes] : inputs) {
    succeeded =
        succeeded && api().add(handle, type_of(bytes), bytes.data(), bytes.size(), name.c_str()) == NVJITLINK_SUCCESS;
    names.push_back(name);
  }
  succeeded = succeeded && api().complete(handle) == NVJITLINK_SUCCESS;
  compile::ToolOutput output{.code = succeeded ? fetch(handle) : ""};
  if (handle != nullptr) {
    output.log = with_symbols_demangled(
        trim(fetch_text(handle, api().errors_size, api().errors) + fetch_text(handle, api().notes_size, api().notes)));
  }
  if (!output.code.empty()) return output;
  throw Error({.code = Code::kInvalidSource,
               .cause = fmt::format("cannot link '{}' for {}:\n{}", fmt::join(names, "', '"), architecture.name(),
                                    output.log)});
}

}  // namespace

compile::ToolOutput link_to_cubin(const std::vector<JitInput>& inputs, const ptx::Architecture& architecture,
                                  const BuildOptions& options) {
  std::vector<std::string> flags;
  if (options.debug) flags.insert(flags.end(), {"-g", "-O0"});
  if (options.line_info && !options.debug) flags.emplace_back("-lineinfo");
  if (options.max_registers) flags.push_back(fmt::format("-maxrregcount={}", *options.max_registers));
  return run_jit_link(inputs, architecture, flags,
                      [](nvJitLinkHandle handle) { return fetch_bytes(handle, api().cubin_size, api().cubin); });
}

// The LTO-IR itself records the floating-point options.
compile::ToolOutput link_to_ptx(const std::vector<JitInput>& inputs, const ptx::Architecture& architecture,
                                const BuildOptions& options, std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-lto", "-ptx"});
  if (options.line_info) flags.emplace_back("-lineinfo");
  return run_jit_link(inputs, architecture, flags,
                      [](nvJitLinkHandle handle) { return fetch_text(handle, api().ptx_size, api().ptx); });
}

std::string jit_link_version() {
  unsigned major = 0;
  unsigned minor = 0;
  api().version(&major, &minor);
  return fmt::format("nvJitLink {}.{}", major, minor);
}

std::filesystem::path device_runtime_path() {
  for (const char* path : {"lib64/libcudadevrt.a", "lib/libcudadevrt.a"}) {
    if (auto found = toolkit::find_in_toolkit(path)) return *std::move(found);
  }
  throw toolkit::missing_from_toolkit("libcudadevrt.a");
}

}  // namespace twinwarp::internal::link

namespace twinwarp::internal::tooling {

std::string describe_jit_link() { return fmt::format("{} ({})", link::jit_link_version(), link::api().library.path()); }
std::string describe_device_runtime() { return link::device_runtime_path(); }

}  // namespace twinwarp::internal::tooling
