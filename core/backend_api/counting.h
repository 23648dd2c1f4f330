// Where a simulator counts for coverage and the profile. ptx/counting/layout.h says what each counter means.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace twinwarp::backend {

enum class Counting : std::uint32_t { kCoverage, kProfile };

// The counters of one kernel: those of each function that it can call, one function after another. The last word is
// the number of blocks that were launched, less those that ran to their end.
struct CountedKernel {
  Counting kind = Counting::kCoverage;
  std::uint64_t module = 0;              // From CountStore::add_module.
  std::vector<std::uint32_t> functions;  // Indices in the parsed module, the kernel's first.
  std::uint64_t words = 0;
};

// Its memory outlives the process, so no count has to be saved. Any thread may call it. It throws Error when full.
class CountStore {
 public:
  virtual ~CountStore() = default;
  virtual bool wants(Counting kind) const = 0;
  // The same text gives the same result, in any process.
  virtual std::uint64_t add_module(std::string_view name, std::string_view ptx) = 0;
  // Returns counters that no one else adds to while the pointer is held. The kernel's counts are the sums over all
  // such arrays.
  virtual std::shared_ptr<std::uint64_t> borrow(const CountedKernel& kernel) = 0;
};

}  // namespace twinwarp::backend
