// The code that the simulator keeps, in the process and on the disk.
#include <sys/stat.h>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <map>

#include "core/report/report.h"
#include "tests/support/long_kernel.h"
#include "tests/support/process.h"
#include "tests/support/scratch_folder.h"

namespace twinwarp::test::jit_tests {
namespace {

namespace fs = std::filesystem;

constexpr LongKernel kKernel{.steps = 3};

bool is_right(const LongKernel& kernel, Schedule schedule = Schedule::kWarp, unsigned threads = 64) {
  const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
  return run_one_block(device, kernel.load(device), threads) == kernel.expected(threads);
}

bool is_right_in_each_tier() {
  return is_right(kKernel) && is_right(kKernel, Schedule::kThread) && is_right(kKernel, Schedule::kAuto);
}

class CodeCache : public InScratchFolder {
 protected:
  CodeCache() {
    // A death test's process starts afresh, with other addresses, and keeps the cache of the test that started it.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    if (!testing::internal::InDeathTestChild()) setenv("TWINWARP_CACHE_DIR", fs::absolute("cache").c_str(), 1);
    unsetenv("TWINWARP_CACHE_MB");
  }

  // An entry that is written again is another file, since it arrives by rename.
  static std::map<fs::path, ino_t> entries() {
    std::map<fs::path, ino_t> found;
    std::error_code none;
    for (const fs::path& path : fs::directory_iterator("cache/entries", none)) {
      struct stat status{};
      if (stat(path.c_str(), &status) == 0) found[path] = status.st_ino;
    }
    return found;
  }

  // The child leaves no folder behind.
  [[noreturn]] static void end_child(bool has_passed) {
    std::error_code ignored;
    fs::remove(fs::current_path(), ignored);
    std::_Exit(has_passed ? 0 : 1);
  }
};

TEST_F(CodeCache, ASecondProcessCompilesNothing) {
  EXPECT_EXIT(end_child(is_right_in_each_tier()), testing::ExitedWithCode(0), "");
  const auto stored = entries();
  EXPECT_EQ(stored.size(), 3);
  EXPECT_TRUE(is_right_in_each_tier());
  EXPECT_EQ(entries(), stored);
}

// Each test has factors of its own, since a process keeps its code.
TEST_F(CodeCache, AnotherKernelOrBlockMisses) {
  EXPECT_TRUE(is_right({.steps = 3, .factor = 5}));
  EXPECT_TRUE(is_right({.steps = 3, .factor = 7}));
  EXPECT_TRUE(is_right({.steps = 3, .factor = 5}, Schedule::kWarp, 96));
  EXPECT_EQ(entries().size(), 3);
}

// The runs are processes of their own, which have nothing but the disk.
TEST_F(CodeCache, ADamagedEntryIsMadeAgain) {
  const auto run = [] {
    return run_process({"TWINWARP_CACHE_DIR=" + fs::absolute("cache").string(), twinwarp_command(), "run", "--backend",
                        "sim", "--", test_program("two_architectures")})
        .status;
  };
  ASSERT_TRUE(is_right({.steps = 1, .factor = 9}));
  const std::string foreign = internal::system::read_file(entries().begin()->first);
  fs::remove_all("cache");
  ASSERT_EQ(run(), 0);
  ASSERT_EQ(entries().size(), 1);
  const fs::path entry = entries().begin()->first;
  const std::string whole = internal::system::read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;

  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), flipped, foreign}) {
    write(entry, damaged);
    EXPECT_EQ(run(), 0);
    EXPECT_NE(internal::system::read_file(entry), damaged);
  }
}

TEST_F(CodeCache, AnUnusableCacheFailsNoRun) {
  write("cache", "a file, where the folder should be");
  EXPECT_TRUE(is_right({.steps = 3, .factor = 11}));
  fs::remove("cache");
  setenv("TWINWARP_CACHE_MB", "0", 1);
  EXPECT_TRUE(is_right({.steps = 3, .factor = 13}));
  EXPECT_FALSE(fs::exists("cache"));
}

TEST_F(CodeCache, AProcessSharesCodeWithNoDisk) {
  setenv("TWINWARP_CACHE_MB", "0", 1);
  constexpr LongKernel kShared{.steps = 3, .factor = 15};
  for (const int hits : {0, 1}) {
    const Device device = Device::open({.backend = Backend::kSim});
    EXPECT_EQ(run_one_block(device, kShared.load(device), 32), kShared.expected(32));
    EXPECT_THAT(internal::report::report_of(device).cache, testing::FieldsAre(hits, 1 - hits));
  }
}

constexpr int kLineOfStore = 15;

// `user` adds `step` by a call, and `kept` adds 17. They lie `moved_by` lines further down, in the PTX and its source.
std::string module_with(int step, int moved_by) {
  constexpr std::string_view kKernel = R"(.visible .entry {0}(.param .u64 p) {{
  .reg .b64 %at; .reg .b32 %x;
  .loc 1 1 1
  ld.param.u64 %at, [p]; mov.u32 %x, %tid.x; mad.wide.u32 %at, %x, 4, %at;
  {1}
  .loc 1 {2} 1
  st.global.u32 [%at], %x;
  .loc 1 2 1
  ret;
}}
)";
  const int line = kLineOfStore + moved_by;
  return ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"edited.cu\"\n" + std::string(moved_by, '\n') +
         fmt::format(".func (.reg .b32 %y) stepped(.reg .b32 %x) {{ add.u32 %y, %x, {}; }}\n", step) +
         fmt::format(kKernel, "user", "call (%x), stepped, (%x);", 3) +
         fmt::format(kKernel, "kept", "add.u32 %x, %x, 17;", line);
}

TEST_F(CodeCache, AnEditRecompilesOnlyTheKernelsThatReachIt) {
  for (const Schedule schedule : {Schedule::kAuto, Schedule::kThread, Schedule::kWarp}) {
    for (const int step : {1, 2}) {
      const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
      const Module module = internal::raw::load_image(device, module_with(step, step).c_str());
      EXPECT_EQ(run_one_block(device, module.kernel("user"), 32)[5], 5 + step);
      EXPECT_EQ(run_one_block(device, module.kernel("kept"), 32)[5], 5 + 17);
      EXPECT_THAT(internal::report::report_of(device).cache, testing::FieldsAre(step - 1, 3 - step));
    }
  }
}

TEST_F(CodeCache, AFaultNamesTheLineInItsOwnModule) {
  for (const Schedule schedule : {Schedule::kAuto, Schedule::kThread, Schedule::kWarp}) {
    for (const int moved_by : {0, 100}) {
      const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
      const Kernel kernel = internal::raw::load_image(device, module_with(1, moved_by).c_str()).kernel("kept");
      Address nowhere = 0;
      void* const parameters[] = {&nowhere};
      const auto run = [&] {
        launch_pointers(kernel, device.default_stream(), {.grid = 1, .block = 32}, parameters);
        device.synchronize();
      };
      EXPECT_THAT(
          run, testing::ThrowsMessage<Error>(testing::HasSubstr(fmt::format("edited.cu:{}", kLineOfStore + moved_by))));
    }
  }
}

}  // namespace
}  // namespace twinwarp::test::jit_tests
