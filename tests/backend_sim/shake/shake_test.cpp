// `twinwarp run --shake` on the scenes of orders.cu.
#include <gmock/gmock.h>

#include <iterator>
#include <numeric>
#include <set>
#include <sstream>

#include "tests/support/process.h"

namespace twinwarp::test::shake_tests {
namespace {

Outcome shake(const std::string& scene, int seed, bool checks = false) {
  Words words = {twinwarp_command(), "run", "--backend", "sim", "--shake", std::to_string(seed)};
  if (checks) words.emplace_back("--check");
  words.insert(words.end(), {"--", test_program("orders"), scene});
  return run_process(words);
}

std::vector<int> order_of(const std::string& scene, int seed, bool checks = false) {
  std::istringstream printed(shake(scene, seed, checks).out);
  return {std::istream_iterator<int>(printed), std::istream_iterator<int>()};
}

std::string scene_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

using RacyScene = testing::TestWithParam<std::string>;

TEST_P(RacyScene, RunsEverythingOnceInAnOrderThatTheSeedFixes) {
  std::vector<int> everything(GetParam() == "streams" ? 12 : 16);
  std::iota(everything.begin(), everything.end(), 0);
  for (const bool checks : {false, true}) {
    std::set<std::vector<int>> orders;
    for (int seed = 0; seed < 3; ++seed) {
      const std::vector<int> order = order_of(GetParam(), seed, checks);
      EXPECT_THAT(order, testing::UnorderedElementsAreArray(everything));
      EXPECT_EQ(order_of(GetParam(), seed, checks), order);
      orders.insert(order);
    }
    EXPECT_EQ(orders.size(), 3);
  }
}

INSTANTIATE_TEST_SUITE_P(Shaken, RacyScene,
                         testing::Values("blocks", "clusters", "warps", "lanes", "atomics", "streams",
                                         "polled_streams"),
                         scene_name);

TEST(ShakenStreams, EachKeepsItsOwnOrder) {
  for (int seed = 0; seed < 4; ++seed) {
    std::vector<int> order = order_of("streams", seed);
    std::ranges::stable_sort(order, {}, [](int value) { return value % 3; });
    EXPECT_THAT(order, testing::ElementsAre(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11));
  }
}

using OtherScene = testing::TestWithParam<std::string>;

TEST_P(OtherScene, EndsAsItWouldUnshaken) {
  for (int seed = 0; seed < 2; ++seed) {
    const Outcome outcome = shake(GetParam(), seed);
    EXPECT_EQ(outcome.status, GetParam() == "deadlock" ? 1 : 0) << outcome.err;
    EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("the program failed")));
  }
}

INSTANTIATE_TEST_SUITE_P(Shaken, OtherScene,
                         testing::Values("look_back", "warp_synchronous", "cooperative", "mapped_memory",
                                         "kernel_waits_for_host", "callback_waits_for_host", "deadlock"),
                         scene_name);

}  // namespace
}  // namespace twinwarp::test::shake_tests
