#pragma once

#include <numeric>

#include "frontends/cli/npy/npy.h"
#include "tests/support/shell.h"

namespace twinwarp::test {

// Has kernels.cu as k.twb, and a cache of its own.
class Counting : public AtTheShell {
 protected:
  static constexpr unsigned kThreads = 32;

  Counting() {
    std::filesystem::copy(beside_program("reliability.twb"), "k.twb");
    setenv("TWINWARP_CACHE_DIR", "cache", 1);
  }

  static std::string launch(std::string_view kernel = "count", std::string_view out = "y.npy",
                            unsigned elements = kThreads) {
    return fmt::format("launch k.twb {} --grid 1 --block {} out:{}:uint32:{}", kernel, kThreads, out, elements);
  }

  // Removes the file, so that the next launch must write its own.
  static bool has_counted(const std::string& path = "y.npy") {
    std::array<unsigned, kThreads> expected{};
    std::iota(expected.begin(), expected.end(), 0);
    const std::string data = cli::npy::parse_npy(internal::system::read_file(path), path).data;
    std::filesystem::remove(path);
    return data.starts_with(std::string_view(reinterpret_cast<const char*>(expected.data()), sizeof expected));
  }
};

}  // namespace twinwarp::test
