// Fuzz targets: each file reader, and what the product then does with its result. Rejecting the input is correct. A
// crash, a hang, an exception other than Error, or an internal error is a bug.
#pragma once

#include <span>
#include <string_view>

namespace twinwarp::test {

struct Reader {
  // Returns whether the input was accepted. Checksums are repaired first, so that corruption reaches the code behind
  // them.
  bool accepts(std::string_view input) const;

  std::string_view name;
  void (*read)(std::string_view input);
};

std::span<const Reader> readers();

}  // namespace twinwarp::test
