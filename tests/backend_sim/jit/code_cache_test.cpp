// The disk cache, as the simulator uses it.
#include <sys/stat.h>

#include <map>

#include "tests/support/long_kernel.h"
#include "tests/support/scratch_folder.h"

namespace twinwarp::test::jit_tests {
namespace {

namespace fs = std::filesystem;

constexpr LongKernel kKernel{.steps = 3};

bool is_right(const LongKernel& kernel, Schedule schedule = Schedule::kWarp, unsigned threads = 64) {
  const Device device = Device::open({.backend = Backend::kSim, .schedule = schedule});
  return run_one_block(device, kernel.load(device), threads) == kernel.expected(threads);
}

bool is_right_on_both_schedules() { return is_right(kKernel) && is_right(kKernel, Schedule::kThread); }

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
  EXPECT_EXIT(end_child(is_right_on_both_schedules()), testing::ExitedWithCode(0), "");
  const auto stored = entries();
  EXPECT_EQ(stored.size(), 2);
  EXPECT_TRUE(is_right_on_both_schedules());
  EXPECT_EQ(entries(), stored);
}

TEST_F(CodeCache, AnotherKernelOrBlockMisses) {
  EXPECT_TRUE(is_right(kKernel));
  EXPECT_TRUE(is_right({.steps = kKernel.steps, .factor = 5}));
  EXPECT_TRUE(is_right(kKernel, Schedule::kWarp, 96));
  EXPECT_EQ(entries().size(), 3);
}

TEST_F(CodeCache, ADamagedEntryIsMadeAgain) {
  ASSERT_TRUE(is_right({.steps = 1}));
  const std::string foreign = internal::system::read_file(entries().begin()->first);
  fs::remove_all("cache");
  ASSERT_TRUE(is_right(kKernel));
  const fs::path entry = entries().begin()->first;
  const std::string whole = internal::system::read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;

  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), flipped, foreign}) {
    write(entry, damaged);
    EXPECT_TRUE(is_right(kKernel));
    EXPECT_NE(internal::system::read_file(entry), damaged);
  }
}

TEST_F(CodeCache, AnUnusableCacheFailsNoRun) {
  write("cache", "a file, where the folder should be");
  EXPECT_TRUE(is_right(kKernel));
  fs::remove("cache");
  setenv("TWINWARP_CACHE_MB", "0", 1);
  EXPECT_TRUE(is_right(kKernel));
  EXPECT_FALSE(fs::exists("cache"));
}

}  // namespace
}  // namespace twinwarp::test::jit_tests
