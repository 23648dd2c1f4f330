#pragma once

#include <string>

#include "core/tooling/arguments.h"
#include "frontends/cli/npy/npy.h"

namespace twinwarp::cli::commands {

// One ARG of `launch`: a number, or an array with its file.
struct LaunchArgument {
  // Reads any input file.
  static LaunchArgument parse(std::string_view word);
  // Converts a number to its parameter's type. Throws unless the argument matches the parameter.
  void fit(const KernelInfo& kernel, const internal::tooling::CallParameter& formal, std::size_t index);

  bool is_array() const { return array.dtype != nullptr; }

  std::string number;       // As typed.
  std::uint64_t value = 0;  // The number's bits, or the array's address once it has one.
  npy::Array array;
  std::string path;
  bool is_input = false;
  bool is_output = false;
};

}  // namespace twinwarp::cli::commands
