// With a full disk, missing permissions or tight resource limits, a command succeeds or fails clearly, and leaves no
// partial file.
#include <sys/stat.h>

#include <csignal>

#include "tests/limits/counting.h"

namespace twinwarp::test {
namespace {

namespace fs = std::filesystem;
using internal::system::read_file;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(folder)) names.push_back(path.filename());
  return names;
}

class HardTimes : public Counting {
 protected:
  static constexpr unsigned kManyElements = 1 << 20;

  // The prefix of a command that runs in its own mount namespace, where disk/ is a file system with these options.
  static std::string with_disk(std::string_view options, std::string_view first = "true") {
    fs::create_directory("disk");
    return fmt::format(R"(unshare -rm sh -c 'mount -t tmpfs -o {} none disk && {} && "$@"; s=$?; )"
                       R"(ls -A disk >left; cat disk/* >kept 2>/dev/null; exit $s' -)",
                       options, first);
  }

  static bool can_mount() { return run("--version", with_disk("ro")) == 0; }
};

TEST_F(HardTimes, AFullDiskKeepsTheOldFile) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system: " << errors();
  const std::string full = with_disk("size=4k", "printf old >disk/old");
  write("store.ptx", kStorePtx);
  for (const std::string& words : {launch("count", "disk/old"), launch() + " --report disk/old",
                                   launch() + " --record disk/old.twc", std::string("build store.ptx -o disk/old")}) {
    EXPECT_EQ(run(words, full), 1) << words;
    EXPECT_THAT(errors(), AllOf(HasSubstr("disk/old"), HasSubstr("Free some space"))) << words;
    EXPECT_EQ(read_file("left"), "old\n") << words;
    EXPECT_EQ(read_file("kept"), "old") << words;
  }
}

TEST_F(HardTimes, AHomeThatIsFullOrReadOnlyFailsNoRun) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system: " << errors();
  const std::string at_home = " env -u TWINWARP_CACHE_DIR -u XDG_CACHE_HOME HOME=disk";
  for (const std::string& disk : {with_disk("ro"), with_disk("size=4k", "echo >disk/old")}) {
    ASSERT_EQ(run(launch(), disk + at_home), 0) << errors();
    EXPECT_TRUE(has_counted());
    EXPECT_EQ(errors(), "");
  }
}

TEST_F(HardTimes, AMissingHomeFailsNoRun) {
  for (const std::string home : {"-u HOME", "HOME=", "HOME=/proc/nobody"}) {
    ASSERT_EQ(run(launch(), "env -u TWINWARP_CACHE_DIR -u XDG_CACHE_HOME " + home), 0) << errors();
    EXPECT_TRUE(has_counted());
    EXPECT_EQ(errors(), "");
  }
}

TEST_F(HardTimes, ALimitOnFileSizeKeepsTheOldFile) {
  write("out/old", "old");
  EXPECT_EQ(run(launch("count", "out/old", kManyElements), "ulimit -f 100;"), 1);
  EXPECT_THAT(errors(), AllOf(HasSubstr("out/old"), HasSubstr("ulimit -f")));
  EXPECT_THAT(names_in("out"), ElementsAre("old"));
  EXPECT_EQ(read_file("out/old"), "old");
}

