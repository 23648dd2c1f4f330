#include "frontends/cuda/hooks/static_runtime/remedies.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/system/packages.h"
#include "frontends/cuda/hooks/static_runtime/contents.h"
#include "support/stand_ins.h"

namespace twinwarp::hooks {
namespace {

using internal::system::Packager;

std::string install_command(int version, Packager packager) {
  constexpr int kFirstArchiveInWheel = 12090;
  if (version == 0) return "pip install --target DIR nvidia-cuda-runtime==RELEASE";
  const std::string release = fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  if (version < kFirstArchiveInWheel || packager == Packager::kConda)
    return "conda create -p DIR -c conda-forge cuda-cudart-static=" + release;
  return fmt::format("pip install --target DIR 'nvidia-cuda-runtime{}=={}.*'", version < 13000 ? "-cu12" : "", release);
}

}  // namespace

std::string explain_nvidia_library(const LoadedFile& file) {
  if (file.name().starts_with("libcudart")) {
    return fmt::format(
        "the program calls '{}', and only the runtimes of CUDA 12 and 13 can be replaced\nUse a build for one of "
        "those.",
        file.path().string());
  }
  const auto is_replaced = [&](const internal::StandIn& one) { return file.name().starts_with(one.soname); };
  if (std::ranges::any_of(internal::kStandIns, is_replaced)) {
    return fmt::format(
        "the program calls {}, which needs private parts of NVIDIA's driver\nUse the simulator, where a stand-in "
        "replaces it, "
        "or a GPU with no --report, --min-launches, --record or --timeout.",
        file.name());
  }
  return fmt::format(
      "the program calls {}, which needs private parts of NVIDIA's driver\nRun this part on a GPU with no --report, or "
      "replace the call by a kernel that is built from source, as CUB's and Thrust's are.",
      file.name());
}

std::string explain_no_match(const LoadedFile& file) {
  const std::vector<int> versions = runtime_versions_in(file);
  const int version = versions.empty() ? 0 : versions.back();
  if (version != 0 && version < 12000)
    return explain_failure(file, "it is older than CUDA 12\nUse a build for CUDA 12 or 13.");
  const Packager packager = internal::system::packager_of(file.path());
  return fmt::format(
      "'{}' is stripped, and its static CUDA runtime matches no libcudart_static.a on this machine\nInstall that "
      "runtime with `{}`, and set TWINWARP_CUDART_PATH=DIR. The patch release must match too, so if need be install "
      "each into a folder of its own under DIR.{}",
      file.path().string(), install_command(version, packager),
      packager == Packager::kNone ? " Or leave the file unstripped." : "");
}

std::string explain_linked_library(const LoadedFile& file) {
  return fmt::format(
      "'{}' has one of NVIDIA's libraries, such as cuBLAS or cuRAND, linked statically, and twinwarp does not run "
      "their kernels\nLink that library dynamically, as by -lcublas in place of -lcublas_static, so that the "
      "simulator's "
      "stand-in can replace it. Or run on a GPU with no --report.",
      file.path().string());
}

std::string explain_second_runtime(const LoadedFile& file) {
  return explain_failure(file,
                         "the file is stripped, and has two releases of it\nLeave it unstripped, or link only one.");
}

std::string explain_missed_load(const LoadedFile& file) {
  return explain_failure(file,
                         "its `_init` did not call twinwarp\nLink the file with the shared runtime, as by `nvcc "
                         "-cudart shared`, or link it without -nostartfiles and the program without -pg.");
}

std::string explain_failure(const LoadedFile& file, std::string_view failure) {
  return fmt::format("the static CUDA runtime in '{}' cannot be redirected: {}", file.path().string(), failure);
}

}  // namespace twinwarp::hooks
