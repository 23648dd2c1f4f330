// A folder here is named for a format's version. Its files are never made again.
#include "tests/support/scratch_folder.h"
#include "tests/support/target.h"
#include "twinwarp/capture.h"

namespace twinwarp::test {
namespace {

using testing::ElementsAre;

Bundle first_bundle() { return Bundle::open(beside_program("released/1/kernels.twb")); }

TEST(Released, ABundleOfVersion1OpensWhole) {
  const Bundle bundle = first_bundle();
  EXPECT_EQ(bundle.kernels().size(), 2);
  const KernelInfo& kernel = bundle.kernel("scale<float>");
  EXPECT_EQ(kernel.signature(), "scale<float>(float*, float)");
  EXPECT_EQ(kernel.max_threads_per_block, 64);
  EXPECT_THAT(kernel.resources, ElementsAre(testing::Key("sm_80"), testing::Key("sm_90")));
  EXPECT_THAT(bundle.options(), testing::Contains("--lineinfo"));
  ASSERT_EQ(bundle.modules().size(), 1);
  EXPECT_EQ(bundle.modules()[0].ptx_architecture, "sm_80");
  EXPECT_EQ(bundle.modules()[0].cubins.size(), 2);
}

using ReleasedBundle = testing::TestWithParam<Target>;

TEST_P(ReleasedBundle, OfVersion1Runs) {
  if (!GetParam().present()) GTEST_SKIP() << "there is no GPU";
  const Device device = GetParam().open();
  const auto values = device.upload(std::vector{1, 2, 3});
  const Module module = device.load(first_bundle());
  module.kernel("scale<int>").launch({.block = 3}, values, 10);
  EXPECT_THAT(values.download(), ElementsAre(17, 27, 37));
  EXPECT_THAT(Array<int>(module.variable("offset")).download(), ElementsAre(7));
}

INSTANTIATE_TEST_SUITE_P(On, ReleasedBundle, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

// It has no end record. Its last launch stores the number of multiprocessors, which an A100 has fewer of.
TEST(Released, ACaptureOfVersion1IsWholeAndIsCompared) {
  using enum ReplayedLaunch::Verdict;
  const auto replay_stored = [] { return replay(beside_program("released/1/program.twc"), {{Backend::kSim}}); };
  const Replay same = replay_stored();
  EXPECT_TRUE(same.agrees());
  EXPECT_FALSE(same.is_cut_short);
  EXPECT_EQ(same.count(kSame), 3);

  setenv("TWINWARP_SIM_MODEL", "a100", 1);
  const Replay other = replay_stored();
  unsetenv("TWINWARP_SIM_MODEL");
  EXPECT_EQ(other.count(kSame), 2);
  const Difference::Element& count = other.launches.at(2).differences.at(0).first;
  EXPECT_EQ(count.recorded + " " + count.replayed, "132 108");
}

}  // namespace
}  // namespace twinwarp::test
