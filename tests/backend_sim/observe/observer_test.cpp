// Observers that the simulator knows nothing of, as coverage and counters will be.
#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <mutex>
#include <numeric>

#include "backend_sim/check/observer.h"
#include "backend_sim/plugin/device.h"

namespace twinwarp::sim::observe {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Thread t loops t % 4 times, and the first 10 threads of a block store.
constexpr std::string_view kLoopAndBranch = R"(.version 8.0
.target sm_90
.address_size 64
.entry count(.param .u64 cells) {
  .reg .b32 t, n; .reg .b64 a; .reg .pred p;
  mov.u32 t, %tid.x;
  and.b32 n, t, 3;
loop: setp.eq.u32 p, n, 0;
  @p bra done;
  sub.u32 n, n, 1;
  bra loop;
done: setp.ge.u32 p, t, 10;
  @p ret;
  ld.param.u64 a, [cells];
  mad.wide.u32 a, t, 8, a;
  st.global.u32 [a], t;
  ret;
})";
constexpr std::uint32_t kFirstLine = 6, kLoopTest = 8, kLoopBody = 10, kStore = 16;
constexpr std::uint32_t kBlocks = 3, kThreads = 64, kStoringThreads = 10;

struct Counts {
  std::mutex mutex;
  std::map<std::uint32_t, std::uint64_t> threads_by_line;
  std::map<std::uint64_t, unsigned> stores_by_address;
  unsigned store_events = 0, blocks = 0;
  std::vector<std::string> device_events;
};

class BlockCounter final : public BlockObserver {
 public:
  explicit BlockCounter(Counts& counts) : counts_(counts) {}

  void on_end() override {
    const std::lock_guard lock(counts_.mutex);
    ++counts_.blocks;
  }

  void on_line(Lanes lanes, std::uint32_t line) override {
    const std::lock_guard lock(counts_.mutex);
    counts_.threads_by_line[line] += std::popcount(lanes.mask);
  }

  void on_access(Lanes lanes, const Access& access) override {
    if (access.kind != AccessKind::kStore || access.line != kStore || access.bytes != 4) return;
    const std::lock_guard lock(counts_.mutex);
    ++counts_.store_events;
    for (std::uint32_t mask = lanes.mask; mask != 0; mask &= mask - 1)
      ++counts_.stores_by_address[access.addresses[std::countr_zero(mask)]];
  }

 private:
  Counts& counts_;
};

class DeviceCounter final : public DeviceObserver {
 public:
  explicit DeviceCounter(Counts& counts) : counts_(counts) {}

  Requirements requirements() const override { return {.events = {.lines = true, .accesses = true}}; }
  std::unique_ptr<BlockObserver> make_block_observer(BlockContext& /*context*/) override {
    return std::make_unique<BlockCounter>(counts_);
  }

  void on_load(const ModuleInfo& module) override { note("load " + module.ptx.name); }
  void on_allocate(Address /*start*/, std::uint64_t bytes, memory::Visibility /*visibility*/) override {
    note("allocate " + std::to_string(bytes));
  }
  void on_launch(const StreamInfo& /*stream*/, const LaunchInfo& launch, Bytes /*parameters*/) override {
    note("launch " + launch.kernel->source.function.name);
  }
  void on_host_wait_for_stream(const StreamInfo& /*stream*/) override { note("wait"); }
  void on_free(Address /*start*/) override { note("free"); }

 private:
  void note(std::string event) { counts_.device_events.push_back(std::move(event)); }

  Counts& counts_;
};

// Returns the address of the kernel's cells.
Address run_observed(Counts& counts, Schedule schedule, std::shared_ptr<DeviceObserver> other = nullptr) {
  DeviceObservers observers;
  observers.add(std::move(other));
  observers.add(std::make_shared<DeviceCounter>(counts));
  const auto device = plugin::open_device({.simulator = {.schedule = schedule}}, std::move(observers));
  const backend::Form form{backend::Form::Kind::kPtx, 90, false, std::as_bytes(std::span(kLoopAndBranch))};
  const auto module = device->load({"count.ptx", {form}, nullptr});
  const auto cells = device->allocate(80, MemoryKind::kDevice);
  const Address address = cells->address();
  const auto stream = device->create_stream(StreamKind::kNonBlocking);
  stream->launch(*module->find_kernel("count"), {kBlocks, kThreads}, std::as_bytes(std::span(&address, 1)));
  stream->synchronize();
  EXPECT_EQ(device->launch_counts().warp, schedule == Schedule::kThread ? 0 : 1);
  return address;
}

void expect_counts_of_the_source(const Counts& counts, Address cells) {
  constexpr std::uint64_t kAll = kBlocks * kThreads, kIterations = kAll / 4 * (0 + 1 + 2 + 3);
  EXPECT_THAT(
      counts.threads_by_line,
      testing::IsSupersetOf({Pair(kFirstLine, kAll), Pair(kLoopTest, kAll + kIterations), Pair(kLoopBody, kIterations),
                             Pair(kStore, std::uint64_t{kBlocks * kStoringThreads})}));
  std::map<std::uint64_t, unsigned> stores;
  for (std::uint32_t thread = 0; thread < kStoringThreads; ++thread) stores[cells + 8 * thread] = kBlocks;
  EXPECT_EQ(counts.stores_by_address, stores);
  EXPECT_EQ(counts.blocks, kBlocks);
}

TEST(Observer, SeesEachThreadOnTheThreadSchedule) {
  Counts counts;
  expect_counts_of_the_source(counts, run_observed(counts, Schedule::kThread));
  EXPECT_EQ(counts.store_events, kBlocks * kStoringThreads);
}

TEST(Observer, SeesAnAccessOnceForAWarpOnTheWarpSchedule) {
  Counts counts;
  expect_counts_of_the_source(counts, run_observed(counts, Schedule::kWarp));
  EXPECT_EQ(counts.store_events, kBlocks);
}

TEST(Observer, SeesTheDevicesEventsInOrder) {
  Counts counts;
  run_observed(counts, Schedule::kThread);
  EXPECT_THAT(counts.device_events, ElementsAre("load count.ptx", "allocate 80", "launch count", "wait", "free"));
}

// The blocks store to the same cells, which only strict checks report.
TEST(Observer, WorksBesideTheChecks) {
  Counts counts;
  std::vector<backend::FindingKind> found;
  const auto report = [&](const backend::Finding& finding) { found.push_back(finding.kind); };
  const Address cells = run_observed(counts, Schedule::kAuto, check::make_observer({.strict = true, .report = report}));
  expect_counts_of_the_source(counts, cells);
  EXPECT_THAT(found, testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(backend::FindingKind::kRace)));
}

}  // namespace
}  // namespace twinwarp::sim::observe