TEST_F(HardTimes, AKillDuringAWriteKeepsTheOldFile) {
  write("out/old", "old");
  const auto write_half = [] {
    internal::system::PendingFile file("out/old");
    file.write(std::vector<std::byte>(kManyElements));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_half(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(read_file("out/old"), "old");
  EXPECT_THAT(names_in("out"), testing::Each(testing::AnyOf("old", testing::StartsWith(".twinwarp-"))));
}

TEST_F(HardTimes, EightProcessesShareOnePrivateCache) {
  ASSERT_EQ(shell(fmt::format("umask 0; for i in 1 2 3 4 5 6 7 8; do {} {} 2>>stderr & done; wait", command(),
                              launch("count", "$i.npy"))),
            0);
  EXPECT_EQ(errors(), "");
  for (int i = 1; i <= 8; ++i) EXPECT_TRUE(has_counted(fmt::format("{}.npy", i)));
  EXPECT_THAT(names_in("cache/entries"), ElementsAre(testing::EndsWith(".entry")));
  EXPECT_EQ(fs::status("cache/entries").permissions(), fs::perms::owner_all);
}

TEST_F(HardTimes, ACacheThatOthersCanWriteIsNotUsed) {
  fs::create_directories("cache/entries");
  fs::permissions("cache/entries", fs::perms::all);
  ASSERT_EQ(run(launch()), 0) << errors();
  EXPECT_TRUE(has_counted());
  EXPECT_TRUE(fs::is_empty("cache/entries"));
}

TEST_F(HardTimes, AnotherBuildDoesNotTakeOurCachedCode) {
  ASSERT_EQ(run(launch()), 0) << errors();
  ASSERT_TRUE(has_counted());
  const fs::path ours = beside_program("..");
  std::string simulator = read_file(ours / "lib/twinwarp/backend_sim.so");
  constexpr std::string_view kBuildIdNote("\3\0\0\0GNU\0", 8);
  simulator.at(simulator.find(kBuildIdNote) + kBuildIdNote.size()) ^= 1;
  write("other/twinwarp/backend_sim.so", simulator);
  ASSERT_EQ(shell(fmt::format("cp -P '{}'/lib/libtwinwarp.so* other", ours.string())), 0);

  ASSERT_EQ(run(launch(), "LD_LIBRARY_PATH=other:$LD_LIBRARY_PATH"), 0) << errors();
  EXPECT_TRUE(has_counted());
  EXPECT_EQ(names_in("cache/entries").size(), 2);
}

TEST_F(HardTimes, EachLimitOnAddressSpaceGivesTheResultOrItsCause) {
  int results = 0, refusals = 0;
  for (int mebibytes = 32; mebibytes < 3000; mebibytes += mebibytes / 12) {
    const int status =
        run(launch(), fmt::format("ulimit -v {}; TWINWARP_CACHE_MB=0 TWINWARP_THREADS=2", mebibytes << 10));
    if (status == 0 && has_counted()) {
      ++results;
    } else {
      ++refusals;
      EXPECT_EQ(status, 1) << mebibytes << " MiB";
      EXPECT_THAT(errors(), HasSubstr("ulimit -v")) << mebibytes << " MiB";
      EXPECT_LT(mebibytes, 1024) << errors();
    }
  }
  EXPECT_GT(results, 0);
  EXPECT_GT(refusals, 0);
}

// Whether malloc's arenas leave room for a stack would depend on the limit's remainder, so the steps are small.
TEST_F(HardTimes, TheAddressSpaceThatTheManualAsksForIsEnoughAndMoreIsNeverWorse) {
  for (const int workers : {2, 16}) {
    const int needed = 1024 + 40 * (workers - 2);
    for (int mebibytes = needed; mebibytes < needed + 700; mebibytes += 24) {
      const std::string limits =
          fmt::format("ulimit -v {}; TWINWARP_CACHE_MB=0 TWINWARP_THREADS={}", mebibytes << 10, workers);
      ASSERT_EQ(run(launch(), limits), 0) << limits << ": " << errors();
      EXPECT_TRUE(has_counted()) << limits;
    }
  }
}

TEST_F(HardTimes, AForkedChildIsRefusedItsParentsDeviceAndCanOpenItsOwn) {
  const auto last_count = [](const Device& device) {
    const auto out = device.allocate<unsigned>({kThreads});
    device.load(Bundle::open("k.twb")).kernel("count").launch({.block = kThreads}, out);
    return out.download().back();
  };
  std::optional<Device> parents = Device::open();
  ASSERT_EQ(last_count(*parents), kThreads - 1);
  const auto child = [&] {
    EXPECT_THAT([&] { last_count(*parents); }, fails_with(Code::kNotInitialized, "forked"));
    parents.reset();
    EXPECT_EQ(last_count(Device::open()), kThreads - 1);
    std::_Exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(last_count(*parents), kThreads - 1);
}

}  // namespace
}  // namespace twinwarp::test
