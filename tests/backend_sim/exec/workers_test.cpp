#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>

#include "tests/support/process.h"

namespace twinwarp::test {
namespace {

TEST(Workers, UseTheProcesssCoresWhenOpenMpBindsTheCaller) {
  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  if (CPU_COUNT(&cores) < 2) GTEST_SKIP() << "this machine has one core";
  const Outcome outcome = run_process({"OMP_PROC_BIND=true", "OMP_PLACES=threads", twinwarp_command(), "run",
                                       "--backend", "sim", "--", test_program("bound_by_openmp")});
  EXPECT_EQ(outcome.out, fmt::format("{0} {0}", CPU_COUNT(&cores))) << outcome.err;
}

}  // namespace
}  // namespace twinwarp::test
