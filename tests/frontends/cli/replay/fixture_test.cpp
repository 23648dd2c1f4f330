#include <gtest/gtest-spi.h>

#include "tests/support/scratch_folder.h"
#include "tests/support/target.h"
#include "twinwarp/gtest.h"

namespace twinwarp::test::replay_tests {
namespace {

using testing::HasSubstr;

Bundle store_bundle() { return build({{"store.ptx", kStorePtx}}); }

float store_seven(const Device& device) {
  const auto value = device.upload(std::vector{0.0F});
  device.load(store_bundle()).kernel("store").launch({}, value, 7.0F);
  return value.download().front();
}

bool has_gpu() { return test::kTargets.back().present(); }

using OnEachBackend = gtest::BackendTest;

TEST_P(OnEachBackend, GetsADeviceOfThatBackend) {
  EXPECT_EQ(device().backend(), GetParam());
  EXPECT_EQ(store_seven(device()), 7);
}

TEST_P(OnEachBackend, IsHeldToAStoredCapture) {
  const internal::CaptureFolder folder;
  const std::string capture = folder.path + "/a.twc";
  std::optional<Device> simulator = Device::open({.backend = Backend::kSim});
  std::optional<Recording> recording(std::in_place, *simulator, capture);
  recording.reset();
  const testing::AssertionResult empty = gtest::agrees_with_capture(GetParam(), capture);
  EXPECT_FALSE(empty);
  EXPECT_THAT(empty.message(), HasSubstr("no launch"));

  recording.emplace(*simulator, capture);
  store_seven(*simulator);
  store_seven(*simulator);
  recording.reset();
  simulator.reset();  // A GPU needs its addresses.
  EXPECT_TRUE(gtest::agrees_with_capture(GetParam(), capture));

  std::filesystem::resize_file(capture, std::filesystem::file_size(capture) - 1);
  const testing::AssertionResult cut_short = gtest::agrees_with_capture(GetParam(), capture);
  EXPECT_FALSE(cut_short);
  EXPECT_THAT(cut_short.message(), HasSubstr("cut short"));
}

TWINWARP_INSTANTIATE_ON_EACH_BACKEND(OnEachBackend);

TEST(BackendsAgree, HoldsOnlyWhereAGpuRanTheBody) {
  int runs = 0;
  const testing::AssertionResult result = gtest::backends_agree([&](const Device& device) {
    ++runs;
    store_seven(device);
  });
  EXPECT_EQ(static_cast<bool>(result), has_gpu()) << result.message();
  EXPECT_EQ(runs, has_gpu() ? 1 : 0);
}

TEST(BackendsAgree, TheSkipIsVisibleAndEndsTheTest) {
  testing::TestPartResultArray results;
  bool went_on = false;
  [&] {
    const testing::ScopedFakeTestPartResultReporter reporter(&results);
    TWINWARP_SKIP_WITHOUT_GPU();
    went_on = true;
  }();
  EXPECT_EQ(went_on, has_gpu());
  EXPECT_EQ(results.size() == 1 && results.GetTestPartResult(0).skipped(), !has_gpu());
}

}  // namespace
}  // namespace twinwarp::test::replay_tests
