// The examples of docs/capture.md.
#include <twinwarp/gtest.h>
#include <twinwarp/twinwarp.h>

#include <iostream>

#include "kernels.twb.h"

namespace {

std::vector<float> double_them(const twinwarp::Device& device) {
  const auto values = device.upload(std::vector{1.0F, 2.0F, 3.0F});
  device.load(twinwarp::embedded::kernels()).kernel("scale").launch({.grid = 1, .block = 32}, values, 2.0F, 3);
  return values.download();
}

// A project would keep this capture in its repository.
class MakeCapture : public testing::Environment {
  void SetUp() override {
    const auto device = twinwarp::Device::open();
    {
      const twinwarp::Recording recording(device, "scale.twc", {.kernels = {"scale*"}});
      double_them(device);
    }
    const twinwarp::Replay result =
        twinwarp::replay("scale.twc", {.device = {.backend = twinwarp::Backend::kSim}, .tolerance = {.ulps = 2}});
    if (!result.agrees()) std::cerr << to_string(result);
    EXPECT_TRUE(result.agrees());
  }

  void TearDown() override { std::filesystem::remove("scale.twc"); }
};

const auto* const kEnvironment = testing::AddGlobalTestEnvironment(new MakeCapture);

using Scale = twinwarp::gtest::BackendTest;
TWINWARP_INSTANTIATE_ON_EACH_BACKEND(Scale);

TEST_P(Scale, Doubles) { EXPECT_EQ(double_them(device()), (std::vector{2.0F, 4.0F, 6.0F})); }

TEST_P(Scale, DoesAsRecorded) { EXPECT_TRUE(twinwarp::gtest::agrees_with_capture(GetParam(), "scale.twc")); }

TEST(Parity, Scale) {
  TWINWARP_SKIP_WITHOUT_GPU();
  EXPECT_TRUE(twinwarp::gtest::backends_agree([](const twinwarp::Device& gpu) { double_them(gpu); }, {.ulps = 2}));
}

}  // namespace
