#include "frontends/cli/process/environment.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "core/system/files.h"
#include "core/tooling/environment.h"
#include "frontends/cli/options/device_flags.h"
#include "support/stand_ins.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::process {

namespace {

// The driver and the runtimes carry NVIDIA's SONAMEs, so the loader looks no further.
constexpr const char* kLibraries[] = {
    "libtwinwarp_cuda.so",    "libtwinwarp_cudart.so",      "libtwinwarp_cudart12.so",    "libtwinwarp_nvrtc13.so",
    "libtwinwarp_nvrtc12.so", "libtwinwarp_nvjitlink13.so", "libtwinwarp_nvjitlink12.so", "libtwinwarp_hooks.so"};

constexpr const char* kNvtxToolVariable = "NVTX_INJECTION64_PATH";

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
  return internal::system::path_for_other_processes(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

// An enclosing `run` may have chosen the simulator.
void drop_stand_ins() {
  const std::string before = value_of("LD_PRELOAD");
  std::string kept;
  for (const std::string_view item : internal::split(before, ':')) {
    const auto is_item = [&](const internal::StandIn& library) { return item.ends_with(library.file); };
    if (std::ranges::none_of(internal::kStandIns, is_item)) kept.append(kept.empty() ? "" : ":").append(item);
  }
  if (kept != before) setenv("LD_PRELOAD", kept.c_str(), 1);
}

void preload_our_libraries(Backend backend, Linking linking) {
  const std::filesystem::path folder = internal::tooling::plugin_directory() / "cuda";
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw Error(
        {.code = Code::kLibraryNotFound,
         .cause = "the dynamic loader cannot search '" + folder.string() + "', which has a colon or a semicolon in it",
         .remedy = "Move twinwarp to a path that has neither."});
  }
  const std::filesystem::path preloaded = name_with_no_space(folder);
  const bool may_defer = value_of("LD_PRELOAD").empty() && linking == Linking::kOnlyRuntimes;
  const auto add = [&](const char* variable, const char* library) {
    if (!std::filesystem::exists(folder / library)) {
      throw Error({.code = Code::kLibraryNotFound,
                   .cause = "'" + (folder / library).string() + "' is missing",
                   .remedy = "Build twinwarp again with `make`."});
    }
    set_list(variable, value_of(variable), preloaded / library);
  };
  for (const char* library : kLibraries) add("LD_PRELOAD", library);
  if (backend == Backend::kSim) {
    for (const auto& library : internal::kStandIns)
      add(may_defer ? internal::kDeferredStandIns : "LD_PRELOAD", library.file);
  }
  if (backend == Backend::kSim && is_checking()) {
    add("LD_PRELOAD", "libtwinwarp_host_io.so");
    if (std::getenv(kNvtxToolVariable) == nullptr) add(kNvtxToolVariable, "libtwinwarp_nvtx.so");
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

}  // namespace

void select_backend(Backend backend) {
  // Reports a missing GPU or a bad setting here, since the program might ignore the error.
  internal::tooling::with_environment({.backend = backend});
  if (backend == Backend::kCuda) list_devices(backend);
  drop_stand_ins();
  setenv("TWINWARP_ENABLE_CUDASIM", backend == Backend::kSim ? "1" : "0", 1);
}

void use_our_libraries(Backend backend, Linking linking) {
  preload_our_libraries(backend, linking);
  keep_ptx_in_nvcc_cubins();
}

}  // namespace twinwarp::cli::process
