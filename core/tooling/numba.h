// Builds bundles from kernels that Numba has compiled.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal::tooling {

struct NumbaArgument {
  enum class Form { kValue, kPointer, kArray };
  Form form = Form::kValue;
  std::string element;  // A dtype such as "float32" or "complex64". Any other name is a record type's.
  std::uint32_t element_bytes = 0;
  std::uint32_t rank = 0;
  char order = 'A';  // 'C', 'F' or 'A', as Numba has it.
  bool is_const = false;
};

struct NumbaOverload {
  std::string symbol;
  Source cubin;  // As Numba linked it. Numba's compilers may be newer than the toolkit's, so ours are not used.
  std::vector<Source> sources;  // The link inputs that contain the same code as PTX.
  std::vector<std::string> callbacks;
  std::vector<NumbaArgument> arguments;
  std::map<int, std::string> exceptions;  // Only a debug kernel raises them.
  // Makes a cubin with Numba's linker.
  std::function<Source(const std::string& ptx, std::uint32_t max_registers)> link;
};

// Creates one module per overload, which contains only that kernel, under `name`.
TWINWARP_API Bundle bundle_numba(const std::string& name, const std::vector<NumbaOverload>& overloads);

}  // namespace twinwarp::internal::tooling
