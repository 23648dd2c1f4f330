#include "backend_sim/check/order/vector_clock.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace twinwarp::sim::check {
namespace {

TEST(VectorClock, JoinsAsAMapOfTimesDoes) {
  struct Pair {
    VectorClock clock;
    std::map<std::uint64_t, std::uint64_t> times;
  };
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  std::vector<std::uint64_t> agents(200);
  for (std::uint64_t& agent : agents) agent = random() >> random() % 64;
  std::vector<Pair> pairs(8);
  for (int step = 0; step < 2000; ++step) {
    const std::uint64_t agent = agents[random() % agents.size()], time = 1 + random() % (step + 1);
    const Pair other = random() % 2 == 0 ? pairs[random() % pairs.size()] : Pair{{agent, time}, {{agent, time}}};
    Pair& pair = pairs[random() % pairs.size()];
    pair.clock |= other.clock;
    for (const auto& [known, at] : other.times) pair.times[known] = std::max(pair.times[known], at);
    for (const std::uint64_t each : agents)
      ASSERT_EQ(pair.clock[each], pair.times.contains(each) ? pair.times[each] : 0);
  }
}

}  // namespace
}  // namespace twinwarp::sim::check
