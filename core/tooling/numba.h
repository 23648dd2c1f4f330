// Bundles of what Numba has compiled.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal {

struct NumbaArgument {
  enum class Form { kValue, kPointer, kArray };
  Form form = Form::kValue;
  std::string element;  // A NumPy name such as "float32" or "complex64". Any other is a record's.
  std::uint32_t element_bytes = 0;
  std::uint32_t rank = 0;
  char order = 'A';  // 'C', 'F' or 'A', as Numba has it.
  bool is_const = false;
};

struct NumbaOverload {
  std::string symbol;
  Source cubin;  // As Numba linked it. Its compilers may be newer than the toolkit's, so none of ours is used.
  std::vector<Source> sources;  // What has the same code as PTX.
  std::vector<std::string> callbacks;
  std::vector<NumbaArgument> arguments;
  std::map<int, std::string> exceptions;  // Only a debug kernel raises them.
  // Makes a cubin with Numba's linker.
  std::function<Source(const std::string& ptx, std::uint32_t max_registers)> link;
};

// One module for each overload, and in it that kernel alone, as `name`.
TWINWARP_API Bundle bundle_numba(const std::string& name, const std::vector<NumbaOverload>& overloads);

}  // namespace twinwarp::internal
