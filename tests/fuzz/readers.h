// Each reader of files, and what the product then does with the result. Refusing the input is right. A crash, a hang,
// an exception that is no Error, or a fault that twinwarp blames on itself is not.
#pragma once

#include <span>
#include <string_view>

namespace twinwarp::test {

struct Reader {
  // Whether it was taken. Checksums are put right first, so that damage reaches what lies behind them.
  bool accepts(std::string_view input) const;

  std::string_view name;
  void (*read)(std::string_view input);
};

std::span<const Reader> readers();

}  // namespace twinwarp::test
