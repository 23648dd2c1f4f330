// The simulator takes the host's memory only where a program has data, and names the limit that it runs into.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>

#include "tests/support/process.h"

namespace twinwarp::test::memory_tests {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kWorksAgain = "allocation: cudaSuccess\nlaunch: cudaSuccess\nwait: cudaSuccess\n";

// In the script, `uses` runs the program on the simulator, with the `run` options in $OPTIONS.
Outcome run_script(std::string_view script) {
  return run_process(
      {"TWINWARP_ENABLE_CUDASIM=1", "TWINWARP_THREADS=2", "bash", "-c",
       fmt::format(R"(uses() {{ "$0" run $OPTIONS -- '{}' $1; }}; {})", test_program("memory_uses"), script),
       twinwarp_command()});
}

// The first number after the label in /proc/meminfo.
long host_kibibytes(const std::string& label) {
  std::ifstream file("/proc/meminfo");
  for (std::string word; file >> word && word != label;) {
  }
  long number = 0;
  file >> number;
  return number;
}

class Memory : public testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer's shadow memory takes more than these limits";
#endif
  }
};

class SparseMemory : public Memory, public testing::WithParamInterface<std::string> {};

TEST_P(SparseMemory, CostsLittleToFillWithZerosToRecordAndToReplay) {
  if (GetParam() == "managed" && host_kibibytes("SwapFree:") != host_kibibytes("SwapTotal:"))
    GTEST_SKIP() << "with swap in use, Linux does not tell which shared pages hold data";
  const Outcome outcome =
      run_script(fmt::format(R"(OPTIONS='--record a.twc' uses {} && "$0" replay a.twc)", GetParam()));
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(StartsWith("2 left\n"), HasSubstr("3 launches: 3 the same.")));
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  EXPECT_LT(usage.ru_maxrss >> 10, 200) << "MiB, of 1,024 that are allocated";
}

INSTANTIATE_TEST_SUITE_P(Of, SparseMemory, testing::Values("device", "managed"),
                         [](const auto& test) { return test.param; });

TEST_F(Memory, WorksAgainAfterItWasFull) {
  const Outcome outcome = run_script("uses until_full");
  EXPECT_EQ(outcome.out, std::string("full: cudaErrorMemoryAllocation\nlaunch when full: cudaSuccess\n") + kWorksAgain);
  // An H100's memory is 40,000 such allocations, and each takes two mappings.
  long max_mappings = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> max_mappings;
  if (max_mappings < 80000) {
    EXPECT_THAT(outcome.err, HasSubstr("vm.max_map_count"));
  }
}

TEST_F(Memory, ALimitOfTheProcessIsNamedAndWhatIsFreeCanBeHad) {
  for (const std::string limit : {"ulimit -v", "ulimit -d"}) {
    const Outcome outcome = run_script(limit + " 8000000; uses what_is_free");
    EXPECT_EQ(outcome.out, std::string("half: cudaSuccess\ntoo much: cudaErrorMemoryAllocation\n") + kWorksAgain);
    EXPECT_THAT(outcome.err, HasSubstr(limit));
  }
  const Outcome outcome = run_script("ulimit -f 10240; uses pinned");
  EXPECT_THAT(outcome.out, AllOf(StartsWith("pinned: cudaErrorMemoryAllocation"), EndsWith(kWorksAgain)));
  EXPECT_THAT(outcome.err, HasSubstr("ulimit -f"));
}

}  // namespace
}  // namespace twinwarp::test::memory_tests
