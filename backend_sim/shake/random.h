#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>

namespace twinwarp::sim::shake {

// A seeded generator. The standard specifies its engines but not its distributions or std::shuffle, with which a seed
// would give another order under another standard library.
class Random {
 public:
  // Each `purpose` gets a sequence of its own from the seed.
  Random(std::uint64_t seed, std::uint64_t purpose) {  // NOLINT(bugprone-random-generator-seed): seeded below.
    std::seed_seq words{seed, seed >> 32, purpose, purpose >> 32};
    engine_.seed(words);
  }

  std::uint64_t next() { return engine_(); }
  std::uint64_t below(std::uint64_t count) { return next() % count; }
  bool one_in(std::uint64_t count) { return below(count) == 0; }

  void shuffle(auto& items) {
    for (std::size_t count = items.size(); count > 1; --count) std::swap(items[count - 1], items[below(count)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace twinwarp::sim::shake
