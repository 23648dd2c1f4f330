// The files are as the kernel's documentation of control groups describes them.
#include "backend_sim/host/cores.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "support/control_groups.h"

namespace twinwarp::sim::host {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

template <typename Read>
auto read_with(Read read, const std::string& groups, Files files) {
  const fs::path root = fs::temp_directory_path() / ("twinwarp-cores-" + std::to_string(getpid()));
  files["../../../proc/self/cgroup"] = groups;
  for (const auto& [name, text] : files) {
    const fs::path path = (root / "sys/fs/cgroup" / name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  const auto limit = read(root);
  fs::remove_all(root);
  return limit;
}

auto quota_with(const std::string& groups, const Files& files) { return read_with(quota_in_cores, groups, files); }

TEST(ContainerMemory, IsTheTightestLimitOfEitherVersion) {
  EXPECT_EQ(read_with(container_memory_bytes, "0::/a/b\n", {{"a/memory.max", "4096\n"}, {"a/b/memory.max", "max\n"}}),
            4096U);
  EXPECT_EQ(read_with(container_memory_bytes, "4:memory:/docker/1f\n", {{"memory/memory.limit_in_bytes", "8192\n"}}),
            8192U);
  EXPECT_EQ(read_with(container_memory_bytes, "0::/\n", {{"memory.max", "max\n"}}), std::nullopt);
}

TEST(Quota, IsRoundedUpToWholeCores) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "250000 100000\n"}}), 3U);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "200000 100000\n"}}), 2U);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "1000 100000\n"}}), 1U);
}

TEST(Quota, TheTightestLevelCounts) {
  EXPECT_EQ(quota_with("0::/a/b/c\n", {{"a/cpu.max", "400000 100000\n"},
                                       {"a/b/cpu.max", "800000 100000\n"},
                                       {"a/b/c/cpu.max", "max 100000\n"}}),
            4U);
}

TEST(Quota, IsFoundInVersionOneUnderTheHostsName) {
  EXPECT_EQ(quota_with("3:cpuset:/x\n2:cpu,cpuacct:/docker/1f\n",
                       {{"cpu/cpu.cfs_quota_us", "300000\n"}, {"cpu/cpu.cfs_period_us", "50000\n"}}),
            6U);
}

TEST(Quota, MayBeAbsent) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(quota_with("1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
  EXPECT_EQ(quota_with("", {}), std::nullopt);
}

}  // namespace
}  // namespace twinwarp::sim::host
