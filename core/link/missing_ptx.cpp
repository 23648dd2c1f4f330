#include "core/link/missing_ptx.h"

#include <fmt/format.h>

#include "core/system/elf_file.h"
#include "core/system/files.h"
#include "core/system/packages.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::link {
namespace {

enum class Compiler { kNvcc, kClang, kEither };

// Only nvcc gives its modules an id. clang may have been its host compiler, or have made other objects of the file.
Compiler compiler_of(const std::filesystem::path& file) try {
  const auto mapped = system::SharedBytes::map(file);
  const system::ElfFile elf(text_of(mapped.bytes), file);
  if (!contains(elf.contents(".comment"), "clang version")) return Compiler::kNvcc;
  return elf.has_section("__nv_module_id") ? Compiler::kEither : Compiler::kClang;
} catch (const Error&) {
  return Compiler::kNvcc;
}

}  // namespace

std::string how_to_get_ptx(const ImageOrigin& origin, bool is_fatbin, int capability) {
  switch (origin.file.empty() ? system::Packager::kNone : system::packager_of(origin.file)) {
    case system::Packager::kPip:
      return "This package ships no PTX that the simulator can run. Use a build that does, as conda-forge's often do, "
             "or "
             "run this part on a GPU.";
    case system::Packager::kConda:
      return "This package ships no PTX that the simulator can run. Use a build that does, or run this part on a GPU.";
    case system::Packager::kNone:
      break;
  }
  const Compiler compiler = origin.is_embedded ? compiler_of(origin.file) : Compiler::kNvcc;
  if (compiler == Compiler::kEither)
    return fmt::format("Build it with `nvcc -arch=sm_{}`, or with clang's `--cuda-include-ptx=all`.", capability);
  if (compiler == Compiler::kClang)
    return fmt::format("Build it with clang's `--cuda-gpu-arch=sm_{} --cuda-include-ptx=all`.", capability);
  if (is_fatbin) {
    return fmt::format("Build it with `nvcc -arch=sm_{0}`, or with CMAKE_CUDA_ARCHITECTURES={0}. Each keeps the PTX.",
                       capability);
  }
  return "A cubin that the program compiles at run time must be compiled under `twinwarp run`. If it came from a "
         "cache, name an empty directory in NUMBA_CACHE_DIR, TRITON_CACHE_DIR, PYCUDA_CACHE_DIR, CUPY_CACHE_DIR, "
         "WARP_CACHE_PATH or PYTORCH_KERNEL_CACHE_PATH. If it came from `nvcc -cubin` or `ptxas`, add -lineinfo.";
}

}  // namespace twinwarp::internal::link
