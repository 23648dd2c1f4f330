// Kernels that take long, and programs that do.
#include <malloc.h>

#include <fstream>

#include "tests/limits/counting.h"

namespace twinwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Timeout : public Counting, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    if (!GetParam().present()) GTEST_SKIP() << "there is no GPU";
    setenv("TWINWARP_ENABLE_CUDASIM", is_simulated() ? "1" : "0", 1);
    setenv("TWINWARP_SCHEDULE", GetParam().schedule == Schedule::kThread ? "thread" : "warp", 1);
  }

  static bool is_simulated() { return GetParam().backend == Backend::kSim; }
};

TEST_P(Timeout, EndsAKernelAndSaysWhereItWas) {
  for (const auto& [kernel, line] :
       {std::pair("endless", "kernels.cu:14"), {"endless_with_barrier", "kernels.cu:18"}}) {
    EXPECT_EQ(run(launch(kernel) + " --timeout 0.2 --report report.json"), 1);
    EXPECT_THAT(errors(), AllOf(HasSubstr(kernel), HasSubstr("still running after 0.2 s")));
    EXPECT_FALSE(std::filesystem::exists("y.npy"));
    if (!is_simulated()) continue;
    EXPECT_THAT(errors(), HasSubstr(line));
    EXPECT_THAT(internal::system::read_file("report.json"), HasSubstr(R"("kind": "timeout")"));
  }
}

TEST_P(Timeout, LeavesAKernelThatEndsAlone) {
  ASSERT_EQ(run(launch(), "TWINWARP_TIMEOUT=60s"), 0) << errors();
  EXPECT_TRUE(has_counted());
}

INSTANTIATE_TEST_SUITE_P(On, Timeout, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

using LongRun = Counting;

TEST_F(LongRun, ShowsProgressOnlyOnATerminal) {
  const std::string words = launch("endless") + " --timeout 3";
  ASSERT_EQ(shell(fmt::format(
                R"(TERM=xterm {0} {1} 2>stderr & TERM=xterm script -qc "{0} {1}" screen </dev/null >stdout; wait)",
                command(), words)),
            0);
  EXPECT_THAT(internal::system::read_file("screen"), HasSubstr("at block 1 of 1, in endless"));
  EXPECT_THAT(errors(), AllOf(HasSubstr("still running"), Not(HasSubstr("at block"))));
}

// `twinwarp_bench --benchmark_filter=memory` does the same at length.
TEST_F(LongRun, LaunchesAndLoadsKeepNothing) {
  const Device device = Device::open({.workers = 1});
  const auto out = device.allocate<unsigned>({kThreads});
  const Bundle bundle = Bundle::open("k.twb");
  const auto work = [&](int loads) {
    for (int load = 0; load < loads; ++load) {
      const Kernel kernel = device.load(bundle).kernel("count");
      for (int launch = 0; launch < 20; ++launch) kernel.launch({.block = kThreads}, out);
      device.synchronize();
    }
    std::ifstream maps("/proc/self/maps");
    return std::pair(mallinfo2().uordblks, std::count(std::istreambuf_iterator<char>(maps), {}, '\n'));
  };
  constexpr int kLoads = 1000, kMinAllocation = 32;
  const auto [heap_before, mappings_before] = work(100);
  const auto [heap, mappings] = work(kLoads);
  EXPECT_LT(heap, heap_before + kLoads * kMinAllocation);
  EXPECT_LT(mappings, mappings_before + kLoads / 10);
}

}  // namespace
}  // namespace twinwarp::test
