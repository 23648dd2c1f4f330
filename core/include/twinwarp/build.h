#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/bundle.h"
#include "twinwarp/export.h"

namespace twinwarp {

struct Source {
  TWINWARP_API static Source from_file(const std::filesystem::path& path);

  // Its ending gives the language: ".cu" or ".ptx". Messages show it, and `#include "..."` looks in its folder.
  std::string name;
  std::string text;
};

struct BuildOptions {
  std::vector<std::string> architectures;  // One cubin for each; none means "sm_90". The PTX is for the oldest.
  std::vector<std::string> kernels;        // Template instances to make: "scale<float>".
  std::vector<std::filesystem::path> include_directories;
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE".
  std::optional<unsigned> max_registers;
  bool debug = false;
  bool line_info = false;
  bool fast_math = false;
  std::function<void(std::string_view)> on_warning;  // Gets the compiler's log of a source that compiled.
};

// Each source becomes one module. It needs the CUDA toolkit's compiler, and no GPU.
TWINWARP_API Bundle build(const std::vector<Source>& sources, const BuildOptions& options = {});

}  // namespace twinwarp
